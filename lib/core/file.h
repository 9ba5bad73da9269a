/* SPDX-License-Identifier: MIT */
/* Reading files and directories. Nothing here blocks on a FIFO or a device. */
#ifndef THEROCK_CORE_FILE_H
#define THEROCK_CORE_FILE_H

#include "core/buffer.h"
#include "core/list.h"

#include <sys/stat.h>

/* These follow symbolic links. */
bool therock_is_dir(const char *path);
bool therock_is_file(const char *path);
bool therock_same_file(const char *a, const char *b);

/* Opens a regular file for reading; THEROCK_E_FORMAT for any other kind. */
therock_status therock_file_open(therock_ctx *ctx, const char *path, int *fd, struct stat *status);

/* Appends a regular file to content; THEROCK_E_LIMIT if it has more than limit bytes. */
therock_status therock_file_read(therock_ctx *ctx, const char *path, size_t limit,
				 struct therock_buffer *content);

/* The same for the rest of an open file, which messages call name. */
therock_status therock_fd_read(therock_ctx *ctx, int fd, const char *name, size_t limit,
			       struct therock_buffer *content);

/* Appends the sorted names in dir that match an fnmatch(3) pattern, without "." and "..". */
therock_status therock_dir_names(therock_ctx *ctx, const char *dir, const char *pattern,
				 therock_list *names);

/* Appends whole paths instead; a directory that cannot be read has none. */
therock_status therock_dir_match(therock_ctx *ctx, const char *dir, const char *pattern,
				 therock_list *paths);

/* An unsigned number of width bytes. */
uint64_t therock_number_at(const void *bytes, size_t width, bool big_endian);

/* Reads exactly size bytes of a file; THEROCK_E_FORMAT if it ends first. */
therock_status therock_read_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
			       void *to, size_t size);

/* THEROCK_E_FORMAT, for a file that ends too soon. */
therock_status therock_fail_truncated(therock_ctx *ctx, const char *name);

#endif
