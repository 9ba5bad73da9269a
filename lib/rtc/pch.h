/* SPDX-License-Identifier: MIT */
/* The precompiled headers that a process has, in memory and in the cache. */
#ifndef THEROCK_RTC_PCH_H
#define THEROCK_RTC_PCH_H

#include "rtc/history.h"
#include "rtc/process.h"
#include "rtc/validity.h"

/* One that is being built, that is ready, or that is known to fail. */
struct therock_pch {
	struct therock_pch *next;
	size_t references;
	struct therock_digest key;
	bool building;
	/* The header, in memory: once checked, it is safe from whatever happens to the cache. */
	struct therock_held file;
	size_t size;
	struct therock_buffer body; /* the rest of its entry; empty if it fails for any program */
	unsigned strikes;
	unsigned comparisons; /* with a compile without it */
	bool retired;         /* it is given to no more compiles */
};

struct therock_pchs {
	struct therock_cache *cache;
	struct therock_pch *first; /* the last used first */
	struct therock_history *histories;
};

void therock_pchs_clear(struct therock_pchs *pchs);

/* Drops a reference; pch may be NULL. */
void therock_pch_release(struct therock_pch *pch);

static inline bool therock_pch_is_ready(const struct therock_pch *pch)
{
	return pch && pch->file.fd >= 0 && !pch->retired;
}

/* Sets *pch to a reference to one of that key whose inputs hold, or to NULL. */
therock_status therock_pch_find(struct therock_pchs *pchs, struct therock_use *use,
				const struct therock_digest *key, bool in_cache_too,
				struct therock_pch **pch);

/*
 * Gives a reference to a new one that is being built. If that is released first, it is forgotten.
 */
therock_status therock_pch_begin(therock_ctx *ctx, struct therock_pchs *pchs,
				 const struct therock_digest *key, struct therock_pch **pch);

/* Takes and stores the reply of the build. An empty one means that it cannot be built. */
therock_status therock_pch_built(struct therock_pchs *pchs, const struct therock_use *use,
				 struct therock_pch *pch, struct therock_span reply);

/* A compile went wrong with it and right without. The second time, it is no longer used. */
void therock_pch_blame(struct therock_pch *pch);

/* Stores it as one that fails, so that no process uses it again. */
therock_status therock_pch_withdraw(therock_ctx *ctx, struct therock_pchs *pchs,
				    struct therock_pch *pch);

/* Whether its text has an error that nothing after that text could mend. */
bool therock_pch_proves_failure(const struct therock_pch *pch);

#endif
