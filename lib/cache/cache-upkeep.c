/* SPDX-License-Identifier: MIT */
/* The jobs that go over the whole cache: counting, verifying, trimming and clearing. */
#include "cache/directory.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"

#include <nettle/base16.h>
#include <time.h>

#define KEY_DIGITS (2 * sizeof(struct therock_digest))

enum {
	/* An unfinished file that is this old has lost its writer. */
	ABANDONED_SECONDS = 3600
};

enum role {
	FOREIGN,
	ENTRY,
	ABANDONED
};

struct item {
	char *path;
	enum role role;
	enum therock_cache_kind kind;
	uint64_t charge;
	uint64_t used; /* in nanoseconds */
};

struct inventory {
	struct item *items;
	size_t count;
	uint64_t bytes;
};

struct therock_cache_stats {
	char *dir;
	struct therock_remote *remote; /* only for its name */
	uint64_t figures[THEROCK_CACHE_FIGURES];
};

DEFINE_AUTO(therock_cache_stats, therock_cache_stats_free)

static void inventory_clear(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->count; i++)
		free(inventory->items[i].path);
	free(inventory->items);
}

static enum role role_of(const char *name, const struct stat *status)
{
	const bool old = time(NULL) - status->st_mtime > ABANDONED_SECONDS;

	if (!S_ISREG(status->st_mode))
		return FOREIGN;
	if (therock_after(name, THEROCK_TEMP_PREFIX))
		return old ? ABANDONED : FOREIGN;
	if (strspn(name, DIGITS "abcdef") != KEY_DIGITS)
		return FOREIGN;

	const char *suffix = name + KEY_DIGITS;
	/* Release 0.1.0 left marks, where there are now notes. */
	if (strcmp(suffix, THEROCK_LEASE_SUFFIX) == 0 || strcmp(suffix, ".mark") == 0)
		return old ? ABANDONED : FOREIGN;
	if (*suffix == '.' && strspn(suffix + 1, DIGITS) == 1)
		suffix += 2;
	return strcmp(suffix, THEROCK_ENTRY_SUFFIX) == 0 ? ENTRY : FOREIGN;
}

/* Whether it is one that users count. */
static bool is_result(const struct item *item)
{
	return item->role == ENTRY && item->kind != THEROCK_KIND_NOTE;
}

static therock_status scan_kind(therock_ctx *ctx, const char *dir, enum therock_cache_kind kind,
				struct inventory *inventory)
{
	AUTO_LIST therock_list names = { 0 };
	AUTO_FREE char *subdir = NULL;
	AUTO_FREE char *path = NULL;
	struct stat status;

	TRY(therock_sprintf(ctx, &subdir, "%s/%s", dir, therock_kind_name(kind)));

	const therock_status listed = therock_dir_names(ctx, subdir, "*", &names);
	if (listed != THEROCK_E_NOT_FOUND)
		TRY(listed);
	EACH(name, &names) {
		TRY(therock_sprintf(ctx, &path, "%s/%s", subdir, name));

		const enum role role = lstat(path, &status) == 0 ? role_of(name, &status) : FOREIGN;
		if (role == FOREIGN)
			continue;

		const uint64_t used = (uint64_t)status.st_mtim.tv_sec * 1000000000 +
				      (uint64_t)status.st_mtim.tv_nsec;
		TRY(GROW(ctx, inventory->items, inventory->count));
		inventory->items[inventory->count] =
			(struct item){ TAKE(path), role, kind,
				       therock_cache_charge((uint64_t)status.st_size),
				       role == ABANDONED ? 0 : used };
		inventory->bytes += inventory->items[inventory->count++].charge;
	}
	return THEROCK_OK;
}

static therock_status scan(therock_ctx *ctx, const char *dir, struct inventory *inventory)
{
	for (enum therock_cache_kind kind = 0; kind < THEROCK_KIND_COUNT; kind++)
		TRY(scan_kind(ctx, dir, kind, inventory));
	return THEROCK_OK;
}

static therock_status remove_item(therock_ctx *ctx, const struct item *item)
{
	if (unlink(item->path) != 0 && errno != ENOENT)
		return FAIL_ERRNO(ctx, "cannot remove %s", item->path);
	return THEROCK_OK;
}

static int oldest_first(const void *first, const void *second)
{
	const struct item *const a = first;
	const struct item *const b = second;

	return (a->used > b->used) - (a->used < b->used);
}

/* Corrects the running total, keeping what others have added to it since it was before. */
static void settle(const char *dir, uint64_t before, uint64_t bytes, size_t evicted)
{
	struct therock_counters counters;

	if (!therock_counters_lock(dir, false, &counters))
		return;

	uint64_t *const total = &counters.values[THEROCK_CACHE_BYTES];
	*total = bytes + (*total > before ? *total - before : 0);
	counters.values[THEROCK_CACHE_EVICTIONS] += evicted;
	therock_counters_unlock(&counters);
}

therock_status therock_cache_shrink(therock_ctx *ctx, const char *dir, uint64_t bytes,
				    size_t *removed)
{
	AUTO(inventory_clear) struct inventory inventory = { 0 };
	uint64_t before[THEROCK_COUNTERS];
	therock_status status = THEROCK_OK;

	*removed = 0;
	therock_counters_read(dir, before);
	TRY(scan(ctx, dir, &inventory));
	if (inventory.count)
		qsort(inventory.items, inventory.count, sizeof *inventory.items, oldest_first);
	for (size_t i = 0; i < inventory.count; i++) {
		const struct item *const item = &inventory.items[i];

		if (inventory.bytes <= bytes && item->role != ABANDONED)
			break;
		if (remove_item(ctx, item) != THEROCK_OK) {
			status = THEROCK_E_IO;
			continue;
		}
		inventory.bytes -= item->charge;
		*removed += is_result(item);
	}
	settle(dir, before[THEROCK_CACHE_BYTES], inventory.bytes, *removed);
	return status;
}

therock_status therock_cache_trim(therock_ctx *ctx, const char *max_size, size_t *removed)
{
	AUTO_FREE char *dir = NULL;
	uint64_t limit;

	*removed = 0;
	TRY(therock_cache_limit(ctx, max_size, &limit));
	TRY(therock_cache_dir(ctx, &dir));
	return therock_cache_shrink(ctx, dir, limit, removed);
}

therock_status therock_cache_clear(therock_ctx *ctx, size_t *removed)
{
	AUTO_FREE char *dir = NULL;
	struct therock_counters counters;

	*removed = 0;
	TRY(therock_cache_dir(ctx, &dir));
	TRY(therock_cache_shrink(ctx, dir, 0, removed));
	if (therock_counters_lock(dir, false, &counters)) {
		for (size_t i = THEROCK_CACHE_HITS; i < THEROCK_COUNTERS; i++)
			counters.values[i] = 0;
		therock_counters_unlock(&counters);
	}
	return therock_counts_clear(ctx, dir);
}

static therock_status is_damaged(therock_ctx *ctx, const char *path, bool *damaged)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };
	struct base16_decode_ctx decoder;
	struct therock_digest key;
	size_t size = sizeof key;

	base16_decode_init(&decoder);
	base16_decode_update(&decoder, &size, key.bytes, KEY_DIGITS, therock_path_base(path));
	TRY(therock_entry_read(ctx, path, &key, &entry));
	/* What another release wrote is left to it; one of ours under a wrong name is damage. */
	*damaged = entry.verdict == THEROCK_ENTRY_DAMAGED ||
		   (entry.verdict == THEROCK_ENTRY_OTHER &&
		    therock_entry_decode(therock_span_of(&entry.file), NULL, &entry.body) !=
			    THEROCK_ENTRY_OTHER);
	return THEROCK_OK;
}

therock_status therock_cache_verify(therock_ctx *ctx, size_t *checked, therock_list **damaged)
{
	AUTO(inventory_clear) struct inventory inventory = { 0 };
	AUTO_LIST therock_list found = { 0 };
	AUTO_FREE char *dir = NULL;

	*checked = 0;
	*damaged = NULL;
	TRY(therock_cache_dir(ctx, &dir));
	TRY(scan(ctx, dir, &inventory));
	for (size_t i = 0; i < inventory.count; i++) {
		const struct item *const item = &inventory.items[i];
		bool bad = false;

		if (item->role != ENTRY)
			continue;
		TRY(is_damaged(ctx, item->path, &bad));
		*checked += is_result(item);
		if (bad) {
			TRY(therock_list_add(ctx, &found, item->path));
			TRY(remove_item(ctx, item));
		}
	}
	return therock_list_export(ctx, &found, damaged);
}

therock_status therock_cache_stats_read(therock_ctx *ctx, therock_cache_stats **stats)
{
	AUTO(therock_cache_stats_freep) therock_cache_stats *fresh = calloc(1, sizeof *fresh);
	AUTO(inventory_clear) struct inventory inventory = { 0 };

	*stats = NULL;
	if (!fresh)
		return FAIL_MEMORY(ctx);

	uint64_t *const figures = fresh->figures;
	TRY(therock_cache_dir(ctx, &fresh->dir));
	therock_counters_read(fresh->dir, figures);
	TRY(therock_remote_new(ctx, NULL, &fresh->remote));
	TRY(therock_counts_read(ctx, fresh->dir, figures));
	TRY(therock_cache_limit(ctx, NULL, &figures[THEROCK_CACHE_MAX_BYTES]));
	TRY(scan(ctx, fresh->dir, &inventory));
	figures[THEROCK_CACHE_BYTES] = inventory.bytes;
	for (size_t i = 0; i < inventory.count; i++)
		figures[inventory.items[i].kind == THEROCK_KIND_CODE
				? THEROCK_CACHE_ENTRIES
				: THEROCK_CACHE_PRECOMPILED_HEADERS] +=
			is_result(&inventory.items[i]);
	for (size_t i = THEROCK_CACHE_MISSES_NEW; i <= THEROCK_CACHE_MISSES_DAMAGED; i++)
		figures[THEROCK_CACHE_MISSES] += figures[i];
	*stats = TAKE(fresh);
	return THEROCK_OK;
}

void therock_cache_stats_free(therock_cache_stats *stats)
{
	if (!stats)
		return;
	therock_remote_free(stats->remote);
	free(stats->dir);
	free(stats);
}

const char *therock_cache_stats_dir(const therock_cache_stats *stats)
{
	return stats->dir;
}

const char *therock_cache_stats_remote(const therock_cache_stats *stats)
{
	return stats->remote ? therock_remote_name(stats->remote) : NULL;
}

uint64_t therock_cache_stats_get(const therock_cache_stats *stats, therock_cache_figure figure)
{
	return (size_t)figure < THEROCK_CACHE_FIGURES ? stats->figures[figure] : 0;
}
