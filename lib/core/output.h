/* SPDX-License-Identifier: MIT */
/* Writing files so that a reader, a full disk or a kill finds the old one or the new, whole. */
#ifndef THEROCK_CORE_OUTPUT_H
#define THEROCK_CORE_OUTPUT_H

#include "core/base.h"

#include <sys/types.h>

/* How the name of a file that is not yet in place starts. */
#define THEROCK_TEMP_PREFIX ".therock-tmp-"

enum therock_output_flags {
	/*
	 * A user named the path: write through a symbolic link, or to a device such as /dev/null.
	 */
	THEROCK_OUTPUT_FOLLOW = 1 << 0,
	/* The file cannot be made again: flush it to the disk before it replaces the old. */
	THEROCK_OUTPUT_SYNC = 1 << 1,
};

struct therock_output {
	int fd; /* open for reading and writing */
	unsigned flags;
	bool device;
	char *path; /* NULL until it is open */
	char *temp; /* NULL while the new file has no name */
};

/* Zero the struct and declare it with this; it discards the new file unless that was committed. */
#define AUTO_OUTPUT AUTO(therock_output_discard)

/* Starts a new file that will become path. The umask applies to mode. */
therock_status therock_output_open(therock_ctx *ctx, struct therock_output *output,
				   const char *path, mode_t mode, unsigned flags);
therock_status therock_output_write(therock_ctx *ctx, struct therock_output *output,
				    const void *data, size_t size);
therock_status therock_output_commit(therock_ctx *ctx, struct therock_output *output);
void therock_output_discard(struct therock_output *output);

/* Open, write and commit. */
therock_status therock_file_write(therock_ctx *ctx, const char *path, const void *data, size_t size,
				  mode_t mode, unsigned flags);

/* Makes a directory and its missing parents. */
therock_status therock_dir_make(therock_ctx *ctx, const char *path, mode_t mode);

/* Removes a file or a whole tree, never following a link. False if something is left. */
bool therock_remove_tree(const char *path);

/* Whether a file of this size can be written; past the process's limit, a write raises SIGXFSZ. */
bool therock_size_allowed(size_t size);

#endif
