/* SPDX-License-Identifier: MIT */
/*
 * Records, of which messages to and from a worker and cache entries are made. Each is a 32-bit tag,
 * a 32-bit size, both little-endian, that many bytes and a NUL.
 */
#ifndef THEROCK_CACHE_RECORD_H
#define THEROCK_CACHE_RECORD_H

#include "core/buffer.h"

/* Raise it when a message or an entry changes its meaning. It is part of every cache key. */
#define THEROCK_RTC_FORMAT 1

#define THEROCK_MAX_SOURCE (64 * MIB)
#define THEROCK_MAX_RECORDS (256 * MIB)
#define THEROCK_MAX_LOG MIB

enum therock_tag {
	/* A request. */
	THEROCK_TAG_SCRATCH = 1, /* the directory that the worker makes for this compile */
	THEROCK_TAG_TARGET = 2,
	THEROCK_TAG_SOURCE = 3,
	THEROCK_TAG_OPTION = 4,
	THEROCK_TAG_HEADER_NAME = 5,
	THEROCK_TAG_HEADER_TEXT = 6,
	THEROCK_TAG_EXPRESSION = 7,
	THEROCK_TAG_LATE_MACROS = 8, /* directives that follow the built-in header */
	THEROCK_TAG_PRECOMPILE = 9,  /* give the precompiled header instead of code */
	/* A reply, which is also the body of a cache entry. */
	THEROCK_TAG_CODE = 16,
	THEROCK_TAG_LOG = 17,
	THEROCK_TAG_LOWERED = 18,     /* one for each expression, in order */
	THEROCK_TAG_INPUT = 19,       /* see input.h */
	THEROCK_TAG_UNCACHEABLE = 20, /* why */
	THEROCK_TAG_FAILURE = 21,     /* why, at the last stage that the worker announced */
	THEROCK_TAG_RESULT = 22,      /* the hiprtcResult of a failure, in decimal */
};

struct therock_span {
	const char *data;
	size_t size;
};

struct therock_record {
	uint32_t tag;
	const char *data; /* a NUL follows it */
	size_t size;
};

static inline struct therock_span therock_span_of(const struct therock_buffer *buffer)
{
	return (struct therock_span){ buffer->data, buffer->size };
}

void therock_record_add(struct therock_buffer *records, enum therock_tag tag, const void *data,
			size_t size);
void therock_record_puts(struct therock_buffer *records, enum therock_tag tag, const char *text);

/* Whether the bytes are nothing but whole records. */
bool therock_records_whole(struct therock_span records);

/* Takes the next record with a tag off the front of *rest. False if there is none. */
bool therock_record_next(struct therock_span *rest, enum therock_tag tag,
			 struct therock_record *record);

/* The text of the first record with a tag, or NULL. */
const char *therock_record_text(struct therock_span records, enum therock_tag tag);

/* Appends the low size bytes of a number, little-endian, and reads them back. */
void therock_little_add(struct therock_buffer *buffer, uint64_t number, size_t size);
uint64_t therock_little_at(const void *bytes, size_t size);

#endif
