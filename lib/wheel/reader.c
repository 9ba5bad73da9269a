/* SPDX-License-Identifier: MIT */
#include "wheel/reader.h"
#include "core/file.h"

#include <zlib.h>
#include <zstd_errors.h>

enum {
	METHOD_ZSTD = 93, /* which older <zip.h> files lack */
	PACKED_SIZE = 64 * 1024,
	/* An LZMA member starts with a version, the size of its properties, and those. */
	LZMA_PROPERTIES_AT = 4,
	LZMA_PROPERTIES_SIZE = 5,
};

static therock_status damaged(therock_ctx *ctx, const struct therock_reader *reader, int code)
{
	AUTO(zip_error_fini) zip_error_t error;

	errno = 0;
	zip_error_init_with_code(&error, code);
	return therock_zip_fail(ctx, &error, reader->archive, reader->member);
}

static therock_status past_limit(therock_ctx *ctx, const struct therock_reader *reader)
{
	return FAIL(ctx, THEROCK_E_LIMIT,
		    "%s: %s is compressed with a dictionary larger than the limit of %zu MiB",
		    reader->archive, reader->member, THEROCK_READER_MAX_WINDOW / MIB);
}

static therock_status read_file(therock_ctx *ctx, const struct therock_reader *reader, void *data,
				size_t size, size_t *got)
{
	const zip_int64_t count = zip_fread(reader->file, data, size);

	*got = count < 0 ? 0 : (size_t)count;
	if (count < 0)
		return therock_zip_fail(ctx, zip_file_get_error(reader->file), reader->archive,
					reader->member);
	return THEROCK_OK;
}

static therock_status start_lzma(therock_ctx *ctx, struct therock_reader *reader)
{
	lzma_filter filters[] = { { LZMA_FILTER_LZMA1, NULL }, { LZMA_VLI_UNKNOWN, NULL } };
	uint8_t head[LZMA_PROPERTIES_AT + LZMA_PROPERTIES_SIZE];
	size_t got;

	TRY(read_file(ctx, reader, head, sizeof head, &got));
	if (got < sizeof head || therock_number_at(head + 2, 2, false) != LZMA_PROPERTIES_SIZE)
		return damaged(ctx, reader, ZIP_ER_COMPRESSED_DATA);

	lzma_ret result = lzma_properties_decode(filters, NULL, head + LZMA_PROPERTIES_AT,
						 LZMA_PROPERTIES_SIZE);
	AUTO_FREE lzma_options_lzma *options = filters->options;
	if (result == LZMA_OK) {
		if (options->dict_size > reader->status.size)
			options->dict_size = (uint32_t)reader->status.size;
		if (options->dict_size > THEROCK_READER_MAX_WINDOW)
			return past_limit(ctx, reader);
		result = lzma_raw_decoder(&reader->lzma, filters);
	}
	if (result == LZMA_MEM_ERROR)
		return FAIL_MEMORY(ctx);
	return result == LZMA_OK ? THEROCK_OK : damaged(ctx, reader, ZIP_ER_COMPRESSED_DATA);
}

therock_status therock_reader_open(therock_ctx *ctx, struct therock_reader *reader, zip_t *zip,
				   const char *archive, const struct therock_wheel_entry *entry)
{
	reader->archive = archive;
	reader->member = entry->member.name;
	if (zip_stat_index(zip, entry->index, ZIP_FL_UNCHANGED, &reader->status) != 0)
		return therock_zip_fail(ctx, zip_get_error(zip), archive, reader->member);

	const unsigned method = reader->status.comp_method;
	const bool ours = method == ZIP_CM_LZMA || method == METHOD_ZSTD;
	if (!ours && method != ZIP_CM_STORE && method != ZIP_CM_DEFLATE && method != ZIP_CM_BZIP2)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s: %s is compressed with zip method %u, so pip cannot install it\n"
			    "  pack the wheel again, with deflate",
			    archive, reader->member, method);
	reader->file = zip_fopen_index(zip, entry->index, ours ? ZIP_FL_COMPRESSED : 0);
	if (!reader->file)
		return therock_zip_fail(ctx, zip_get_error(zip), archive, reader->member);
	if (!ours)
		return THEROCK_OK;
	reader->packed = malloc(PACKED_SIZE);
	if (!reader->packed)
		return FAIL_MEMORY(ctx);
	if (method == ZIP_CM_LZMA)
		return reader->status.size ? start_lzma(ctx, reader) : THEROCK_OK;
	reader->zstd = ZSTD_createDStream();
	return reader->zstd ? THEROCK_OK : FAIL_MEMORY(ctx);
}

static therock_status step_lzma(therock_ctx *ctx, struct therock_reader *reader, ZSTD_inBuffer *in,
				ZSTD_outBuffer *out)
{
	lzma_stream *const stream = &reader->lzma;

	stream->next_in = (const uint8_t *)in->src + in->pos;
	stream->avail_in = in->size - in->pos;
	stream->next_out = (uint8_t *)out->dst + out->pos;
	stream->avail_out = out->size - out->pos;

	const lzma_ret result = lzma_code(stream, LZMA_RUN);
	in->pos = in->size - stream->avail_in;
	out->pos = out->size - stream->avail_out;
	/* A stream need have no end marker, so what follows the last byte is not judged. */
	if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR ||
	    out->pos == out->size)
		return THEROCK_OK;
	return damaged(ctx, reader, ZIP_ER_COMPRESSED_DATA);
}

static therock_status step_zstd(therock_ctx *ctx, const struct therock_reader *reader,
				ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	const ZSTD_ErrorCode code = ZSTD_getErrorCode(ZSTD_decompressStream(reader->zstd, out, in));

	if (code == ZSTD_error_memory_allocation)
		return FAIL_MEMORY(ctx);
	if (code == ZSTD_error_frameParameter_windowTooLarge)
		return past_limit(ctx, reader);
	return code == ZSTD_error_no_error ? THEROCK_OK
					   : damaged(ctx, reader, ZIP_ER_COMPRESSED_DATA);
}

static therock_status decode(therock_ctx *ctx, struct therock_reader *reader, ZSTD_outBuffer *out)
{
	while (out->pos < out->size) {
		if (reader->packed_at == reader->packed_size) {
			reader->packed_at = 0;
			TRY(read_file(ctx, reader, reader->packed, PACKED_SIZE,
				      &reader->packed_size));
		}

		ZSTD_inBuffer in = { reader->packed, reader->packed_size, reader->packed_at };
		const size_t before = out->pos;
		TRY(reader->zstd ? step_zstd(ctx, reader, &in, out)
				 : step_lzma(ctx, reader, &in, out));
		if (in.pos == reader->packed_at && out->pos == before)
			return damaged(ctx, reader, ZIP_ER_COMPRESSED_DATA);
		reader->packed_at = in.pos;
	}
	return THEROCK_OK;
}

therock_status therock_reader_read(therock_ctx *ctx, struct therock_reader *reader, void *data,
				   size_t size, size_t *got)
{
	const uint64_t left = reader->status.size - reader->done;
	ZSTD_outBuffer out = { data, size < left ? size : (size_t)left, 0 };

	if (!reader->packed)
		return read_file(ctx, reader, data, size, got);
	*got = out.size;
	if (!left)
		return reader->crc == reader->status.crc ? THEROCK_OK
							 : damaged(ctx, reader, ZIP_ER_CRC);
	TRY(decode(ctx, reader, &out));
	reader->crc = (uint32_t)crc32(reader->crc, data, (unsigned)out.size);
	reader->done += out.size;
	return THEROCK_OK;
}

void therock_reader_clear(struct therock_reader *reader)
{
	if (reader->file)
		zip_fclose(reader->file);
	lzma_end(&reader->lzma);
	ZSTD_freeDStream(reader->zstd);
	free(reader->packed);
}
