/* SPDX-License-Identifier: MIT */
#include "wheel/spool.h"
#include "core/file.h"
#include "core/system.h"
#include "wheel/record.h"

#include <pthread.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
	LEVEL = 5, /* on machine code, two thirds of level 6's time for 1% more bytes */
	MEMORY_LEVEL = 8,
	WINDOW = 1 << MAX_WBITS,
	BLOCK = 1 << 20,
	ROOM = BLOCK + BLOCK / 8,
	MAX_LANES = 8,
	STACK = 256 * 1024,
};

/* Deflates one block. Each knows the bytes before it and ends on a byte, so they join into one. */
struct therock_lane {
	z_stream stream;
	pthread_t thread;
	bool threaded;
	bool last;
	bool done;
	size_t known; /* how much of the input comes before the block */
	size_t size;
	uint8_t input[WINDOW + BLOCK];
	uint8_t output[ROOM];
};

struct job {
	int fd;
	uint64_t at;
	struct therock_hasher hasher;
	struct therock_wheel_entry *entry;
};

therock_status therock_scratch_open(therock_ctx *ctx, struct therock_output *scratch)
{
	const char *const dir = therock_ctx_getenv(ctx, "TMPDIR");
	AUTO_FREE char *path = NULL;

	TRY(therock_sprintf(ctx, &path, "%s/therock-scratch", dir ? dir : "/tmp"));
	return therock_output_open(ctx, scratch, path, 0600, 0);
}

therock_status therock_scratch_text(therock_ctx *ctx, struct therock_output *scratch,
				    struct therock_buffer *text)
{
	TRY(therock_buffer_check(ctx, text));
	TRY(therock_scratch_open(ctx, scratch));
	return therock_output_write(ctx, scratch, text->data, text->size);
}

void therock_spool_clear(struct therock_spool *spool)
{
	for (size_t i = 0; i < spool->lane_count; i++)
		deflateEnd(&spool->lanes[i].stream);
	free(spool->lanes);
	therock_output_discard(&spool->file);
}

static therock_status start(therock_ctx *ctx, struct therock_spool *spool)
{
	const size_t wanted = therock_usable_cores(ctx, MAX_LANES);

	TRY(therock_scratch_open(ctx, &spool->file));
	spool->lanes = calloc(wanted, sizeof *spool->lanes);
	if (!spool->lanes)
		return FAIL_MEMORY(ctx);
	for (; spool->lane_count < wanted; spool->lane_count++)
		if (deflateInit2(&spool->lanes[spool->lane_count].stream, LEVEL, Z_DEFLATED,
				 -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
			return FAIL_MEMORY(ctx);
	return THEROCK_OK;
}

static void *deflate_block(void *data)
{
	struct therock_lane *const lane = data;
	z_stream *const stream = &lane->stream;

	deflateReset(stream);
	deflateSetDictionary(stream, lane->input, (uInt)lane->known);
	stream->next_in = lane->input + lane->known;
	stream->avail_in = (uInt)lane->size;
	stream->next_out = lane->output;
	stream->avail_out = ROOM;
	lane->done = deflate(stream, lane->last ? Z_FINISH : Z_SYNC_FLUSH) ==
			     (lane->last ? Z_STREAM_END : Z_OK) &&
		     stream->avail_out;
	return NULL;
}

static bool start_thread(struct therock_lane *lane)
{
	AUTO(pthread_attr_destroy) pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	return pthread_create(&lane->thread, &attributes, deflate_block, lane) == 0;
}

static therock_status fill(therock_ctx *ctx, struct job *job, struct therock_lane *lane)
{
	const uint64_t left = job->entry->stored.size - job->at;

	lane->known = job->at ? WINDOW : 0;
	lane->last = left <= BLOCK;
	lane->size = lane->last ? (size_t)left : BLOCK;
	TRY(therock_read_at(ctx, job->fd, job->entry->member.name, job->at - lane->known,
			    lane->input, lane->known + lane->size));
	job->at += lane->size;
	return THEROCK_OK;
}

static void run_lanes(struct therock_lane *lanes, size_t count, struct job *job)
{
	uint32_t *const crc = &job->entry->stored.crc;

	for (size_t i = 0; i < count; i++)
		lanes[i].threaded = count > 1 && start_thread(&lanes[i]);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *const block = lanes[i].input + lanes[i].known;

		therock_hasher_add(&job->hasher, block, lanes[i].size);
		*crc = (uint32_t)crc32(*crc, block, (uInt)lanes[i].size);
	}
	for (size_t i = 0; i < count; i++)
		if (lanes[i].threaded)
			pthread_join(lanes[i].thread, NULL);
		else
			deflate_block(&lanes[i]);
}

static therock_status add_round(therock_ctx *ctx, struct therock_spool *spool, struct job *job)
{
	size_t count = 0;

	do
		TRY(fill(ctx, job, &spool->lanes[count]));
	while (!spool->lanes[count++].last && count < spool->lane_count);
	run_lanes(spool->lanes, count, job);
	for (size_t i = 0; i < count; i++) {
		const struct therock_lane *const lane = &spool->lanes[i];
		const size_t size = ROOM - lane->stream.avail_out;

		if (!lane->done)
			return FAIL(ctx, THEROCK_E_IO, "zlib cannot deflate %s",
				    job->entry->member.name);
		TRY(therock_output_write(ctx, &spool->file, lane->output, size));
		spool->size += size;
	}
	return THEROCK_OK;
}

therock_status therock_spool_add(therock_ctx *ctx, struct therock_spool *spool, int fd,
				 struct therock_wheel_entry *entry)
{
	struct therock_wheel_stored *const stored = &entry->stored;
	struct job job = { .fd = fd, .entry = entry };
	const uint64_t first = spool->size;
	struct stat status;

	if (!spool->lanes)
		TRY(start(ctx, spool));
	if (fstat(fd, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", entry->member.name);
	stored->size = (uint64_t)status.st_size;
	stored->crc = 0;
	therock_hasher_start(&job.hasher, NULL);
	do
		TRY(add_round(ctx, spool, &job));
	while (job.at < stored->size);
	stored->deflated = (struct therock_extent){ spool->file.fd, first, spool->size - first };
	return therock_hasher_finish(ctx, &job.hasher, &stored->hash);
}
