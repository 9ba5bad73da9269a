/* SPDX-License-Identifier: MIT */
/* A program, its jobs (one for each target), and how a job ends. */
#ifndef THEROCK_RTC_JOB_H
#define THEROCK_RTC_JOB_H

#include "cache/entry.h"
#include "hsaco/hsaco.h"
#include "rtc/compiler.h"

struct therock_program {
	struct therock_program *next;
	char *name;
	/* The source, headers and name expressions, as a request has them. */
	struct therock_buffer records;
	struct therock_digest digest;
	therock_list expressions;
	/* The options on either side of --offload-arch. */
	therock_list before;
	therock_list after;
	uint32_t flags;
	uint32_t timeout_ms;
};

struct therock_job {
	const struct therock_program *program;
	size_t index;
	char *target;
	therock_list options;
	therock_status status;
	therock_stage stage;
	int hiprtc_result;
	char *log;
	char *message;
	therock_hsaco *code;
	struct therock_buffer reply; /* what the code came in, which an entry would hold */
};

struct therock_batch {
	struct therock_program *programs;
	therock_job **jobs;
	size_t count;
};

DEFINE_AUTO(therock_batch, therock_batch_free)

/* path is that of the source, or NULL. options have been read by therock_options_read(). */
therock_status therock_program_new(therock_ctx *ctx, struct therock_span source, const char *path,
				   const therock_compile_options *options,
				   struct therock_program **program);
void therock_program_free(struct therock_program *program);

therock_status therock_job_new(therock_ctx *ctx, const struct therock_program *program,
			       const char *target, therock_job **job);
void therock_job_free(therock_job *job);

/* Makes a job as it was before it ran. */
void therock_job_reset(therock_job *job);

/* Ends a job with the code of a reply. A failure leaves the job as it was. */
therock_status therock_job_succeed(therock_ctx *ctx, therock_job *job, struct therock_span reply,
				   therock_origin origin);

/* Ends it with the context's message as the cause. log may be NULL. */
void therock_job_fail(therock_ctx *ctx, therock_job *job, therock_status status,
		      therock_stage stage, const char *log);

/* Ends it as a worker's reply says, which is whole. stage is the last that the worker announced. */
void therock_job_take_reply(therock_ctx *ctx, therock_job *job, struct therock_span reply,
			    therock_stage stage);

/*
 * For keeping results elsewhere than in the cache. None of the next three starts a worker.
 */

/* The key covers all that is known before a compile; an entry records the rest as its inputs. */
therock_status therock_job_key(therock_ctx *ctx, const therock_job *job,
			       struct therock_digest *key);

/*
 * Ends a job with the entry at path, if the verdict is that it is fresh; therock_batch_run() then
 * passes over the job.
 */
therock_status therock_job_load(therock_ctx *ctx, therock_job *job, const char *path,
				therock_origin origin, enum therock_verdict *verdict);

/* Writes a job that succeeded as an entry. THEROCK_E_UNSUPPORTED says why it cannot be kept. */
therock_status therock_job_save(therock_ctx *ctx, const therock_job *job, const char *path,
				mode_t mode);

/* Moves the code out of a job, for the caller to free. */
therock_hsaco *therock_job_take_code(therock_job *job);

/* therock_job_key(), for a compiler that has just been identified. */
struct therock_digest therock_job_digest(const struct therock_compiler *compiler,
					 const therock_job *job);

/* Runs the jobs of a batch that have not succeeded. A failure here is one of the whole run. */
therock_status therock_schedule(therock_ctx *ctx, therock_batch *batch,
				const therock_batch_options *options);

#endif
