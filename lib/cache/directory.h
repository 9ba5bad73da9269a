/* SPDX-License-Identifier: MIT */
/* The cache directory's layout and limit, for the files of lib/cache. docs/cache.md lists it. */
#ifndef THEROCK_CACHE_DIRECTORY_H
#define THEROCK_CACHE_DIRECTORY_H

#include "cache/cache.h"
#include "cache/counters.h"
#include "cache/remote.h"

#include <fcntl.h>

#define THEROCK_ENTRY_SUFFIX ".entry"
#define THEROCK_LEASE_SUFFIX ".lease"
#define THEROCK_MAX_VARIANTS 8

/* A lease that is not renewed for this long has a holder that is frozen or dead. */
#define THEROCK_LEASE_MS 5000
/* How many holders of one lease a process waits for in turn. */
#define THEROCK_MAX_HOLDERS 3

/* For a file that others may have replaced with a link, a FIFO or a device. */
#define THEROCK_OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

struct therock_cache {
	char *dir; /* NULL if there is none */
	therock_list layers;
	struct therock_remote *remote; /* NULL if there is none */
	uint64_t limit;
	char *limit_problem; /* why the limit could not be read */
	pid_t owner;         /* the process that made the counts */
	uint64_t counts[THEROCK_CACHE_FIGURES];
};

/* The subdirectory that holds a kind. */
const char *therock_kind_name(enum therock_cache_kind kind);

therock_status therock_cache_path(therock_ctx *ctx, const char *dir, enum therock_cache_kind kind,
				  const struct therock_digest *key, const char *suffix,
				  char **path);

/* Files are private, unless the directory is set-group-ID: then they are as open as it is. */
mode_t therock_cache_file_mode(const char *dir);

/* Makes a subdirectory if dir exists. */
void therock_cache_make_subdir(const char *dir, const char *name);

/* Makes dir, and the subdirectory for a kind. */
therock_status therock_cache_make(therock_ctx *ctx, const char *dir, enum therock_cache_kind kind);

/* Opens a regular file, or gives -1. */
int therock_cache_open_file(const char *path, int flags, struct stat *status);

/* Makes a file that must not exist, in the cache dir, and opens it. */
int therock_cache_create_file(const char *dir, const char *path, int flags);

/* What a file of this size takes of the cache's limit. */
uint64_t therock_cache_charge(uint64_t size);

/* Reads a size such as 500M, or with NULL the cache's own limit. THEROCK_E_INVALID if malformed. */
therock_status therock_cache_limit(therock_ctx *ctx, const char *text, uint64_t *bytes);

/* Removes the entries used least recently, down to bytes. It also fails for the file system. */
therock_status therock_cache_shrink(therock_ctx *ctx, const char *dir, uint64_t bytes,
				    size_t *removed);

#endif
