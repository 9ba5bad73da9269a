/* SPDX-License-Identifier: MIT */
/* The cache's statistics, and the running total of its size. */
#ifndef THEROCK_CACHE_COUNTERS_H
#define THEROCK_CACHE_COUNTERS_H

#include "core/base.h"

#include <libtherock/cache.h>

#include <sys/stat.h>

#define THEROCK_CACHE_FIGURES (THEROCK_CACHE_REMOTE_ERRORS + 1)

/* The file "counters" has the figures of release 0.1.0, so that both can share a directory. */
#define THEROCK_COUNTERS (THEROCK_CACHE_EVICTIONS + 1)

/* That file, locked. Only storing and trimming change it. */
struct therock_counters {
	int fd;
	bool sound; /* else it is new or damaged, and the values are zero */
	uint64_t values[THEROCK_COUNTERS];
};

/* False if it cannot be opened for writing. */
bool therock_counters_lock(const char *dir, bool create, struct therock_counters *counters);

/* Writes the values back, and unlocks. */
void therock_counters_unlock(struct therock_counters *counters);

/* The values, or zeroes. It needs no right to write. */
void therock_counters_read(const char *dir, uint64_t values[THEROCK_COUNTERS]);

/* Adds up all the logs, onto counts. */
therock_status therock_counts_read(therock_ctx *ctx, const char *dir,
				   uint64_t counts[THEROCK_CACHE_FIGURES]);
therock_status therock_counts_clear(therock_ctx *ctx, const char *dir);

#endif
