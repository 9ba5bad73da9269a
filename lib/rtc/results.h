/* SPDX-License-Identifier: MIT */
/* Jobs in the cache. */
#ifndef THEROCK_RTC_RESULTS_H
#define THEROCK_RTC_RESULTS_H

#include "rtc/job.h"
#include "rtc/validity.h"

/* Ends the job if the cache has its code, and counts that. Fails only for memory. */
therock_status therock_result_recall(struct therock_use *use, struct therock_cache *cache,
				     const struct therock_digest *key, therock_job *job,
				     enum therock_verdict *verdict);

/* Counts a job that has to be compiled. Fails only for memory. */
therock_status therock_result_count_miss(const struct therock_use *use, struct therock_cache *cache,
					 const therock_job *job, enum therock_verdict verdict);

/* Stores the code of a job that a worker has compiled, if it can. Fails only for memory. */
therock_status therock_result_keep(const struct therock_use *use, struct therock_cache *cache,
				   const struct therock_digest *key, const therock_job *job);

#endif
