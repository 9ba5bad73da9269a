/* SPDX-License-Identifier: MIT */
/*
 * What the binaries of a wheel need from outside it, and the platform tag that follows from that.
 */
#ifndef THEROCK_WHEEL_NEEDS_H
#define THEROCK_WHEEL_NEEDS_H

#include "core/map.h"
#include "wheel/contents.h"
#include "wheel/manylinux.h"

/* A library, or a symbol version of one. */
struct therock_need {
	const char *member; /* the first that needs it */
	char *library;
	char *version; /* NULL for the library itself */
	char *key;
};

/* Zero it and declare it with AUTO_NEEDS. It borrows from the contents. */
struct therock_needs {
	struct therock_need *items;
	size_t count;
	struct therock_map own; /* the file names of the wheel's binaries */
	struct therock_map known;
};

#define AUTO_NEEDS AUTO(therock_needs_clear)

/* Opens the file that has the bytes of one of the contents' entries. */
typedef therock_status (*therock_entry_open_fn)(therock_ctx *ctx, const void *data, size_t index,
						int *fd);

/* Reads each binary of contents. One that is damaged needs nothing. */
therock_status therock_needs_read(therock_ctx *ctx, const struct therock_contents *contents,
				  therock_entry_open_fn open_entry, const void *data,
				  struct therock_needs *needs);
void therock_needs_clear(struct therock_needs *needs);

/* Sets *need to one of the system's libraries or versions that a tag does not allow, or NULL. */
therock_status therock_needs_against(therock_ctx *ctx, const struct therock_needs *needs,
				     const struct therock_manylinux *tag,
				     const struct therock_need **need);

/* Sets *name to the first tag, from tag on, that allows them all; or else to linux_CPU. */
therock_status therock_needs_true_tag(therock_ctx *ctx, const struct therock_needs *needs,
				      struct therock_manylinux tag, char **name);

#endif
