/* SPDX-License-Identifier: MIT */
#include "rtc/recheck.h"
#include "rtc/lexer.h"
#include "rtc/log.h"
#include "rtc/order.h"

/* Comparing costs more than the header saves, so one that keeps calling for it is given up. */
enum {
	FREE_COMPARISONS = 3
};

void therock_recheck_clear(struct therock_recheck *recheck)
{
	therock_pch_release(recheck->pch);
	*recheck = (struct therock_recheck){ 0 };
}

void therock_recheck_after_crash(struct therock_recheck *recheck, struct therock_choice *choice,
				 bool killed)
{
	*recheck = (struct therock_recheck){ .pch = TAKE(choice->pch), .may_blame = !killed };
}

static struct therock_digest digest_of_code(struct therock_span reply)
{
	const struct therock_span code = therock_record_span(reply, THEROCK_TAG_CODE);

	return therock_hash(code.size ? code.data : "", code.size);
}

/* As through __builtin_FILE(), which has the name that the header knows a file by. */
static bool has_headers_names(const struct therock_pch *pch, const char *cwd,
			      struct therock_span code)
{
	if (therock_span_has(code, THEROCK_OPENING_NAME))
		return true;
	return therock_record_text(therock_span_of(&pch->body), THEROCK_TAG_USES_CWD) &&
	       (therock_span_has(code, THEROCK_PROC_CWD) ||
		(cwd[1] && therock_span_has(code, cwd)));
}

static bool shows_header(const struct therock_choice *choice, const struct therock_pch_query *query,
			 struct therock_span reply)
{
	const char *const log = therock_record_text(reply, THEROCK_TAG_LOG);
	const bool reads_files = therock_choice_reads_files(choice, query->plan);

	if (log && therock_log_blames_pch(log, reads_files))
		return true;
	return reads_files && (therock_record_text(reply, THEROCK_TAG_SPANS_PCH) ||
			       has_headers_names(choice->pch, query->use.program->cwd,
						 therock_record_span(reply, THEROCK_TAG_CODE)));
}

static bool cites_command_line(struct therock_span records)
{
	const char *const log = therock_record_text(records, THEROCK_TAG_LOG);

	return log && strstr(log, "<command line>:");
}

/* Clang numbers the macros of the command line apart if the header was built without some. */
static bool may_misnumber_macros(const struct therock_pch_query *query, struct therock_span reply,
				 struct therock_span pch)
{
	bool any_free = false;

	for (size_t i = 0; i < query->plan->options.count; i++)
		any_free |= query->plan->roles[i] == THEROCK_OPTION_FREE_MACRO;
	return any_free && therock_program_is_verbatim(query->use.program) &&
	       (cites_command_line(reply) || cites_command_line(pch));
}

/* A header keeps only some identifiers, and clang may then find a spelling that it would not. */
static bool may_suggest_otherwise(const struct therock_pch_query *query, struct therock_span reply)
{
	const char *const log = therock_record_text(reply, THEROCK_TAG_LOG);

	return therock_program_is_verbatim(query->use.program) && log &&
	       strstr(log, "; did you mean '");
}

therock_status therock_recheck_decide(struct therock_recheck *recheck,
				      struct therock_choice *choice,
				      const struct therock_pch_query *query,
				      struct therock_span reply)
{
	const struct therock_span body = therock_span_of(&choice->pch->body);
	const struct therock_order_clues clues = { reply,
						   therock_record_span(body, THEROCK_TAG_WORDS) };
	struct therock_history *history;
	struct sha256_ctx state;

	if (shows_header(choice, query, reply)) {
		therock_recheck_after_crash(recheck, choice, false);
		return THEROCK_OK;
	}
	if (may_misnumber_macros(query, reply, body) || may_suggest_otherwise(query, reply)) {
		*recheck = (struct therock_recheck){ .pch = TAKE(choice->pch) };
		return THEROCK_OK;
	}
	sha256_init(&state);
	/*
	 * The first use of an opening is compared in any case: clang also forgets what its host
	 * code uses.
	 */
	const bool may_show = therock_order_may_show(&clues, &state);
	if (!may_show && !(choice->chosen && therock_record_text(reply, THEROCK_TAG_CODE)))
		return THEROCK_OK;
	if (!may_show)
		sha256_init(&state);

	const struct therock_digest variant = therock_body_variant(body);
	therock_hash_digest(&state, &choice->pch->key);
	therock_hash_digest(&state, &variant);

	const struct therock_digest symbols = therock_hash_finish(&state);
	TRY(therock_choice_history(choice, query, &history));
	if (therock_history_find(history, &symbols))
		return THEROCK_OK;
	therock_log(query->use.ctx, THEROCK_LOG_DEBUG,
		    "%s: checking that the precompiled header does not change the code",
		    query->use.program->name);
	*recheck = (struct therock_recheck){ TAKE(choice->pch), .compares = true,
					     .symbols = symbols, .code = digest_of_code(reply) };
	return THEROCK_OK;
}

therock_status therock_recheck_finish(const struct therock_recheck *recheck,
				      const struct therock_choice *choice,
				      const struct therock_pch_query *query,
				      struct therock_span reply)
{
	therock_ctx *const ctx = query->use.ctx;
	struct therock_history *history;

	if (therock_record_text(reply, THEROCK_TAG_FAILURE))
		return THEROCK_OK;
	if (recheck->may_blame ||
	    (recheck->compares && choice->chosen && ++recheck->pch->comparisons > FREE_COMPARISONS))
		therock_pch_blame(recheck->pch);
	if (!recheck->compares)
		return THEROCK_OK;

	const struct therock_digest code = digest_of_code(reply);
	/* There is none shorter than the built-in header, and most sources use little of it. */
	if (!therock_digest_same(&code, &recheck->code))
		return choice->chosen ? therock_pch_withdraw(ctx, query->pchs, recheck->pch)
				      : THEROCK_OK;
	TRY(therock_choice_history(choice, query, &history));
	therock_history_touch(history, &recheck->symbols);
	return therock_history_save(ctx, query->pchs->cache, history);
}
