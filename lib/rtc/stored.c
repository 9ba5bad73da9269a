/* SPDX-License-Identifier: MIT */
/* Jobs as files, for keeping results elsewhere than in the cache. */
#include "rtc/batch.h"
#include "rtc/engine.h"

static therock_status identify(therock_ctx *ctx, const therock_job *job, struct therock_use *use)
{
	struct therock_compiler *compiler;
	struct therock_engine *engine;

	TRY(therock_engine_get(ctx, &engine));
	TRY(therock_engine_refresh(engine));
	TRY(therock_compiler_get(ctx, &compiler));
	*use = (struct therock_use){ ctx, compiler, job->program };
	return THEROCK_OK;
}

therock_status therock_job_load(therock_ctx *ctx, therock_job *job, const char *path,
				therock_origin origin, enum therock_verdict *verdict)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };
	struct therock_use use;

	TRY(identify(ctx, job, &use));

	const struct therock_digest key = therock_code_key(&use, job->target);
	TRY(therock_entry_read(ctx, path, &key, &entry));
	*verdict = entry.verdict == THEROCK_ENTRY_FRESH ? therock_body_holds(&use, entry.body)
							: entry.verdict;
	if (*verdict != THEROCK_ENTRY_FRESH)
		return THEROCK_OK;

	const therock_status status =
		therock_job_succeed(ctx, job, &use.compiler->bases, entry.body, origin);
	if (status == THEROCK_E_FORMAT)
		*verdict = THEROCK_ENTRY_DAMAGED;
	return status == THEROCK_E_FORMAT ? THEROCK_OK : status;
}

therock_status therock_job_save(therock_ctx *ctx, const therock_job *job, const char *path,
				mode_t mode)
{
	const struct therock_span body = therock_span_of(&job->body);
	const char *const why = therock_record_text(body, THEROCK_TAG_UNCACHEABLE);
	struct therock_use use;

	if (why)
		return FAIL(ctx, THEROCK_E_UNSUPPORTED, "%s cannot be kept, since %s",
			    job->program->name, why);
	TRY(identify(ctx, job, &use));

	const struct therock_digest key = therock_code_key(&use, job->target);
	return therock_entry_write(ctx, path, &key, body, mode);
}
