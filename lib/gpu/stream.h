/* SPDX-License-Identifier: MIT */
/* A part of a file, read forwards and decompressed on the way, in bounded memory. */
#ifndef THEROCK_GPU_STREAM_H
#define THEROCK_GPU_STREAM_H

#include "elf/file.h"

#include <zlib.h>
#include <zstd.h>

enum therock_packing {
	THEROCK_PLAIN,
	THEROCK_ZLIB,
	THEROCK_ZSTD,
};

/* Set the first five fields, zero the rest, and declare it with AUTO_STREAM. */
struct therock_stream {
	const struct therock_elf *file;
	uint64_t at; /* the next byte of the file that has not been used */
	uint64_t end;
	enum therock_packing packing;
	uint64_t size; /* of the content */

	uint64_t position; /* in the content */
	bool finished;
	uint8_t *room;
	const uint8_t *input;
	size_t input_size;
	z_stream zlib;
	ZSTD_DStream *zstd;
};

#define AUTO_STREAM AUTO(therock_stream_clear)

void therock_stream_clear(struct therock_stream *stream);

/* Reads size bytes, or passes over them if to is NULL. THEROCK_E_FORMAT if there are fewer. */
therock_status therock_stream_read(therock_ctx *ctx, struct therock_stream *stream, void *to,
				   uint64_t size);

/* Moves at past the compressed data. */
therock_status therock_stream_finish(therock_ctx *ctx, struct therock_stream *stream);

#endif
