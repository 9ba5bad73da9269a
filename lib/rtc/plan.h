/* SPDX-License-Identifier: MIT */
/* How a job that the cache lacks is put to a worker. */
#ifndef THEROCK_RTC_PLAN_H
#define THEROCK_RTC_PLAN_H

#include "rtc/job.h"

struct therock_plan {
	/* The job's options and late macros, as a request has them. */
	struct therock_buffer options;
	/* Those of them that the built-in header can feel. Empty if it must not be precompiled. */
	therock_list pch_options;
	/* Those that stay set in a worker, or NULL. */
	char *llvm_options;
};

therock_status therock_plan_make(therock_ctx *ctx, struct therock_compiler *compiler,
				 const therock_job *job, struct therock_plan *plan);
void therock_plan_clear(struct therock_plan *plan);

/* Appends the request for the job's code, or for its precompiled header. */
void therock_plan_request(const struct therock_plan *plan, const therock_job *job, bool precompile,
			  struct therock_buffer *request);

/* Whether the options ask for debug information, which holds the working directory. */
bool therock_options_debug(const therock_list *options);

#endif
