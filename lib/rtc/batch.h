/* SPDX-License-Identifier: MIT */
/* Batches, for the pool and the kernel store. */
#ifndef THEROCK_RTC_BATCH_H
#define THEROCK_RTC_BATCH_H

#include "cache/entry.h"
#include "rtc/job.h"

struct therock_batch {
	struct therock_program *programs;
	therock_job **jobs;
	size_t count;
	bool in_root; /* its programs are compiled in "/" */
};

DEFINE_AUTO(therock_batch, therock_batch_free)

/* Makes a batch whose results do not depend on the caller's working directory. */
therock_status therock_batch_new_in_root(therock_ctx *ctx, therock_batch **batch);

/* therock_batch_add(), for a context that need not have an install of its own. */
therock_status therock_batch_add_text(therock_ctx *ctx, therock_batch *batch, const char *source,
				      const char *targets, const therock_compile_options *options);

/* Resets the jobs that have not succeeded, and gives their number. */
size_t therock_batch_reset(therock_batch *batch);

/* What therock_batch_run() returns when left of its jobs did not end. */
therock_status therock_batch_result(therock_ctx *ctx, const therock_batch *batch, size_t left);

/* THEROCK_E_LIMIT for too many. */
therock_status therock_workers_check(therock_ctx *ctx, size_t workers);

/* The steps of a call that compiles one source for one target. */
struct therock_one {
	therock_status (*add)(therock_ctx *ctx, therock_batch *batch, const char *source,
			      const char *targets, const therock_compile_options *options);
	therock_status (*run)(therock_ctx *ctx, therock_batch *batch, void *data);
	void *data;
};

therock_status therock_compile_one(therock_ctx *ctx, struct therock_one steps, const char *source,
				   const char *target, const therock_compile_options *options,
				   therock_hsaco **code);

/*
 * Ends a job with the entry at path, if the verdict is that it is fresh; therock_batch_run() then
 * passes over the job. It starts no worker.
 */
therock_status therock_job_load(therock_ctx *ctx, therock_job *job, const char *path,
				therock_origin origin, enum therock_verdict *verdict);

/* Writes a job that succeeded as an entry. THEROCK_E_UNSUPPORTED says why it cannot be kept. */
therock_status therock_job_save(therock_ctx *ctx, const therock_job *job, const char *path,
				mode_t mode);

#endif
