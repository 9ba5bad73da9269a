/* SPDX-License-Identifier: MIT */
/* libzip on our own descriptors: it reads one file and, on commit, writes another. */
#ifndef THEROCK_WHEEL_ZIPFILE_H
#define THEROCK_WHEEL_ZIPFILE_H

#include "core/output.h"
#include "wheel/contents.h"

#include <zip.h>

#define THEROCK_ZIP_MAX_DIRECTORY (16 * MIB)

/* It must not move once it is open. */
struct therock_zipfile {
	zip_t *zip;
	struct therock_extent input; /* borrowed */
	uint64_t read_at;
	uint64_t allowance; /* how much more may be read */
	int output_fd;
	struct therock_buffer pending; /* not yet written there */
	zip_error_t error;
};

/* Opens input, which messages call name. With a size of 0 it starts a new archive. */
therock_status therock_zipfile_open(therock_ctx *ctx, struct therock_zipfile *file,
				    struct therock_extent input, const char *name);

/*
 * Puts an entry's stored bytes in place of its index or, with add, into a new member. The entry
 * must last until the commit.
 */
therock_status therock_zipfile_put(therock_ctx *ctx, struct therock_zipfile *file,
				   const struct therock_wheel_entry *entry, bool add);

/* Writes the changed archive to output, and commits that. */
therock_status therock_zipfile_commit(therock_ctx *ctx, struct therock_zipfile *file,
				      struct therock_output *output);

void therock_zipfile_clear(struct therock_zipfile *file);

/* Fails with "NAME: MEMBER: cause"; member may be NULL. */
therock_status therock_zip_fail(therock_ctx *ctx, zip_error_t *error, const char *name,
				const char *member);

#endif
