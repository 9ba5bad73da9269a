/* SPDX-License-Identifier: MIT */
/* RECORD: a CSV file with the name, hash and size of each member. */
#ifndef THEROCK_WHEEL_RECORD_H
#define THEROCK_WHEEL_RECORD_H

#include "wheel/contents.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

struct therock_wheel_record_row {
	const char *name;
	const char *hash;
	const char *size;
};

struct therock_wheel_record {
	struct therock_wheel_record_row *rows; /* sorted by name */
	size_t count;
	unsigned bad_line; /* the first that is not three fields, or 0 */
};

/* Splits text in place, into a zeroed record whose rows the caller frees. */
therock_status therock_wheel_record_parse(therock_ctx *ctx, char *text,
					  struct therock_wheel_record *record);

const struct therock_wheel_record_row *
therock_wheel_record_find(const struct therock_wheel_record *record, const char *name);

/* Appends a row. hash is NULL for RECORD's own. */
void therock_wheel_record_add(struct therock_buffer *text, const char *name, const char *hash,
			      uint64_t size);

struct therock_hasher {
	const struct nettle_hash *method;
	union {
		struct sha256_ctx narrow;
		struct sha512_ctx wide;
	} state;
};

/* The method of a hash such as "sha256=...", or NULL if it is none that a wheel may use. */
const struct nettle_hash *therock_hash_method(const char *hash);

/* A NULL method is SHA-256. */
void therock_hasher_start(struct therock_hasher *hasher, const struct nettle_hash *method);
void therock_hasher_add(struct therock_hasher *hasher, const void *data, size_t size);

/* Sets *hash to the text that RECORD holds. */
therock_status therock_hasher_finish(therock_ctx *ctx, struct therock_hasher *hasher, char **hash);

#endif
