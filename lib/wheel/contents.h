/* SPDX-License-Identifier: MIT */
/* The files of a wheel, whether they come from an archive or from a staged tree. */
#ifndef THEROCK_WHEEL_CONTENTS_H
#define THEROCK_WHEEL_CONTENTS_H

#include "core/buffer.h"
#include "core/copy.h"
#include "wheel/name.h"

#include <time.h>

#define THEROCK_WHEEL_MAX_MEMBERS 100000
#define THEROCK_WHEEL_MAX_NAME 1024
#define THEROCK_WHEEL_MAX_TEXT (32 * MIB) /* RECORD, WHEEL or METADATA */

/* How many of a file's first bytes tell its kind. */
#define THEROCK_WHEEL_HEAD 64

/* New bytes for a member, as they will be written. */
struct therock_wheel_stored {
	char *hash; /* NULL if there are none */
	uint64_t size;
	uint32_t crc;
	struct therock_extent deflated;
};

struct therock_wheel_entry {
	struct therock_wheel_member member;
	const char *cpu; /* of a binary, as platform tags spell it; NULL if they have no word */
	time_t time;
	char *source;   /* the staged file that it comes from */
	uint64_t index; /* or its place in an archive */
	char *hash;     /* of that member, as "sha256=...", once it has been read */
	struct therock_wheel_stored stored;
};

struct therock_contents {
	const char *origin; /* the wheel or the tree, for messages */
	struct therock_wheel_entry *entries;
	size_t count;
};

void therock_contents_clear(struct therock_contents *contents);

/* Refuses a name that leaves the tree, is too long, or is one member too many. */
therock_status therock_contents_check_name(therock_ctx *ctx,
					   const struct therock_contents *contents,
					   const char *name);

/* Checks name and appends an entry for it, which lasts until contents changes. */
therock_status therock_contents_add(therock_ctx *ctx, struct therock_contents *contents,
				    const char *name, struct therock_wheel_entry **entry);

/* Sorts by scheme and path, and refuses two entries that cannot both be installed. */
therock_status therock_contents_sort(therock_ctx *ctx, struct therock_contents *contents);

/* The entry of sorted contents that is installed at path, or NULL. */
struct therock_wheel_entry *therock_contents_find(const struct therock_contents *contents,
						  enum therock_wheel_scheme scheme,
						  const char *path);

/* Sets an entry's kind and CPU from its first bytes. */
void therock_wheel_entry_classify(struct therock_wheel_entry *entry, const unsigned char *head,
				  size_t size);

/* Where problems go. */
struct therock_reporter {
	therock_wheel_problem_fn report;
	void *data;
};

therock_status therock_complain(therock_ctx *ctx, const struct therock_reporter *reporter,
				enum therock_wheel_fault fault, const char *member, const char *fix,
				const char *format, ...) PRINTF(6, 7);

/* Reports the binaries that the tags of id rule out. */
therock_status therock_contents_check_tags(therock_ctx *ctx,
					   const struct therock_contents *contents,
					   const struct therock_wheel_id *id,
					   const struct therock_reporter *reporter);

#endif
