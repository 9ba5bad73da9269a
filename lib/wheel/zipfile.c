/* SPDX-License-Identifier: MIT */
#include "wheel/zipfile.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
	WRITE_SIZE = 1 << 20,
	END_RECORD_SEARCH = 128 * 1024,
};

/* A member that libzip reads from us, already deflated. */
struct feed {
	const struct therock_wheel_entry *entry;
	uint64_t at;
	zip_error_t error;
};

static zip_int64_t failed(zip_error_t *error, int code)
{
	zip_error_set(error, code, errno);
	return -1;
}

static zip_int64_t read_extent(const struct therock_extent *extent, uint64_t *at, void *data,
			       uint64_t size, zip_error_t *error)
{
	const uint64_t left = extent->size - *at;
	const ssize_t got = left ? pread(extent->fd, data, size < left ? size : left,
					 (off_t)(extent->start + *at))
				 : 0;

	if (got < 0 || (!got && left && size))
		return failed(error, got < 0 ? ZIP_ER_READ : ZIP_ER_EOF);
	*at += (uint64_t)got;
	return got;
}

static zip_int64_t describe_archive(zip_stat_t *status, uint64_t size)
{
	zip_stat_init(status);
	status->valid = ZIP_STAT_SIZE;
	status->size = size;
	return sizeof *status;
}

static zip_int64_t describe_member(zip_stat_t *status, const struct therock_wheel_entry *entry)
{
	describe_archive(status, entry->stored.size);
	status->valid |= ZIP_STAT_COMP_SIZE | ZIP_STAT_COMP_METHOD | ZIP_STAT_CRC | ZIP_STAT_MTIME;
	status->comp_size = entry->stored.deflated.size;
	status->comp_method = ZIP_CM_DEFLATE;
	status->crc = entry->stored.crc;
	status->mtime = entry->time;
	return sizeof *status;
}

static zip_int64_t flush(struct therock_zipfile *file)
{
	struct therock_buffer *const pending = &file->pending;

	if (pending->failed)
		return failed(&file->error, ZIP_ER_MEMORY);
	for (size_t done = 0; done < pending->size;) {
		const ssize_t wrote =
			write(file->output_fd, pending->data + done, pending->size - done);

		if (wrote < 0)
			return failed(&file->error, ZIP_ER_WRITE);
		done += (size_t)wrote;
	}
	/* The disk can start now, and so leave little for the last fsync() to wait for. */
	if (pending->size >= WRITE_SIZE)
		sync_file_range(file->output_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	pending->size = 0;
	return 0;
}

/* libzip writes 8 KiB at a time. */
static zip_int64_t write_later(struct therock_zipfile *file, const void *data, uint64_t size)
{
	therock_buffer_add(&file->pending, data, (size_t)size);
	if ((file->pending.failed || file->pending.size >= WRITE_SIZE) && flush(file) < 0)
		return -1;
	return (zip_int64_t)size;
}

static zip_int64_t seek_output(struct therock_zipfile *file, const zip_source_args_seek_t *seek)
{
	if (flush(file) < 0)
		return -1;
	if (lseek(file->output_fd, seek->offset, seek->whence) < 0)
		return failed(&file->error, ZIP_ER_SEEK);
	return 0;
}

static zip_int64_t seek_input(struct therock_zipfile *file, void *data, uint64_t size)
{
	const zip_int64_t at = zip_source_seek_compute_offset(file->read_at, file->input.size, data,
							      size, &file->error);

	if (at < 0)
		return -1;
	file->read_at = (uint64_t)at;
	return 0;
}

static zip_int64_t serve_archive(void *state, void *data, zip_uint64_t size,
				 zip_source_cmd_t command)
{
	struct therock_zipfile *const file = state;

	switch (command) {
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_WRITABLE;
	case ZIP_SOURCE_STAT:
		return describe_archive(data, file->input.size);
	case ZIP_SOURCE_ERROR:
		return zip_error_to_data(&file->error, data, size);
	case ZIP_SOURCE_READ:
		file->allowance -= size < file->allowance ? size : file->allowance;
		if (!file->allowance)
			return failed(&file->error, ZIP_ER_INTERNAL);
		return read_extent(&file->input, &file->read_at, data, size, &file->error);
	case ZIP_SOURCE_SEEK:
		return seek_input(file, data, size);
	case ZIP_SOURCE_TELL:
		return (zip_int64_t)file->read_at;
	case ZIP_SOURCE_WRITE:
		return write_later(file, data, size);
	case ZIP_SOURCE_SEEK_WRITE:
		return seek_output(file, data);
	case ZIP_SOURCE_COMMIT_WRITE:
		return flush(file);
	case ZIP_SOURCE_TELL_WRITE:
		return lseek(file->output_fd, 0, SEEK_CUR) + (zip_int64_t)file->pending.size;
	default:
		return 0;
	}
}

static zip_int64_t serve_member(void *state, void *data, zip_uint64_t size,
				zip_source_cmd_t command)
{
	struct feed *const feed = state;

	switch (command) {
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_READABLE;
	case ZIP_SOURCE_STAT:
		return describe_member(data, feed->entry);
	case ZIP_SOURCE_ERROR:
		return zip_error_to_data(&feed->error, data, size);
	case ZIP_SOURCE_OPEN:
	case ZIP_SOURCE_CLOSE:
		feed->at = 0;
		return 0;
	case ZIP_SOURCE_READ:
		return read_extent(&feed->entry->stored.deflated, &feed->at, data, size,
				   &feed->error);
	case ZIP_SOURCE_FREE:
		free(feed);
		return 0;
	default:
		return failed(&feed->error, ZIP_ER_OPNOTSUPP);
	}
}

therock_status therock_zip_fail(therock_ctx *ctx, zip_error_t *error, const char *name,
				const char *member)
{
	const int code = zip_error_code_zip(error);
	const int cause = zip_error_code_system(error);

	/* libzip loses some failed allocations: it then reports no error, or another. */
	if (code == ZIP_ER_MEMORY || errno == ENOMEM ||
	    (code == ZIP_ER_ZLIB && cause == Z_MEM_ERROR))
		return FAIL_MEMORY(ctx);
	if (zip_error_system_type(error) == ZIP_ET_SYS && cause) {
		errno = cause;
		return FAIL_ERRNO(ctx, "cannot %s %s", code == ZIP_ER_WRITE ? "write" : "read",
				  name);
	}
	return FAIL(ctx, THEROCK_E_FORMAT,
		    "%s%s%s is damaged: %s\n  fetch or build the wheel again", name,
		    member ? ": " : "", member ? member : "",
		    code == ZIP_ER_CRC ? "it has a bad checksum (CRC)" : zip_error_strerror(error));
}

static therock_status refuse(therock_ctx *ctx, const struct therock_zipfile *file,
			     zip_error_t *error, const char *name)
{
	char magic[2];

	if (!file->allowance)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s: its list of members is larger than the limit of %zu MiB", name,
			    THEROCK_ZIP_MAX_DIRECTORY / MIB);
	if (zip_error_code_zip(error) == ZIP_ER_MEMORY || errno == ENOMEM)
		return FAIL_MEMORY(ctx);
	if (pread(file->input.fd, magic, sizeof magic, 0) != sizeof magic ||
	    memcmp(magic, "PK", sizeof magic) != 0)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is not a wheel: it is not a zip archive",
			    name);
	if (zip_error_code_zip(error) == ZIP_ER_NOZIP)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is truncated or damaged: it does not end in a list of members\n"
			    "  fetch or build the wheel again",
			    name);
	return therock_zip_fail(ctx, error, name, NULL);
}

therock_status therock_zipfile_open(therock_ctx *ctx, struct therock_zipfile *file,
				    struct therock_extent input, const char *name)
{
	AUTO(zip_error_fini) zip_error_t error;

	/* libzip holds the whole directory in memory before it can be asked how large that is. */
	*file = (struct therock_zipfile){
		.input = input,
		.allowance = THEROCK_ZIP_MAX_DIRECTORY + END_RECORD_SEARCH,
		.output_fd = -1,
	};
	zip_error_init(&error);
	errno = 0;

	zip_source_t *const source = zip_source_function_create(serve_archive, file, &error);
	if (!source)
		return FAIL_MEMORY(ctx);
	file->zip = zip_open_from_source(source, input.size ? 0 : ZIP_TRUNCATE, &error);
	if (!file->zip) {
		zip_source_free(source);
		return refuse(ctx, file, &error, name);
	}
	file->allowance = UINT64_MAX;
	return THEROCK_OK;
}

static therock_status new_feed(therock_ctx *ctx, zip_t *zip,
			       const struct therock_wheel_entry *entry, zip_source_t **source)
{
	struct feed *const feed = calloc(1, sizeof *feed);

	if (!feed)
		return FAIL_MEMORY(ctx);
	feed->entry = entry;
	*source = zip_source_function(zip, serve_member, feed);
	if (*source)
		return THEROCK_OK;
	free(feed);
	return FAIL_MEMORY(ctx);
}

therock_status therock_zipfile_put(therock_ctx *ctx, struct therock_zipfile *file,
				   const struct therock_wheel_entry *entry, bool add)
{
	const char *const name = entry->member.name;
	zip_int64_t index = (zip_int64_t)entry->index;
	zip_source_t *source;

	TRY(new_feed(ctx, file->zip, entry, &source));
	if (add ? (index = zip_file_add(file->zip, name, source, ZIP_FL_ENC_UTF_8)) < 0
		: zip_file_replace(file->zip, entry->index, source, 0) != 0) {
		zip_source_free(source);
		if (zip_error_code_zip(zip_get_error(file->zip)) == ZIP_ER_INVAL)
			return FAIL(ctx, THEROCK_E_UNSUPPORTED,
				    "a wheel cannot hold the name '%s', which is not UTF-8", name);
		return therock_zip_fail(ctx, zip_get_error(file->zip), name, NULL);
	}
	if (add &&
	    zip_file_set_external_attributes(file->zip, (zip_uint64_t)index, 0, ZIP_OPSYS_UNIX,
					     (S_IFREG | entry->member.mode) << 16) != 0)
		return therock_zip_fail(ctx, zip_get_error(file->zip), name, NULL);
	return THEROCK_OK;
}

therock_status therock_zipfile_commit(therock_ctx *ctx, struct therock_zipfile *file,
				      struct therock_output *output)
{
	file->output_fd = output->fd;
	if (zip_close(file->zip) != 0)
		return therock_zip_fail(ctx,
					zip_error_code_zip(&file->error) ? &file->error
									 : zip_get_error(file->zip),
					output->path, NULL);
	file->zip = NULL;
	return therock_output_commit(ctx, output);
}

void therock_zipfile_clear(struct therock_zipfile *file)
{
	if (file->zip)
		zip_discard(TAKE(file->zip));
	zip_error_fini(&file->error);
	therock_buffer_clear(&file->pending);
}
