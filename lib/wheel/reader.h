/* SPDX-License-Identifier: MIT */
/*
 * Reading a member in any compression that Python's zipfile reads, and so pip installs. libzip is
 * often built without LZMA and Zstandard, so those two are decoded here.
 */
#ifndef THEROCK_WHEEL_READER_H
#define THEROCK_WHEEL_READER_H

#include "wheel/zipfile.h"

#include <lzma.h>
#include <zstd.h>

#define THEROCK_READER_MAX_WINDOW (128 * MIB)

/* Zero it and declare it with AUTO_READER. */
struct therock_reader {
	const char *archive; /* borrowed, for messages */
	const char *member;
	zip_file_t *file;
	zip_stat_t status;
	/* For the methods that are decoded here: */
	lzma_stream lzma;
	ZSTD_DStream *zstd;
	unsigned char *packed;
	size_t packed_at;
	size_t packed_size;
	uint64_t done;
	uint32_t crc;
};

#define AUTO_READER AUTO(therock_reader_clear)

therock_status therock_reader_open(therock_ctx *ctx, struct therock_reader *reader, zip_t *zip,
				   const char *archive, const struct therock_wheel_entry *entry);

/* Fills data unless the member ends first. The checksum is tested when *got becomes 0. */
therock_status therock_reader_read(therock_ctx *ctx, struct therock_reader *reader, void *data,
				   size_t size, size_t *got);

void therock_reader_clear(struct therock_reader *reader);

#endif
