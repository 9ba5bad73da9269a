/* SPDX-License-Identifier: MIT */
#include "rtc/results.h"
#include "cache/input.h"
#include "rtc/plan.h"

#include <limits.h>

/*
 * A result that rests on the working directory has a key of its own for each, so that two checkouts
 * do not keep replacing each other's entries. False if the directory has no name.
 */
static bool bind_to_directory(struct therock_digest *key)
{
	struct sha256_ctx state;
	char directory[PATH_MAX];

	if (!getcwd(directory, sizeof directory))
		return false;
	sha256_init(&state);
	sha256_update(&state, sizeof *key, key->bytes);
	therock_hash_text(&state, directory);
	*key = therock_hash_finish(&state);
	return true;
}

static bool rests_on_directory(const struct therock_compiler *compiler, const therock_job *job)
{
	struct therock_input input;

	for (struct therock_span rest = therock_span_of(&job->reply);
	     therock_input_next(&rest, &input);)
		if (input.kind == THEROCK_INPUT_FILE && input.path[0] != '/')
			return true;
	return compiler->appended_options || therock_options_debug(&job->options);
}

static void count_miss(therock_ctx *ctx, struct therock_cache *cache, const therock_job *job,
		       enum therock_verdict verdict)
{
	static const struct {
		therock_cache_figure figure;
		const char *why;
	} misses[] = {
		[THEROCK_ENTRY_ABSENT] = { THEROCK_CACHE_MISSES_NEW, "there is no entry" },
		[THEROCK_ENTRY_OTHER] = { THEROCK_CACHE_MISSES_DAMAGED, "the entry is another's" },
		[THEROCK_ENTRY_DAMAGED] = { THEROCK_CACHE_MISSES_DAMAGED, "the entry is damaged" },
		[THEROCK_ENTRY_OLD_HEADER] = { THEROCK_CACHE_MISSES_HEADER, "a header changed" },
		[THEROCK_ENTRY_OLD_COMPILER] = { THEROCK_CACHE_MISSES_COMPILER,
						 "the compiler changed" },
	};

	therock_cache_count(cache, misses[verdict].figure);
	therock_log(ctx, THEROCK_LOG_DEBUG, "%s for %s: cache miss: %s", job->program->name,
		    job->target, misses[verdict].why);
}

therock_status therock_result_recall(therock_ctx *ctx, const struct therock_compiler *compiler,
				     struct therock_cache *cache, therock_job *job)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };

	if (job->program->flags & THEROCK_COMPILE_NO_CACHE)
		return THEROCK_OK;

	struct therock_digest key = therock_job_digest(compiler, job);
	TRY(therock_cache_get(ctx, cache, THEROCK_KIND_CODE, &key, therock_inputs_hold, NULL,
			      &entry));

	const enum therock_verdict first = entry.verdict;
	if (first != THEROCK_ENTRY_FRESH && bind_to_directory(&key))
		TRY(therock_cache_get(ctx, cache, THEROCK_KIND_CODE, &key, therock_inputs_hold,
				      NULL, &entry));
	if (entry.verdict != THEROCK_ENTRY_FRESH) {
		count_miss(ctx, cache, job, first > entry.verdict ? first : entry.verdict);
		return THEROCK_OK;
	}

	const therock_status status =
		therock_job_succeed(ctx, job, entry.body, THEROCK_ORIGIN_CACHE);
	if (status == THEROCK_E_FORMAT) {
		count_miss(ctx, cache, job, THEROCK_ENTRY_DAMAGED);
		return THEROCK_OK;
	}
	TRY(status);
	therock_cache_count(cache, THEROCK_CACHE_HITS);
	therock_log(ctx, THEROCK_LOG_DEBUG, "%s for %s: cache hit", job->program->name,
		    job->target);
	return THEROCK_OK;
}

therock_status therock_result_keep(therock_ctx *ctx, const struct therock_compiler *compiler,
				   struct therock_cache *cache, const therock_job *job)
{
	const struct therock_span reply = therock_span_of(&job->reply);
	const char *why = therock_record_text(reply, THEROCK_TAG_UNCACHEABLE);

	if (job->program->flags & THEROCK_COMPILE_NO_CACHE)
		return THEROCK_OK;

	struct therock_digest key = therock_job_digest(compiler, job);
	if (rests_on_directory(compiler, job) && !bind_to_directory(&key))
		why = "the working directory has no name";
	if (!why)
		return therock_cache_put(ctx, cache, THEROCK_KIND_CODE, &key, &key, reply);
	therock_cache_count(cache, THEROCK_CACHE_UNCACHEABLE);
	therock_log(ctx, THEROCK_LOG_DEBUG, "%s for %s is not cached, since %s", job->program->name,
		    job->target, why);
	return THEROCK_OK;
}
