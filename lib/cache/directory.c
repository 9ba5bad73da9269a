/* SPDX-License-Identifier: MIT */
#include "cache/directory.h"
#include "core/output.h"
#include "core/text.h"

#include <limits.h>
#include <stdio.h>

#define DEFAULT_LIMIT "1G"
#define BLOCK (4 * KIB)

const char *therock_kind_name(enum therock_cache_kind kind)
{
	static const char *const names[THEROCK_KIND_COUNT] = { "code", "pch", "notes" };

	return names[kind];
}

therock_status therock_cache_path(therock_ctx *ctx, const char *dir, enum therock_cache_kind kind,
				  const struct therock_digest *key, const char *suffix, char **path)
{
	return therock_sprintf(ctx, path, "%s/%s/%s%s", dir, therock_kind_name(kind),
			       therock_hash_hex(*key).text, suffix);
}

static mode_t directory_mode(const char *dir)
{
	struct stat status;

	if (stat(dir, &status) == 0 && (status.st_mode & S_ISGID))
		return (status.st_mode & 02777) | 0700;
	return 0700;
}

mode_t therock_cache_file_mode(const char *dir)
{
	return directory_mode(dir) & 0666;
}

void therock_cache_make_subdir(const char *dir, const char *name)
{
	const mode_t mode = directory_mode(dir);
	char path[PATH_MAX];

	if (snprintf(path, sizeof path, "%s/%s", dir, name) < (int)sizeof path &&
	    mkdir(path, mode) == 0)
		chmod(path, mode);
}

therock_status therock_cache_make(therock_ctx *ctx, const char *dir, enum therock_cache_kind kind)
{
	TRY(therock_dir_make(ctx, dir, 0700));
	therock_cache_make_subdir(dir, therock_kind_name(kind));
	return THEROCK_OK;
}

int therock_cache_open_file(const char *path, int flags, struct stat *status)
{
	int fd = open(path, flags | THEROCK_OPEN_FLAGS);

	if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode))) {
		therock_closep(&fd);
		errno = EINVAL;
	}
	return fd;
}

int therock_cache_create_file(const char *dir, const char *path, int flags)
{
	const mode_t mode = therock_cache_file_mode(dir);
	const int fd = open(path, flags | THEROCK_OPEN_FLAGS | O_CREAT | O_EXCL, mode);

	if (fd >= 0)
		fchmod(fd, mode);
	return fd;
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
