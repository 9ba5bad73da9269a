/* SPDX-License-Identifier: MIT */
/* Reading a staged tree. */
#ifndef THEROCK_WHEEL_STAGE_H
#define THEROCK_WHEEL_STAGE_H

#include "wheel/contents.h"

#define THEROCK_STAGE_MAX_DEPTH 64

/*
 * Appends the files below contents->origin, following symbolic links, since a wheel holds none. The
 * project's .dist-info and .data directories get the name and version of id, and the former loses
 * the files that are written anew, other than METADATA. output is left out if it is in the tree.
 */
therock_status therock_stage_read(therock_ctx *ctx, const struct therock_wheel_id *id,
				  const char *output, struct therock_contents *contents);

#endif
