/* SPDX-License-Identifier: MIT */
/* Writing at an offset and copying between files, in bounded memory. name is the file written. */
#ifndef THEROCK_CORE_COPY_H
#define THEROCK_CORE_COPY_H

#include "core/base.h"

/* A run of bytes in an open file. */
struct therock_extent {
	int fd;
	uint64_t start;
	uint64_t size;
};

therock_status therock_write_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
				const void *data, size_t size);

/* Copies from to offset, which is at or past the end of fd. Holes stay holes. */
therock_status therock_append_at(therock_ctx *ctx, int fd, const char *name, uint64_t offset,
				 struct therock_extent from);

#endif
