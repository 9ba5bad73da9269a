/* SPDX-License-Identifier: MIT */
/* Jobs in the cache. */
#ifndef THEROCK_RTC_RESULTS_H
#define THEROCK_RTC_RESULTS_H

#include "cache/cache.h"
#include "rtc/job.h"

/* Ends the job if the cache has its code. Fails only for memory. */
therock_status therock_result_recall(therock_ctx *ctx, const struct therock_compiler *compiler,
				     struct therock_cache *cache, therock_job *job);

/* Stores the code of a job that a worker has compiled, if it can. Fails only for memory. */
therock_status therock_result_keep(therock_ctx *ctx, const struct therock_compiler *compiler,
				   struct therock_cache *cache, const therock_job *job);

#endif
