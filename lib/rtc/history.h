/* SPDX-License-Identifier: MIT */
/*
 * Which precompiled headers recent compiles would have gained from, for one set of options. It only
 * guides what is built, so it may be lost or out of date. Processes share it as a note in the
 * cache.
 */
#ifndef THEROCK_RTC_HISTORY_H
#define THEROCK_RTC_HISTORY_H

#include "cache/cache.h"

#define THEROCK_MAX_TALLIES 512

/* For the header whose key starts with these bytes. */
struct therock_tally {
	uint8_t key_start[8];
	uint8_t count;  /* how much compiles have lost for lack of it, since it was last built */
	uint8_t builds; /* how often that was */
};

struct therock_history {
	struct therock_history *next;
	struct therock_digest key;
	struct therock_checksum note; /* of the one that was last read or written */
	bool changed;
	struct therock_tally tallies[THEROCK_MAX_TALLIES]; /* the newest first */
	size_t count;
	therock_list macros; /* names that the headers are known to use */
};

/* Finds or makes one in a list, and reads the note again. It lasts until the next such call. */
therock_status therock_history_get(therock_ctx *ctx, struct therock_cache *cache,
				   struct therock_history **list, const struct therock_digest *key,
				   struct therock_history **history);

/* Writes the note, if anything changed. */
therock_status therock_history_save(therock_ctx *ctx, struct therock_cache *cache,
				    struct therock_history *history);

/* Replaces what it holds by what a note says. */
therock_status therock_history_read(therock_ctx *ctx, struct therock_history *history,
				    struct therock_span note);

/* Frees a list. */
void therock_histories_free(struct therock_history *list);

/* NULL if there is none. */
const struct therock_tally *therock_history_find(const struct therock_history *history,
						 const struct therock_digest *key);

/* Finds or adds one, for the caller to change. */
struct therock_tally *therock_history_touch(struct therock_history *history,
					    const struct therock_digest *key);

bool therock_history_has_macro(const struct therock_history *history, struct therock_span name);
therock_status therock_history_add_macro(therock_ctx *ctx, struct therock_history *history,
					 struct therock_span name);

#endif
