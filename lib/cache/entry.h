/* SPDX-License-Identifier: MIT */
/*
 * An entry is one file: 8 bytes of magic, THEROCK_RTC_FORMAT in 8, the key, a worker's reply as its
 * body, and the SHA-256 of all that.
 */
#ifndef THEROCK_CACHE_ENTRY_H
#define THEROCK_CACHE_ENTRY_H

#include "cache/record.h"
#include "core/hash.h"

#include <sys/types.h>

/* After the first, in the order of how much each says about a miss. */
enum therock_verdict {
	THEROCK_ENTRY_FRESH,
	THEROCK_ENTRY_ABSENT, /* or it cannot be read */
	THEROCK_ENTRY_OTHER,  /* sound, but of another key or format */
	THEROCK_ENTRY_DAMAGED,
	THEROCK_ENTRY_OLD_HEADER,
	THEROCK_ENTRY_OLD_COMPILER,
};

struct therock_entry {
	enum therock_verdict verdict;
	struct therock_buffer file;
	struct therock_span body; /* in file */
};

#define AUTO_ENTRY AUTO(therock_entry_clear)

void therock_entry_clear(struct therock_entry *entry);

/* Appends the entry for a reply. */
void therock_entry_encode(struct therock_buffer *file, const struct therock_digest *key,
			  struct therock_span body);

/* Judges an entry's bytes, but not its inputs. A NULL key matches any. */
enum therock_verdict therock_entry_decode(struct therock_span file,
					  const struct therock_digest *key,
					  struct therock_span *body);

/* Judges the inputs of a body against the file system. */
enum therock_verdict therock_entry_inputs(struct therock_span body);

/* Reads and decodes an entry, replacing what entry held. Fails only for lack of memory. */
therock_status therock_entry_read(therock_ctx *ctx, const char *path,
				  const struct therock_digest *key, struct therock_entry *entry);

/* The same, and it judges the inputs too. */
therock_status therock_entry_load(therock_ctx *ctx, const char *path,
				  const struct therock_digest *key, struct therock_entry *entry);

/* Writes an entry atomically, with exactly mode whatever the umask. */
therock_status therock_entry_write(therock_ctx *ctx, const char *path,
				   const struct therock_digest *key, struct therock_span body,
				   mode_t mode);

#endif
