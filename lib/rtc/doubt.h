/* SPDX-License-Identifier: MIT */
/*
 * A precompiled header must change nothing but the time. Where a compile's answer gives reason to
 * doubt that, the compile is made again without the header. An ordinary error gives none.
 */
#ifndef THEROCK_RTC_DOUBT_H
#define THEROCK_RTC_DOUBT_H

#include "rtc/choice.h"

/* It starts zeroed. */
struct therock_doubt {
	struct therock_pch *pch; /* the header in doubt, or NULL */
	bool may_blame;
	/*
	 * If the two results are to be compared: the case that this stands for, and the first code.
	 */
	bool compares;
	struct therock_digest symbols;
	struct therock_digest code;
};

void therock_doubt_clear(struct therock_doubt *doubt);

/* If the reply of a compile with a header is in doubt, this takes that header from choice. */
therock_status therock_doubt_examine(struct therock_doubt *doubt, struct therock_choice *choice,
				     const struct therock_situation *situation,
				     struct therock_span reply);

/* The same for a worker that died, or was killed from outside. */
void therock_doubt_crash(struct therock_doubt *doubt, struct therock_choice *choice, bool killed);

/* Draws the lesson from the reply of the compile without the header. */
therock_status therock_doubt_settle(const struct therock_doubt *doubt,
				    const struct therock_choice *choice,
				    const struct therock_situation *situation,
				    struct therock_span reply);

#endif
