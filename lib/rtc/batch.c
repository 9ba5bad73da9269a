/* SPDX-License-Identifier: MIT */
/* The calls that compile. Each is a batch. */
#include "core/context.h"
#include "core/file.h"
#include "rtc/job.h"

#include <libtherock/target.h>

therock_status therock_batch_new(therock_ctx *ctx, therock_batch **batch)
{
	*batch = calloc(1, sizeof **batch);
	return *batch ? THEROCK_OK : FAIL_MEMORY(ctx);
}

static void drop_jobs(therock_batch *batch, size_t kept)
{
	while (batch->count > kept)
		therock_job_free(batch->jobs[--batch->count]);
}

static void drop_program(therock_batch *batch)
{
	struct therock_program *const program = batch->programs;

	batch->programs = program->next;
	therock_program_free(program);
}

void therock_batch_free(therock_batch *batch)
{
	if (!batch)
		return;
	drop_jobs(batch, 0);
	while (batch->programs)
		drop_program(batch);
	free(batch->jobs);
	free(batch);
}

static therock_status add_jobs(therock_ctx *ctx, therock_batch *batch, const therock_list *targets)
{
	EACH(target, targets) {
		TRY(GROW(ctx, batch->jobs, batch->count));
		TRY(therock_job_new(ctx, batch->programs, target, &batch->jobs[batch->count]));
		batch->jobs[batch->count]->index = batch->count;
		batch->count++;
	}
	return THEROCK_OK;
}

static therock_status add(therock_ctx *ctx, therock_batch *batch, struct therock_span source,
			  const char *path, const char *targets,
			  const therock_compile_options *given)
{
	AUTO(therock_list_freep) therock_list *expanded = NULL;
	const size_t old_count = batch->count;
	struct therock_program *program;
	therock_compile_options options;

	TRY(therock_options_read(ctx, &options, sizeof options, given));
	targets = options.target ? options.target : targets;
	TRY(therock_target_expand(ctx, targets ? targets : "", THEROCK_TARGET_UNLISTED, &expanded));
	TRY(therock_program_new(ctx, source, path, &options, &program));
	program->next = batch->programs;
	batch->programs = program;

	const therock_status status = add_jobs(ctx, batch, expanded);
	if (status != THEROCK_OK) {
		drop_jobs(batch, old_count);
		drop_program(batch);
	}
	return status;
}

therock_status therock_batch_add(therock_ctx *ctx, therock_batch *batch, const char *source,
				 const char *targets, const therock_compile_options *options)
{
	return add(ctx, batch, (struct therock_span){ source, strlen(source) }, NULL, targets,
		   options);
}

therock_status therock_batch_add_file(therock_ctx *ctx, therock_batch *batch, const char *path,
				      const char *targets, const therock_compile_options *options)
{
	AUTO_BUFFER struct therock_buffer source = { 0 };

	TRY(therock_file_read(ctx, path, THEROCK_MAX_SOURCE, &source));
	return add(ctx, batch, therock_span_of(&source), path, targets, options);
}

therock_status therock_batch_add_fd(therock_ctx *ctx, therock_batch *batch, int fd,
				    const char *targets, const therock_compile_options *options)
{
	AUTO_BUFFER struct therock_buffer source = { 0 };

	TRY(therock_fd_read(ctx, fd, "the source", THEROCK_MAX_SOURCE, &source));
	return add(ctx, batch, therock_span_of(&source), NULL, targets, options);
}

therock_status therock_batch_run(therock_ctx *ctx, therock_batch *batch,
				 const therock_batch_options *options)
{
	therock_batch_options ours;

	TRY(therock_options_read(ctx, &ours, sizeof ours, options));
	if (ours.workers > THEROCK_MAX_WORKERS)
		return FAIL(ctx, THEROCK_E_LIMIT, "%zu workers are more than the limit of %d",
			    ours.workers, THEROCK_MAX_WORKERS);
	TRY(therock_schedule(ctx, batch, &ours));
	for (size_t i = 0; i < batch->count; i++)
		if (batch->jobs[i]->status != THEROCK_OK)
			return FAIL(ctx, batch->jobs[i]->status, "%s",
				    therock_job_message(batch->jobs[i]));
	return THEROCK_OK;
}

size_t therock_batch_count(const therock_batch *batch)
{
	return batch->count;
}

const therock_job *therock_batch_get(const therock_batch *batch, size_t index)
{
	return index < batch->count ? batch->jobs[index] : NULL;
}

static void keep_failure(therock_ctx *ctx, therock_batch *batch)
{
	struct therock_compiler *const compiler = therock_ctx_slot(ctx, THEROCK_SLOT_RTC);

	if (compiler) {
		therock_batch_free(compiler->failure);
		compiler->failure = batch;
	}
}

const therock_job *therock_compile_failure(const therock_ctx *ctx)
{
	const struct therock_compiler *const compiler = therock_ctx_slot(ctx, THEROCK_SLOT_RTC);

	return compiler && compiler->failure ? compiler->failure->jobs[0] : NULL;
}

typedef therock_status (*add_fn)(therock_ctx *ctx, therock_batch *batch, const char *source,
				 const char *targets, const therock_compile_options *options);

static therock_status compile_one(therock_ctx *ctx, add_fn add_source, const char *source,
				  const char *target, const therock_compile_options *options,
				  therock_hsaco **code)
{
	AUTO(therock_batch_freep) therock_batch *batch = NULL;

	*code = NULL;
	keep_failure(ctx, NULL);
	TRY(therock_batch_new(ctx, &batch));
	TRY(add_source(ctx, batch, source, target, options));
	if (batch->count != 1)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "this call takes one target, and was given %zu\n"
			    "  use therock_compile_targets() for several",
			    batch->count);

	const therock_status status = therock_batch_run(ctx, batch, NULL);
	if (status == THEROCK_OK)
		*code = TAKE(batch->jobs[0]->code);
	else if (status == batch->jobs[0]->status)
		keep_failure(ctx, TAKE(batch));
	return status;
}

therock_status therock_compile(therock_ctx *ctx, const char *source, const char *target,
			       const therock_compile_options *options, therock_hsaco **code)
{
	return compile_one(ctx, therock_batch_add, source, target, options, code);
}

therock_status therock_compile_file(therock_ctx *ctx, const char *path, const char *target,
				    const therock_compile_options *options, therock_hsaco **code)
{
	return compile_one(ctx, therock_batch_add_file, path, target, options, code);
}

therock_status therock_compile_targets(therock_ctx *ctx, const char *source, const char *targets,
				       const therock_compile_options *options,
				       therock_batch **batch)
{
	AUTO(therock_batch_freep) therock_batch *fresh = NULL;

	*batch = NULL;
	TRY(therock_batch_new(ctx, &fresh));
	TRY(therock_batch_add(ctx, fresh, source, targets, options));
	TRY(therock_batch_run(ctx, fresh, NULL));
	*batch = TAKE(fresh);
	return THEROCK_OK;
}
