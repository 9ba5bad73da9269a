/* SPDX-License-Identifier: MIT */
/* What a manylinux tag lets a wheel take from the system, by the data file "manylinux". */
#ifndef THEROCK_WHEEL_MANYLINUX_H
#define THEROCK_WHEEL_MANYLINUX_H

#include "core/table.h"

/* One tag, such as manylinux_2_28_x86_64. It borrows the table from the context. */
struct therock_manylinux {
	const struct therock_table *table;
	unsigned glibc; /* the minor of its version; 0 if this is no manylinux tag */
	char cpu[32];
};

/* Of platform tags that dots join, the manylinux tag that allows least. platform may be NULL. */
therock_status therock_manylinux_of(therock_ctx *ctx, const char *platform,
				    struct therock_manylinux *tag);

/* Moves to the next tag that the table has, or that follows its last. False if there is none. */
bool therock_manylinux_next(struct therock_manylinux *tag);

/* Sets *name to the tag as PEP 600 spells it. */
therock_status therock_manylinux_name(therock_ctx *ctx, const struct therock_manylinux *tag,
				      char **name);

bool therock_manylinux_has_library(const struct therock_manylinux *tag, const char *library);
bool therock_manylinux_has_version(const struct therock_manylinux *tag, const char *version);

/* Whether any tag allows a library. */
therock_status therock_is_system_library(therock_ctx *ctx, const char *library, bool *is_system);

#endif
