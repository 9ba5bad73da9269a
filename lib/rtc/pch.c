/* SPDX-License-Identifier: MIT */
#include "rtc/pch.h"
#include "rtc/input.h"
#include "rtc/lexer.h"
#include "rtc/log.h"

#include <sys/mman.h>

/* What a process keeps in memory. The built-in header takes 3 MB, and a descriptor. */
enum {
	MAX_KEPT = 32,
	MAX_KEPT_BYTES = 96 * MIB,
	MAX_STRIKES = 2
};

void therock_pch_release(struct therock_pch *pch)
{
	if (!pch || --pch->references)
		return;
	therock_release(&pch->file);
	therock_buffer_clear(&pch->body);
	free(pch);
}

static void unlink_pch(struct therock_pch **link)
{
	struct therock_pch *const pch = *link;

	*link = pch->next;
	therock_pch_release(pch);
}

void therock_pchs_clear(struct therock_pchs *pchs)
{
	while (pchs->first)
		unlink_pch(&pchs->first);
	therock_histories_free(TAKE(pchs->histories));
}

static bool is_abandoned(const struct therock_pch *pch)
{
	return pch->building && pch->references == 1;
}

static void trim(struct therock_pchs *pchs)
{
	size_t count = 0;
	size_t bytes = 0;

	for (struct therock_pch **link = &pchs->first; *link;) {
		const bool is_extra =
			count >= MAX_KEPT || (count && bytes + (*link)->size > MAX_KEPT_BYTES);

		if (is_abandoned(*link) || (is_extra && (*link)->references == 1)) {
			unlink_pch(link);
			continue;
		}
		count++;
		bytes += (*link)->size;
		link = &(*link)->next;
	}
}

therock_status therock_pch_begin(therock_ctx *ctx, struct therock_pchs *pchs,
				 const struct therock_digest *key, struct therock_pch **pch)
{
	*pch = malloc(sizeof **pch);
	if (!*pch)
		return FAIL_MEMORY(ctx);
	**pch = (struct therock_pch){
		.next = pchs->first, .references = 2, .key = *key, .building = true, .file.fd = -1
	};
	pchs->first = *pch;
	trim(pchs);
	return THEROCK_OK;
}

/* Without room for the file, it counts as one that fails. */
static void take_code(struct therock_pch *pch, struct therock_span code)
{
	pch->building = false;
	if (!code.size)
		return;
	if (therock_hold(&pch->file, memfd_create("therock-pch", MFD_CLOEXEC)) &&
	    therock_exchange_put(pch->file.fd, code)) {
		pch->size = code.size;
		return;
	}
	therock_release(&pch->file);
	therock_buffer_clear(&pch->body);
}

static therock_status load(struct therock_pchs *pchs, struct therock_use *use,
			   const struct therock_digest *key, struct therock_pch **pch)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };

	TRY(therock_cache_get(use->ctx, pchs->cache, THEROCK_KIND_PCH, key, therock_body_holds, use,
			      &entry));
	if (entry.verdict != THEROCK_ENTRY_FRESH)
		return THEROCK_OK;
	TRY(therock_pch_begin(use->ctx, pchs, key, pch));

	/* The header comes first, so the rest is all that follows it. */
	const struct therock_record code = therock_record_first(entry.body, THEROCK_TAG_CODE);
	const struct therock_span rest = code.data ? code.rest : entry.body;
	therock_buffer_add(&(*pch)->body, rest.data, rest.size);
	TRY(therock_buffer_check(use->ctx, &(*pch)->body));
	take_code(*pch, (struct therock_span){ code.data, code.size });
	return THEROCK_OK;
}

therock_status therock_pch_find(struct therock_pchs *pchs, struct therock_use *use,
				const struct therock_digest *key, bool in_cache_too,
				struct therock_pch **pch)
{
	for (struct therock_pch **link = &pchs->first; (*pch = *link); link = &(*link)->next) {
		const struct therock_span body = therock_span_of(&(*pch)->body);

		if (!therock_digest_same(&(*pch)->key, key) || is_abandoned(*pch) ||
		    (body.size && therock_body_holds(use, body) != THEROCK_ENTRY_FRESH))
			continue;
		*link = (*pch)->next;
		(*pch)->next = pchs->first;
		pchs->first = *pch;
		(*pch)->references++;
		return THEROCK_OK;
	}
	return in_cache_too ? load(pchs, use, key, pch) : THEROCK_OK;
}

static void describe(const struct therock_use *use, struct therock_span reply,
		     struct therock_buffer *body)
{
	static const enum therock_tag kept[] = { THEROCK_TAG_LOG,
						 THEROCK_TAG_INPUTS,
						 THEROCK_TAG_SOUGHT,
						 THEROCK_TAG_LOOKUP,
						 THEROCK_TAG_USES_SOURCE_DIR,
						 THEROCK_TAG_WORDS,
						 THEROCK_TAG_NAMES_BASE,
						 THEROCK_TAG_COST };
	struct therock_input_walk walk = { .sets = reply };
	bool relative = false;
	bool absolute = false;

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		therock_records_copy(body, reply, kept[i]);
	for (struct therock_input input; therock_input_next(&walk, &input);)
		if (input.kind == THEROCK_INPUT_FILE && input.header)
			*(*input.path == '/' ? &absolute : &relative) = true;
	/* It holds the absolute path of each file that it was made from. */
	if (relative)
		therock_record_puts(body, THEROCK_TAG_USES_CWD, "");
	if (absolute)
		therock_record_puts(body, THEROCK_TAG_HOLDS_PATHS, "");
	therock_body_seal(use, body);
}

static struct therock_span first_error(struct therock_span body)
{
	const char *const log = therock_record_text(body, THEROCK_TAG_LOG);

	return therock_log_first_error(log ? log : "");
}

therock_status therock_pch_built(struct therock_pchs *pchs, const struct therock_use *use,
				 struct therock_pch *pch, struct therock_span reply)
{
	struct therock_span code = therock_record_span(reply, THEROCK_TAG_CODE);
	AUTO_BUFFER struct therock_buffer entry = { 0 };

	/* A failure that is not in the text may be this machine's or this moment's. */
	if (therock_record_text(reply, THEROCK_TAG_UNCACHEABLE) ||
	    (!code.size && !therock_log_has_place(first_error(reply)))) {
		pch->building = false;
		return THEROCK_OK;
	}
	if (therock_record_text(reply, THEROCK_TAG_SPANS_PCH))
		code.size = 0;
	describe(use, reply, &pch->body);
	TRY(therock_buffer_check(use->ctx, &pch->body));

	const struct therock_digest variant = therock_body_variant(therock_span_of(&pch->body));
	if (code.size)
		therock_record_add(&entry, THEROCK_TAG_CODE, code.data, code.size);
	therock_buffer_add(&entry, pch->body.data, pch->body.size);
	TRY(therock_buffer_check(use->ctx, &entry));
	take_code(pch, code);
	trim(pchs);
	if (!therock_compiler_is_unchanged(use->ctx, use->compiler, pchs->cache))
		return THEROCK_OK;
	return therock_cache_put(use->ctx, pchs->cache, THEROCK_KIND_PCH, &pch->key, &variant,
				 therock_span_of(&entry));
}

void therock_pch_blame(struct therock_pch *pch)
{
	pch->retired |= ++pch->strikes >= MAX_STRIKES;
}

therock_status therock_pch_withdraw(therock_ctx *ctx, struct therock_pchs *pchs,
				    struct therock_pch *pch)
{
	const struct therock_span body = therock_span_of(&pch->body);
	const struct therock_digest variant = therock_body_variant(body);

	pch->retired = true;
	return therock_cache_put(ctx, pchs->cache, THEROCK_KIND_PCH, &pch->key, &variant, body);
}

bool therock_pch_proves_failure(const struct therock_pch *pch)
{
	const struct therock_span error = first_error(therock_span_of(&pch->body));

	/* These may come from the end of the opening, where the source goes on. */
	return error.data && !therock_span_has(error, "expected") &&
	       !therock_span_has(error, "unterminated");
}
