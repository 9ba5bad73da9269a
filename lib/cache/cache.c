/* SPDX-License-Identifier: MIT */
/* Finding and storing entries. */
#include "cache/cache.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/output.h"
#include "core/text.h"

#include <fcntl.h>

#define DEFAULT_LIMIT "1G"
#define BLOCK (4 * KIB)
/* A smaller cache would not keep a precompiled header, so no process is asked to build one. */
#define ROOM_FOR_PCH (8 * MIB)

const char *therock_shelf_name(enum therock_shelf shelf)
{
	return shelf == THEROCK_SHELF_CODE ? "code" : "pch";
}

uint64_t therock_cache_charge(uint64_t size)
{
	return size ? (size + BLOCK - 1) / BLOCK * BLOCK : BLOCK;
}

static bool parse_size(char *text, uint64_t *bytes)
{
	static const char units[] = "kmgt";
	double number = 0;
	double scale = 1;

	therock_lower(text);
	if (!strspn(text, DIGITS))
		return false;
	/* strtod() would follow the caller's locale. */
	for (; strspn(text, DIGITS); text++)
		number = number * 10 + (*text - '0');
	if (*text == '.')
		for (text++; strspn(text, DIGITS); text++)
			number += (*text - '0') * (scale /= 10);
	text += strspn(text, " ");

	const char *const unit = *text ? strchr(units, *text) : NULL;
	if (unit) {
		number *= (double)((uint64_t)1 << (10 * (unit - units + 1)));
		text += strcmp(text + 1, "ib") == 0 || strcmp(text + 1, "i") == 0 ? 2 : 1;
	}
	if ((*text && strcmp(text, "b") != 0) || number > 0x1p62)
		return false;
	*bytes = (uint64_t)number;
	return true;
}

therock_status therock_cache_limit(therock_ctx *ctx, const char *text, uint64_t *bytes)
{
	const char *const variable = therock_ctx_getenv(ctx, "THEROCK_CACHE_MAX_SIZE");
	const char *const chosen = text ? text : variable ? variable : DEFAULT_LIMIT;
	AUTO_FREE char *copy = NULL;

	TRY(therock_strdup(ctx, &copy, chosen));
	if (parse_size(therock_trim(copy), bytes))
		return THEROCK_OK;
	return FAIL(ctx, THEROCK_E_INVALID, "%s'%s' is not a size such as 500M or 2G",
		    text ? "" : "THEROCK_CACHE_MAX_SIZE: ", chosen);
}

therock_status therock_cache_open(therock_ctx *ctx, struct therock_cache *cache)
{
	const char *const layers = therock_ctx_getenv(ctx, "THEROCK_CACHE_LAYERS");

	if (therock_cache_dir(ctx, &cache->dir) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	return layers ? therock_list_split(ctx, &cache->layers, layers, ':') : THEROCK_OK;
}

/* Entries are private, unless the directory is set-group-ID: then they are as open as it is. */
static mode_t directory_mode(const char *dir)
{
	struct stat status;

	if (stat(dir, &status) == 0 && (status.st_mode & S_ISGID))
		return (status.st_mode & 02777) | 0700;
	return 0700;
}

static mode_t file_mode(const char *dir)
{
	return directory_mode(dir) & 0666;
}

/* Gives the size that the cache has come to, or UINT64_MAX if only a scan can tell. */
static uint64_t flush_counts(struct therock_cache *cache)
{
	struct therock_counters counters;

	if (!therock_counters_lock(cache->dir, 0, &counters) &&
	    (errno != ENOENT ||
	     !therock_counters_lock(cache->dir, file_mode(cache->dir), &counters)))
		return UINT64_MAX;

	uint64_t *const bytes = &counters.values[THEROCK_CACHE_BYTES];
	/* More than any limit, so that the next store scans. */
	if (!counters.sound)
		*bytes = UINT64_MAX / 2;
	for (size_t i = 0; i < THEROCK_CACHE_FIGURES; i++)
		counters.values[i] += cache->counts[i];
	memset(cache->counts, 0, sizeof cache->counts);
	therock_counters_unlock(&counters);
	return *bytes;
}

void therock_cache_close(struct therock_cache *cache)
{
	static const uint64_t none[THEROCK_CACHE_FIGURES];

	if (cache->dir && memcmp(cache->counts, none, sizeof none) != 0)
		flush_counts(cache);
	free(TAKE(cache->dir));
	therock_list_clear(&cache->layers);
}

static therock_status path_of(therock_ctx *ctx, const char *dir, enum therock_shelf shelf,
			      const struct therock_digest *key, const char *suffix, char **path)
{
	return therock_sprintf(ctx, path, "%s/%s/%s%s", dir, therock_shelf_name(shelf),
			       therock_hash_hex(*key).text, suffix);
}

therock_status therock_cache_get(therock_ctx *ctx, struct therock_cache *cache,
				 enum therock_shelf shelf, const struct therock_digest *key,
				 struct therock_entry *entry)
{
	enum therock_verdict worst = THEROCK_ENTRY_ABSENT;
	AUTO_FREE char *path = NULL;

	for (size_t i = 0; i <= cache->layers.count; i++) {
		const char *const dir = i ? cache->layers.items[i - 1] : cache->dir;

		if (!dir || !*dir)
			continue;
		TRY(path_of(ctx, dir, shelf, key, THEROCK_ENTRY_SUFFIX, &path));
		TRY(therock_entry_load(ctx, path, key, entry));
		if (entry->verdict == THEROCK_ENTRY_FRESH) {
			/* The time of last use, which atime is too often not. */
			if (i == 0)
				utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
			return THEROCK_OK;
		}
		worst = entry->verdict > worst ? entry->verdict : worst;
	}
	entry->verdict = worst;
	return THEROCK_OK;
}

static therock_status make_shelf(therock_ctx *ctx, const char *dir, enum therock_shelf shelf)
{
	AUTO_FREE char *path = NULL;

	TRY(therock_dir_make(ctx, dir, 0700));
	TRY(therock_sprintf(ctx, &path, "%s/%s", dir, therock_shelf_name(shelf)));
	if (mkdir(path, directory_mode(dir)) == 0)
		chmod(path, directory_mode(dir));
	return THEROCK_OK;
}

static therock_status store(therock_ctx *ctx, struct therock_cache *cache, enum therock_shelf shelf,
			    const struct therock_digest *key, struct therock_span body)
{
	const uint64_t charge = therock_cache_charge(body.size + 128);
	AUTO_FREE char *path = NULL;
	uint64_t limit;
	size_t removed;

	if (therock_cache_limit(ctx, NULL, &limit) == THEROCK_E_INVALID)
		therock_log(ctx, THEROCK_LOG_NOTE, "%s; nothing is stored in the cache",
			    therock_error_message(ctx));
	TRY(therock_cache_limit(ctx, NULL, &limit));
	/* A precompiled header must not push all the results out. */
	if (charge > (shelf == THEROCK_SHELF_PCH ? limit / 2 : limit))
		return FAIL(ctx, THEROCK_E_LIMIT, "it is too large for THEROCK_CACHE_MAX_SIZE");
	TRY(make_shelf(ctx, cache->dir, shelf));
	TRY(path_of(ctx, cache->dir, shelf, key, THEROCK_ENTRY_SUFFIX, &path));
	TRY(therock_entry_write(ctx, path, key, body, file_mode(cache->dir)));
	cache->counts[THEROCK_CACHE_BYTES] += charge;
	if (flush_counts(cache) <= limit)
		return THEROCK_OK;

	/* A tenth is left free, so that a full cache is not scanned for every entry. */
	const uint64_t goal = limit - limit / 10;
	return therock_cache_shrink(ctx, cache->dir, goal > charge ? goal : charge, &removed);
}

static therock_status tolerate(therock_ctx *ctx, therock_status status)
{
	if (status != THEROCK_OK)
		therock_log(ctx, THEROCK_LOG_DEBUG, "cannot store in the cache: %s",
			    therock_error_message(ctx));
	return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
}

therock_status therock_cache_put(therock_ctx *ctx, struct therock_cache *cache,
				 enum therock_shelf shelf, const struct therock_digest *key,
				 struct therock_span body)
{
	return cache->dir ? tolerate(ctx, store(ctx, cache, shelf, key, body)) : THEROCK_OK;
}

therock_status therock_cache_mark(therock_ctx *ctx, struct therock_cache *cache,
				  const struct therock_digest *key, bool create, int *fd)
{
	const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
	AUTO_FREE char *path = NULL;
	uint64_t limit = 0;

	*fd = -1;
	if (!cache->dir)
		return THEROCK_OK;
	TRY(path_of(ctx, cache->dir, THEROCK_SHELF_PCH, key, THEROCK_MARK_SUFFIX, &path));
	*fd = open(path, flags);
	if (*fd >= 0 || !create)
		return THEROCK_OK;
	TRY(tolerate(ctx, therock_cache_limit(ctx, NULL, &limit)));
	if (limit < ROOM_FOR_PCH)
		return THEROCK_OK;
	TRY(tolerate(ctx, make_shelf(ctx, cache->dir, THEROCK_SHELF_PCH)));
	*fd = open(path, flags | O_CREAT, file_mode(cache->dir));
	if (*fd >= 0) {
		fchmod(*fd, file_mode(cache->dir));
		cache->counts[THEROCK_CACHE_BYTES] += therock_cache_charge(0);
	}
	return THEROCK_OK;
}

void therock_cache_unmark(therock_ctx *ctx, const struct therock_cache *cache,
			  const struct therock_digest *key)
{
	AUTO_FREE char *path = NULL;

	if (path_of(ctx, cache->dir, THEROCK_SHELF_PCH, key, THEROCK_MARK_SUFFIX, &path) ==
	    THEROCK_OK)
		unlink(path);
}
