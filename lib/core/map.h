/* SPDX-License-Identifier: MIT */
/* A hash table from strings to pointers. It starts zeroed, and borrows its keys. */
#ifndef THEROCK_CORE_MAP_H
#define THEROCK_CORE_MAP_H

#include "core/base.h"

struct therock_map {
	struct therock_map_slot *slots;
	size_t capacity;
	size_t count;
};

/* The value of key, or NULL. */
void *therock_map_get(const struct therock_map *map, const char *key);

/* Adds a key, which usually points into value. A key that is there keeps its first value. */
therock_status therock_map_add(therock_ctx *ctx, struct therock_map *map, const char *key,
			       void *value);

/* Empties the map, calling release on each value unless it is NULL. */
void therock_map_clear(struct therock_map *map, void (*release)(void *value));

#endif
