/* SPDX-License-Identifier: MIT */
#include "gpu/stream.h"

#include <zstd_errors.h>

#define PIECE (32 * KIB)

void therock_stream_clear(struct therock_stream *stream)
{
	if (stream->zlib.state)
		inflateEnd(&stream->zlib);
	ZSTD_freeDStream(stream->zstd);
	free(stream->room);
}

static therock_status damaged(therock_ctx *ctx, const struct therock_stream *stream,
			      const char *cause)
{
	return FAIL(ctx, THEROCK_E_FORMAT,
		    "%s has a damaged offload bundle: %s\n  copy or build it again",
		    stream->file->name, cause);
}

static therock_status start(therock_ctx *ctx, struct therock_stream *stream)
{
	stream->room = malloc(2 * PIECE);
	if (stream->packing == THEROCK_ZSTD)
		stream->zstd = ZSTD_createDStream();
	if (stream->room &&
	    (stream->packing == THEROCK_ZSTD ? !!stream->zstd : inflateInit(&stream->zlib) == Z_OK))
		return THEROCK_OK;
	return FAIL_MEMORY(ctx);
}

static therock_status step_zstd(therock_ctx *ctx, struct therock_stream *stream, ZSTD_inBuffer *in,
				ZSTD_outBuffer *out)
{
	const size_t result = ZSTD_decompressStream(stream->zstd, out, in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return FAIL_MEMORY(ctx);
	if (ZSTD_isError(result))
		return damaged(ctx, stream, ZSTD_getErrorName(result));
	stream->finished = result == 0;
	return THEROCK_OK;
}

static therock_status step_zlib(therock_ctx *ctx, struct therock_stream *stream, ZSTD_inBuffer *in,
				ZSTD_outBuffer *out)
{
	z_stream *const zlib = &stream->zlib;

	zlib->next_in = (Bytef *)in->src;
	zlib->avail_in = (uInt)in->size;
	zlib->next_out = out->dst;
	zlib->avail_out = (uInt)out->size;

	const int result = inflate(zlib, Z_NO_FLUSH);
	if (result == Z_MEM_ERROR)
		return FAIL_MEMORY(ctx);
	if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
		return damaged(ctx, stream,
			       zlib->msg ? zlib->msg : "its data is not in zlib's format");
	in->pos = in->size - zlib->avail_in;
	out->pos = out->size - zlib->avail_out;
	stream->finished = result == Z_STREAM_END;
	return THEROCK_OK;
}

/* Makes some progress, giving at most size bytes. */
static therock_status step(therock_ctx *ctx, struct therock_stream *stream, uint8_t *to,
			   uint64_t size, size_t *got)
{
	if (!stream->room)
		TRY(start(ctx, stream));
	if (stream->input_size == 0) {
		const uint64_t left = stream->end - stream->at;

		stream->input = stream->room;
		stream->input_size = left < PIECE ? (size_t)left : PIECE;
		TRY(therock_elf_read(ctx, stream->file, stream->at, stream->room,
				     stream->input_size));
	}

	ZSTD_inBuffer in = { stream->input, stream->input_size, 0 };
	ZSTD_outBuffer out = { to ? to : stream->room + PIECE, size < PIECE ? (size_t)size : PIECE,
			       0 };
	if (!stream->finished)
		TRY((stream->packing == THEROCK_ZSTD ? step_zstd : step_zlib)(ctx, stream, &in,
									      &out));
	if (in.pos == 0 && out.pos == 0)
		return damaged(ctx, stream, "its compressed data ends early");
	stream->input += in.pos;
	stream->input_size -= in.pos;
	stream->at += in.pos;
	*got = out.pos;
	return THEROCK_OK;
}

therock_status therock_stream_read(therock_ctx *ctx, struct therock_stream *stream, void *to,
				   uint64_t size)
{
	if (size > stream->size - stream->position)
		return damaged(ctx, stream, "it is truncated");
	stream->position += size;
	if (stream->packing == THEROCK_PLAIN) {
		stream->at += size;
		return to ? therock_elf_read(ctx, stream->file, stream->at - size, to, (size_t)size)
			  : THEROCK_OK;
	}
	for (uint64_t done = 0; done < size;) {
		size_t got;

		TRY(step(ctx, stream, to ? (uint8_t *)to + done : NULL, size - done, &got));
		done += got;
	}
	return THEROCK_OK;
}

therock_status therock_stream_finish(therock_ctx *ctx, struct therock_stream *stream)
{
	TRY(therock_stream_read(ctx, stream, NULL, stream->size - stream->position));
	while (!stream->finished) {
		size_t got;

		TRY(step(ctx, stream, NULL, 1, &got));
		if (got)
			return damaged(ctx, stream, "it holds more than its header says");
	}
	return THEROCK_OK;
}
