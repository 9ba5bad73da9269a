/* SPDX-License-Identifier: MIT */
/* A wheel's contents as a directory, which appears whole or not at all. */
#ifndef THEROCK_WHEEL_EDITABLE_H
#define THEROCK_WHEEL_EDITABLE_H

#include "wheel/contents.h"

/* Zero it and declare it with AUTO(therock_editable_clear). */
struct therock_editable {
	const char *path; /* borrowed */
	char *temp;       /* holds the new directory, and after the commit the old */
	char *fresh;
};

/* Starts the directory path. It refuses to replace anything but an earlier one, or the tree. */
therock_status therock_editable_open(therock_ctx *ctx, struct therock_editable *editable,
				     const char *path, const char *tree);

/* Makes all of the file fd the entry's stored bytes. */
therock_status therock_editable_add(therock_ctx *ctx, const struct therock_editable *editable,
				    int fd, struct therock_wheel_entry *entry);

therock_status therock_editable_commit(therock_ctx *ctx, const struct therock_editable *editable);
void therock_editable_clear(struct therock_editable *editable);

#endif
