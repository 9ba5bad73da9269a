/* SPDX-License-Identifier: MIT */
/* An open wheel. */
#ifndef THEROCK_WHEEL_ARCHIVE_H
#define THEROCK_WHEEL_ARCHIVE_H

#include "wheel/record.h"
#include "wheel/zipfile.h"

/* The members together may expand to this size, or to that many times the archive's. */
#define THEROCK_WHEEL_MAX_GIB 8
#define THEROCK_WHEEL_MAX_RATIO 100

#define THEROCK_WHEEL_FIX_BUNDLED \
	"start again from the backend's wheel: give auditwheel the options that 'therock wheel excludes' prints, and then run 'therock wheel repair'"

struct therock_wheel {
	char *path;
	int fd;
	struct therock_zipfile file;
	struct therock_contents contents;
	struct therock_wheel_id id; /* from the file name; zeroed if that is no wheel's */
	char *python;
	char *dist_info; /* NULL unless there is exactly one such directory */
	struct therock_buffer record_text;
	struct therock_wheel_record record;
};

DEFINE_AUTO(therock_wheel, therock_wheel_free)

/* A file of the .dist-info directory, such as "RECORD", or NULL. */
struct therock_wheel_entry *therock_wheel_info(const therock_wheel *wheel, const char *name);

/* Whether an entry is RECORD or a signature of it, which have no hash there. */
bool therock_wheel_is_unhashed(const therock_wheel *wheel, const struct therock_wheel_entry *entry);

/* Reads a member to its end and sets its hash. Unless fd is -1, it fills that empty file. */
therock_status therock_wheel_read(therock_ctx *ctx, therock_wheel *wheel,
				  struct therock_wheel_entry *entry, int fd);

/* Reads a member that is text into an empty buffer, without a byte order mark. */
therock_status therock_wheel_read_text(therock_ctx *ctx, therock_wheel *wheel,
				       struct therock_wheel_entry *entry,
				       struct therock_buffer *text);

/* The part of therock_wheel_verify() that concerns RECORD. */
therock_status therock_wheel_verify_record(therock_ctx *ctx, therock_wheel *wheel,
					   const struct therock_reporter *reporter);

#endif
