/* SPDX-License-Identifier: MIT */
/* The parts of patching that wheels share, and that of keeping a file's attributes. */
#ifndef THEROCK_PATCH_PATCH_H
#define THEROCK_PATCH_PATCH_H

#include "core/list.h"

#include <libtherock/patch.h>

#include <sys/stat.h>

#define THEROCK_DEPTH_UNKNOWN (-1)

/* Where a file stands, for judging its old entries. */
struct therock_standpoint {
	int depth; /* below site-packages */
	/* Whether a tidy directory, relative to the file's, holds the package's own libraries. */
	therock_status (*is_own)(therock_ctx *ctx, const void *data, const char *dir, bool *own);
	const void *data;
};

/* Appends the entries of old that stay in front of those of a profile. */
therock_status therock_patch_keep(therock_ctx *ctx, const struct therock_standpoint *standpoint,
				  const therock_list *old, const therock_list *profile,
				  therock_list *kept);

/* Whether an entry, by its text, leads into one of ROCm's layouts. */
bool therock_patch_is_rocm_entry(const char *entry);

/* Gives the new file to the owner, extended attributes and mode of the file from. */
therock_status therock_patch_copy_attributes(therock_ctx *ctx, const char *name, int from,
					     const struct stat *status, int to);

#endif
