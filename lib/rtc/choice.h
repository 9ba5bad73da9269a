/* SPDX-License-Identifier: MIT */
/*
 * Which precompiled header an attempt uses, and when one is built.
 *
 * There may be one for each opening of the source; that of the empty opening holds only hipRTC's
 * built-in header. Building one costs a little more than a plain compile, so it is built only when
 * an earlier compile lacked it, or when more jobs wait for it than there are workers.
 */
#ifndef THEROCK_RTC_CHOICE_H
#define THEROCK_RTC_CHOICE_H

#include "rtc/opening.h"
#include "rtc/pch.h"
#include "rtc/plan.h"

enum therock_decision {
	THEROCK_COMPILE_WITHOUT,
	THEROCK_COMPILE_WITH,
	THEROCK_BUILD_FIRST,
	THEROCK_WAIT_FOR_BUILDER, /* another process */
	THEROCK_KNOWN_TO_FAIL,    /* the header's body says how */
};

struct therock_candidate {
	struct therock_opening opening;
	struct therock_digest key;
};

/* It starts zeroed. */
struct therock_choice {
	struct therock_candidate *candidates; /* shortest first; none if the plan rules them out */
	size_t count;
	struct therock_digest family;  /* of the options, but for macros and directories */
	struct therock_digest context; /* of what else shapes a header that reads files */
	size_t *first_uses;            /* for each option, where its macro is first in the source */
	/* The decision. */
	size_t chosen;
	struct therock_pch *pch;
	therock_cache_figure why_without;
	uint32_t wait_ms;
	struct therock_lease *lease;
	struct therock_digest lease_key;
	bool may_build;
	bool may_skip; /* the caller has a use for THEROCK_KNOWN_TO_FAIL */
};

/* What the decision rests on. */
struct therock_pch_query {
	struct therock_use use;
	struct therock_pchs *pchs;
	const struct therock_plan *plan;
	/* Whether enough other jobs wait whose candidate with that index has that key. */
	bool (*is_in_demand)(void *data, size_t index, const struct therock_digest *key);
	void *data;
};

/* Lists the candidates for a plan, replacing what choice held. */
therock_status therock_choice_start(struct therock_choice *choice, struct therock_pch_query *query);
void therock_choice_clear(therock_ctx *ctx, struct therock_choice *choice);

/* The history of its options; see therock_history_get(). */
therock_status therock_choice_history(const struct therock_choice *choice,
				      const struct therock_pch_query *query,
				      struct therock_history **history);

therock_status therock_choice_decide(struct therock_choice *choice, struct therock_pch_query *query,
				     enum therock_decision *decision);

/* Appends the options that the chosen header is built with. Call it right after the decision. */
therock_status therock_choice_build_options(const struct therock_choice *choice,
					    struct therock_pch_query *query, therock_list *options);

/* Whether the chosen header is built with the program's files and late macros. */
bool therock_choice_reads_files(const struct therock_choice *choice,
				const struct therock_plan *plan);

/* Ends THEROCK_BUILD_FIRST with the worker's reply, or with NULL if the worker was killed. */
therock_status therock_choice_built(struct therock_choice *choice, struct therock_pch_query *query,
				    const struct therock_span *reply);

/* Whether the reply of the compile should have the words of its headers. */
bool therock_choice_wants_words(const struct therock_choice *choice,
				const struct therock_plan *plan);

/* Notes the headers that a compile lacked. Any helps if the attempt only leads to another. */
therock_status therock_choice_learn(struct therock_choice *choice, struct therock_pch_query *query,
				    struct therock_span reply, bool any_helps);

#endif
