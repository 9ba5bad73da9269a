/* SPDX-License-Identifier: MIT */
/*
 * A precompiled header must change nothing but the time. Where a compile's answer gives reason to
 * doubt that, the compile is made again without the header. An ordinary error gives none.
 */
#ifndef THEROCK_RTC_RECHECK_H
#define THEROCK_RTC_RECHECK_H

#include "rtc/choice.h"

/* It starts zeroed. */
struct therock_recheck {
	struct therock_pch *pch; /* the header that is suspected, or NULL */
	bool may_blame;
	/* Whether to compare the two results, the kind of program, and the first result. */
	bool compares;
	struct therock_digest symbols;
	struct therock_digest code;
};

void therock_recheck_clear(struct therock_recheck *recheck);

/* If a compile with a header has to be made again, this takes that header from choice. */
therock_status therock_recheck_decide(struct therock_recheck *recheck,
				      struct therock_choice *choice,
				      const struct therock_pch_query *query,
				      struct therock_span reply);

/* The same for a worker that died, or was killed from outside. */
void therock_recheck_after_crash(struct therock_recheck *recheck, struct therock_choice *choice,
				 bool killed);

/* Takes the reply of the compile without the header, and gives the header up if it did harm. */
therock_status therock_recheck_finish(const struct therock_recheck *recheck,
				      const struct therock_choice *choice,
				      const struct therock_pch_query *query,
				      struct therock_span reply);

#endif
