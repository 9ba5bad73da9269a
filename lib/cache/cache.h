/* SPDX-License-Identifier: MIT */
/*
 * The cache directory: code/KEY.entry, pch/KEY.entry, pch/KEY.mark and the file counters. No fault
 * of the cache fails a compile, so all that these calls can fail for is memory.
 */
#ifndef THEROCK_CACHE_CACHE_H
#define THEROCK_CACHE_CACHE_H

#include "cache/entry.h"
#include "core/list.h"

#include <libtherock/cache.h>

#define THEROCK_CACHE_FIGURES (THEROCK_CACHE_EVICTIONS + 1)
#define THEROCK_ENTRY_SUFFIX ".entry"
#define THEROCK_MARK_SUFFIX ".mark"

enum therock_shelf {
	THEROCK_SHELF_CODE,
	THEROCK_SHELF_PCH,
	THEROCK_SHELF_COUNT,
};

/* The cache for the length of one call. */
struct therock_cache {
	char *dir; /* NULL if there is none */
	therock_list layers;
	uint64_t counts[THEROCK_CACHE_FIGURES]; /* not yet added to the file */
};

#define AUTO_CACHE AUTO(therock_cache_close)

const char *therock_shelf_name(enum therock_shelf shelf);

/* What a file of this size takes of the cache's limit. */
uint64_t therock_cache_charge(uint64_t size);

/* Reads a size such as 500M, or with NULL the cache's own limit. THEROCK_E_INVALID if malformed. */
therock_status therock_cache_limit(therock_ctx *ctx, const char *text, uint64_t *bytes);

therock_status therock_cache_open(therock_ctx *ctx, struct therock_cache *cache);

/* Adds the counts to the file. */
void therock_cache_close(struct therock_cache *cache);

/* Looks in the cache and then in its layers. With no fresh entry, the verdict is the most telling.
 */
therock_status therock_cache_get(therock_ctx *ctx, struct therock_cache *cache,
				 enum therock_shelf shelf, const struct therock_digest *key,
				 struct therock_entry *entry);

/* Stores a reply if it can, and then trims the cache if that has outgrown its limit. */
therock_status therock_cache_put(therock_ctx *ctx, struct therock_cache *cache,
				 enum therock_shelf shelf, const struct therock_digest *key,
				 struct therock_span body);

/*
 * Opens the mark that says that a precompiled header would have been of use, and which its builder
 * locks. *fd is -1 if there is none.
 */
therock_status therock_cache_mark(therock_ctx *ctx, struct therock_cache *cache,
				  const struct therock_digest *key, bool create, int *fd);
void therock_cache_unmark(therock_ctx *ctx, const struct therock_cache *cache,
			  const struct therock_digest *key);

/* Removes the entries used least recently, down to bytes. It also fails for the file system. */
therock_status therock_cache_shrink(therock_ctx *ctx, const char *dir, uint64_t bytes,
				    size_t *removed);

/* The file counters, locked. */
struct therock_counters {
	int fd;
	bool sound; /* else it is new or damaged, and the values are zero */
	uint64_t values[THEROCK_CACHE_FIGURES];
};

/* A mode of 0 does not create the file. False if it cannot be had for writing. */
bool therock_counters_lock(const char *dir, mode_t mode, struct therock_counters *counters);

/* Writes the values back, and unlocks. */
void therock_counters_unlock(struct therock_counters *counters);

/* The values, or zeroes. It needs no right to write. */
void therock_counters_read(const char *dir, uint64_t values[THEROCK_CACHE_FIGURES]);

#endif
