/* SPDX-License-Identifier: MIT */
/* A job is a program for one target. This is how it ends, and what the caller then sees. */
#ifndef THEROCK_RTC_JOB_H
#define THEROCK_RTC_JOB_H

#include "hsaco/hsaco.h"
#include "rtc/bases.h"
#include "rtc/program.h"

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
	struct therock_buffer body; /* the compiler's answer, as an entry would hold it */
};

therock_status therock_job_new(therock_ctx *ctx, const struct therock_program *program,
			       const char *target, therock_job **job);
void therock_job_free(therock_job *job);

/* Makes a job as it was before it ran. */
void therock_job_reset(therock_job *job);

/*
 * Ends a job with the code of a body, naming its headers by this process's bases. THEROCK_E_FORMAT
 * if that lacks a part. A failure leaves the job as it was.
 */
therock_status therock_job_succeed(therock_ctx *ctx, therock_job *job,
				   const struct therock_bases *bases, struct therock_span body,
				   therock_origin origin);

/* Ends it with the context's message as the cause. log may be NULL. */
void therock_job_fail(therock_ctx *ctx, therock_job *job, therock_status status,
		      therock_stage stage, const char *log);

/* Ends it as the compiler's answer says. stage is the last that the worker announced. */
void therock_job_conclude(therock_ctx *ctx, therock_job *job, const struct therock_bases *bases,
			  struct therock_span body, therock_stage stage);

/* Ends it as another job with the same key has ended. */
void therock_job_copy_end(therock_ctx *ctx, therock_job *job, const struct therock_bases *bases,
			  const therock_job *other);

/* Moves the code out of a job, for the caller to free. */
therock_hsaco *therock_job_take_code(therock_job *job);

#endif
