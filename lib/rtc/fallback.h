/* SPDX-License-Identifier: MIT */
/* Which of our conveniences to add after an attempt. The first attempt is plain hipRTC's. */
#ifndef THEROCK_RTC_FALLBACK_H
#define THEROCK_RTC_FALLBACK_H

#include "rtc/plan.h"

/* An attempt that has ended. */
struct therock_attempt {
	therock_ctx *ctx;
	struct therock_compiler *compiler;
	const struct therock_program *program;
	const struct therock_plan *plan;
	struct therock_span body;      /* its log, its inputs and the names that it sought */
	struct therock_buffer *inputs; /* receives what else the answer depends on */
};

/* Sets *next to the fallbacks that may cure a failure; to the plan's own if none can. */
therock_status therock_fallback_after_failure(const struct therock_attempt *attempt,
					      unsigned *next);

/*
 * A success may have read the HIP headers of another ROCm, as clang finds the system's by itself.
 * Then this sets *note, and *next adds the install's directories if they have such a header too.
 */
therock_status therock_fallback_after_success(const struct therock_attempt *attempt, unsigned *next,
					      char **note);

#endif
