/* SPDX-License-Identifier: MIT */
/*
 * hipRTC's built-in header, precompiled. Building one costs a little more than a plain compile, so
 * it is built only when a second compile calls for it, or when a batch will gain by it.
 */
#ifndef THEROCK_RTC_PCH_H
#define THEROCK_RTC_PCH_H

#include "cache/cache.h"
#include "rtc/compiler.h"

/* How many a context keeps in memory between calls, at 3 MB and a descriptor each. */
#define THEROCK_PCHS_KEPT 16

struct therock_pch {
	struct therock_pch *next;
	struct therock_digest key;
	/* The header, in memory: once checked, it is safe from whatever happens to the cache. */
	struct therock_held file;
	int lock; /* the mark, while we build it */
	bool building;
	bool broken;
	bool missed;    /* a compile has succeeded without it */
	size_t waiting; /* the jobs of this batch that have yet to start */
};

/* The state of the header for some options, which lasts until therock_pch_drop(). */
therock_status therock_pch_find(therock_ctx *ctx, struct therock_compiler *compiler,
				const therock_list *options, struct therock_pch **pch);

/*
 * Loads the header from the cache if it can. If not, and it is time to build it, this sets *build,
 * and therock_pch_built() must follow.
 */
therock_status therock_pch_prepare(therock_ctx *ctx, struct therock_cache *cache,
				   struct therock_pch *pch, size_t workers, bool *build);

/* Takes and stores the reply of the build. An empty one means that it failed. */
therock_status therock_pch_built(therock_ctx *ctx, struct therock_cache *cache,
				 struct therock_pch *pch, struct therock_span reply);

/* Ends a build, whatever became of it. */
void therock_pch_unlock(struct therock_pch *pch);

/* One of the jobs that waited has gone to a worker. */
void therock_pch_started(const struct therock_compiler *compiler, struct therock_pch *pch);

/* Tells this context and other processes that a compile went without it. */
therock_status therock_pch_missed(therock_ctx *ctx, struct therock_cache *cache,
				  struct therock_pch *pch);

/* Forgets all but the few that were used last. */
void therock_pch_drop(struct therock_compiler *compiler, size_t kept);

#endif
