/* SPDX-License-Identifier: MIT */
/*
 * A scratch file of new members, deflated and hashed, from which libzip copies them. libzip itself
 * would use one core, and its slowest level for any member that it replaces.
 */
#ifndef THEROCK_WHEEL_SPOOL_H
#define THEROCK_WHEEL_SPOOL_H

#include "core/output.h"
#include "wheel/contents.h"

/* Zero it and declare it with AUTO_SPOOL. */
struct therock_spool {
	struct therock_output file;
	uint64_t size;
	struct therock_lane *lanes;
	size_t lane_count;
};

#define AUTO_SPOOL AUTO(therock_spool_clear)

/* Opens a file in TMPDIR that has no name, and is never committed. */
therock_status therock_scratch_open(therock_ctx *ctx, struct therock_output *scratch);

/* The same, holding text. */
therock_status therock_scratch_text(therock_ctx *ctx, struct therock_output *scratch,
				    struct therock_buffer *text);

/* Makes all of the file fd the entry's stored bytes. They do not depend on the number of cores. */
therock_status therock_spool_add(therock_ctx *ctx, struct therock_spool *spool, int fd,
				 struct therock_wheel_entry *entry);

void therock_spool_clear(struct therock_spool *spool);

#endif
