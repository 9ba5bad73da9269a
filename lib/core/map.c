/* SPDX-License-Identifier: MIT */
#include "core/map.h"

struct therock_map_slot {
	const char *key;
	void *value;
	size_t hash;
};

/* FNV-1a, folded because only the low bits choose a slot. */
static size_t hash_of(const char *key)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *key; key++)
		hash = (hash ^ (uint8_t)*key) * 0x100000001b3;
	return (size_t)(hash ^ hash >> 32);
}

static struct therock_map_slot *slot_of(const struct therock_map *map, const char *key, size_t hash)
{
	for (size_t i = hash;; i++) {
		struct therock_map_slot *const slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
			return slot;
	}
}

void *therock_map_get(const struct therock_map *map, const char *key)
{
	return map->count ? slot_of(map, key, hash_of(key))->value : NULL;
}

static therock_status enlarge(therock_ctx *ctx, struct therock_map *map)
{
	struct therock_map larger = { .capacity = map->capacity ? 2 * map->capacity : 32,
				      .count = map->count };

	larger.slots = calloc(larger.capacity, sizeof *larger.slots);
	if (!larger.slots)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].key)
			*slot_of(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
	free(map->slots);
	*map = larger;
	return THEROCK_OK;
}

therock_status therock_map_add(therock_ctx *ctx, struct therock_map *map, const char *key,
			       void *value)
{
	const size_t hash = hash_of(key);

	if (4 * map->count >= 3 * map->capacity)
		TRY(enlarge(ctx, map));

	struct therock_map_slot *const slot = slot_of(map, key, hash);
	if (!slot->key) {
		*slot = (struct therock_map_slot){ key, value, hash };
		map->count++;
	}
	return THEROCK_OK;
}

void therock_map_clear(struct therock_map *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->slots[i].key)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct therock_map){ 0 };
}
