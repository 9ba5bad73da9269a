/* SPDX-License-Identifier: MIT */
/* Keeping the attributes of a file that is replaced. */
#ifndef THEROCK_PATCH_ATTRIBUTES_H
#define THEROCK_PATCH_ATTRIBUTES_H

#include "core/base.h"

#include <sys/stat.h>

/* Copies the owner, the extended attributes and the mode from one open file to another. */
therock_status therock_patch_copy_attributes(therock_ctx *ctx, const char *name, int from,
					     const struct stat *status, int to);

#endif
