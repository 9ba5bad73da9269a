/* SPDX-License-Identifier: MIT */
#include "rtc/results.h"

/* The compiler is part of the key, so its change shows only as an entry under the old key. */
static therock_status blame_compiler(const struct therock_use *use, struct therock_cache *cache,
				     const therock_job *job, enum therock_verdict *verdict)
{
	struct therock_digest libraries;
	bool exists;

	TRY(therock_identity_previous(use->ctx, cache, use->compiler->hiprtc, &libraries, &exists));
	if (!exists)
		return THEROCK_OK;

	const struct therock_digest old = therock_compiler_digest_with(use->compiler, &libraries);
	const struct therock_digest key = therock_code_key_with(use, &old, job->target);
	TRY(therock_cache_has(use->ctx, cache, THEROCK_KIND_CODE, &key, &exists));
	if (exists)
		*verdict = THEROCK_ENTRY_OLD_COMPILER;
	return THEROCK_OK;
}

therock_status therock_result_count_miss(const struct therock_use *use, struct therock_cache *cache,
					 const therock_job *job, enum therock_verdict verdict)
{
	static const struct {
		therock_cache_figure figure;
		const char *why;
	} misses[] = {
		[THEROCK_ENTRY_ABSENT] = { THEROCK_CACHE_MISSES_NEW, "there is no entry" },
		[THEROCK_ENTRY_OTHER] = { THEROCK_CACHE_MISSES_DAMAGED,
					  "the entry has another key or format" },
		[THEROCK_ENTRY_DAMAGED] = { THEROCK_CACHE_MISSES_DAMAGED, "the entry is damaged" },
		[THEROCK_ENTRY_OLD_HEADER] = { THEROCK_CACHE_MISSES_HEADER, "a header changed" },
		[THEROCK_ENTRY_OLD_COMPILER] = { THEROCK_CACHE_MISSES_COMPILER,
						 "the compiler changed" },
	};

	if (verdict == THEROCK_ENTRY_ABSENT)
		TRY(blame_compiler(use, cache, job, &verdict));
	therock_cache_count(cache, misses[verdict].figure);
	therock_log(use->ctx, THEROCK_LOG_DEBUG, "%s for %s: cache miss: %s", job->program->name,
		    job->target, misses[verdict].why);
	return THEROCK_OK;
}

therock_status therock_result_recall(struct therock_use *use, struct therock_cache *cache,
				     const struct therock_digest *key, therock_job *job,
				     enum therock_verdict *verdict)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };

	TRY(therock_cache_get(use->ctx, cache, THEROCK_KIND_CODE, key, therock_body_holds, use,
			      &entry));
	*verdict = entry.verdict;
	if (entry.verdict != THEROCK_ENTRY_FRESH)
		return THEROCK_OK;

	const therock_status status = therock_job_succeed(use->ctx, job, &use->compiler->bases,
							  entry.body, THEROCK_ORIGIN_CACHE);
	if (status == THEROCK_E_FORMAT) {
		*verdict = THEROCK_ENTRY_DAMAGED;
		return THEROCK_OK;
	}
	TRY(status);
	therock_cache_count(cache, THEROCK_CACHE_HITS);
	therock_log(use->ctx, THEROCK_LOG_DEBUG, "%s for %s: cache hit", job->program->name,
		    job->target);
	return THEROCK_OK;
}

therock_status therock_result_keep(const struct therock_use *use, struct therock_cache *cache,
				   const struct therock_digest *key, const therock_job *job)
{
	const struct therock_span body = therock_span_of(&job->body);
	const char *const why = therock_record_text(body, THEROCK_TAG_UNCACHEABLE);

	if (!why) {
		const struct therock_digest variant = therock_body_variant(body);

		return therock_cache_put(use->ctx, cache, THEROCK_KIND_CODE, key, &variant, body);
	}
	therock_cache_count(cache, THEROCK_CACHE_UNCACHEABLE);
	therock_log(use->ctx, THEROCK_LOG_DEBUG, "%s for %s is not cached, since %s",
		    job->program->name, job->target, why);
	return THEROCK_OK;
}
