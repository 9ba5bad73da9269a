/* SPDX-License-Identifier: MIT */
#include "wheel/archive.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "wheel/reader.h"

#include <fcntl.h>
#include <inttypes.h>

#define CHUNK (256 * KIB)

/* Where a member's bytes go. */
struct sink {
	int fd;
	struct therock_buffer *text;
};

void therock_wheel_free(therock_wheel *wheel)
{
	if (!wheel)
		return;
	therock_zipfile_clear(&wheel->file);
	therock_closep(&wheel->fd);
	therock_contents_clear(&wheel->contents);
	therock_wheel_id_clear(&wheel->id);
	therock_buffer_clear(&wheel->record_text);
	free(wheel->record.rows);
	free(wheel->dist_info);
	free(wheel->python);
	free(wheel->path);
	free(wheel);
}

static therock_status damaged(therock_ctx *ctx, const therock_wheel *wheel)
{
	return therock_zip_fail(ctx, zip_get_error(wheel->file.zip), wheel->path, NULL);
}

static therock_status write_chunk(therock_ctx *ctx, const struct sink *sink, const char *data,
				  size_t size, uint64_t at)
{
	if (sink->text)
		therock_buffer_add(sink->text, data, size);
	if (sink->fd < 0 || (!data[0] && memcmp(data, data + 1, size - 1) == 0))
		return THEROCK_OK;
	return therock_write_at(ctx, sink->fd, "a member of the wheel to the disk", at, data, size);
}

static therock_status stream(therock_ctx *ctx, therock_wheel *wheel,
			     struct therock_wheel_entry *entry, const struct sink *sink)
{
	const struct therock_wheel_record_row *const row =
		therock_wheel_record_find(&wheel->record, entry->member.name);
	AUTO_READER struct therock_reader reader = { 0 };
	AUTO_FREE char *chunk = malloc(CHUNK);
	struct therock_hasher hasher;
	uint64_t total = 0;

	if (!chunk)
		return FAIL_MEMORY(ctx);
	TRY(therock_reader_open(ctx, &reader, wheel->file.zip, wheel->path, entry));
	therock_hasher_start(&hasher, row ? therock_hash_method(row->hash) : NULL);
	/* The limit on expansion rests on the stated sizes, so a member is held to its own. */
	for (size_t got; total <= entry->member.size; total += got) {
		TRY(therock_reader_read(ctx, &reader, chunk, CHUNK, &got));
		if (!got)
			break;
		therock_hasher_add(&hasher, chunk, got);
		TRY(write_chunk(ctx, sink, chunk, got, total));
	}
	if (total != entry->member.size)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s: %s is damaged: it is %s than its stated %" PRIu64 " bytes",
			    wheel->path, entry->member.name,
			    total > entry->member.size ? "longer" : "shorter", entry->member.size);
	return therock_hasher_finish(ctx, &hasher, &entry->hash);
}

therock_status therock_wheel_read(therock_ctx *ctx, therock_wheel *wheel,
				  struct therock_wheel_entry *entry, int fd)
{
	TRY(stream(ctx, wheel, entry, &(struct sink){ .fd = fd }));
	if (fd >= 0 && ftruncate(fd, (off_t)entry->member.size) != 0)
		return FAIL_ERRNO(ctx, "cannot write %s to the disk", entry->member.name);
	return THEROCK_OK;
}

therock_status therock_wheel_read_text(therock_ctx *ctx, therock_wheel *wheel,
				       struct therock_wheel_entry *entry,
				       struct therock_buffer *text)
{
	AUTO_FREE char *name = NULL;

	TRY(therock_sprintf(ctx, &name, "%s: %s", wheel->path, entry->member.name));
	if (entry->member.size > THEROCK_WHEEL_MAX_TEXT)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s is larger than the limit of %zu MiB", name,
			    THEROCK_WHEEL_MAX_TEXT / MIB);
	TRY(stream(ctx, wheel, entry, &(struct sink){ -1, text }));
	TRY(therock_buffer_check(ctx, text));

	const char *start = text->data;
	TRY(therock_text_check(ctx, name, &start, &text->size));
	memmove(text->data, start, text->size + 1);
	return THEROCK_OK;
}

therock_status therock_wheel_extract(therock_ctx *ctx, therock_wheel *wheel, size_t index,
				     const char *path)
{
	struct therock_wheel_entry *const entry = &wheel->contents.entries[index];
	AUTO_OUTPUT struct therock_output output = { 0 };
	AUTO_FREE char *dir = NULL;

	TRY(therock_path_dir(ctx, path, &dir));
	TRY(therock_dir_make(ctx, dir, 0777));
	TRY(therock_output_open(ctx, &output, path, entry->member.mode, 0));
	TRY(therock_wheel_read(ctx, wheel, entry, output.fd));
	return therock_output_commit(ctx, &output);
}

static therock_status list_member(therock_ctx *ctx, therock_wheel *wheel, const zip_stat_t *status)
{
	struct therock_wheel_entry *entry;
	zip_uint32_t attributes;

	if (therock_ends_with(status->name, "/"))
		return therock_contents_check_name(ctx, &wheel->contents, status->name);
	if (status->encryption_method != ZIP_EM_NONE)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s: %s is encrypted, so pip cannot install it",
			    wheel->path, status->name);
	if (zip_file_get_external_attributes(wheel->file.zip, status->index, 0, NULL,
					     &attributes) != 0)
		return damaged(ctx, wheel);
	TRY(therock_contents_add(ctx, &wheel->contents, status->name, &entry));
	entry->index = status->index;
	entry->time = status->mtime;
	entry->member.size = status->size;
	if (S_ISREG(attributes >> 16) && (attributes >> 16 & 0111))
		entry->member.mode = 0755;
	return THEROCK_OK;
}

static therock_status list_members(therock_ctx *ctx, therock_wheel *wheel)
{
	const zip_int64_t count = zip_get_num_entries(wheel->file.zip, 0);
	const uint64_t least = (uint64_t)THEROCK_WHEEL_MAX_GIB << 30;
	uint64_t packed_room = wheel->file.input.size;
	uint64_t room = packed_room * THEROCK_WHEEL_MAX_RATIO;

	room = room > least ? room : least;
	for (zip_int64_t i = 0; i < count; i++) {
		zip_stat_t status;

		/* Strict, as Python is: a name that is not marked as UTF-8 is in CP437. */
		if (zip_stat_index(wheel->file.zip, (zip_uint64_t)i, ZIP_FL_ENC_STRICT, &status))
			return damaged(ctx, wheel);
		if (status.size > room)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "%s expands past the limit of %d GiB or %d times its size, "
				    "whichever is more",
				    wheel->path, THEROCK_WHEEL_MAX_GIB, THEROCK_WHEEL_MAX_RATIO);
		if (status.comp_size > packed_room)
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "%s is truncated, or its members overlap: they need more bytes "
				    "than it has",
				    wheel->path);
		room -= status.size;
		packed_room -= status.comp_size;
		TRY(list_member(ctx, wheel, &status));
	}
	return therock_contents_sort(ctx, &wheel->contents);
}

static therock_status classify(therock_ctx *ctx, const therock_wheel *wheel,
			       struct therock_wheel_entry *entry)
{
	AUTO_READER struct therock_reader reader = { 0 };
	unsigned char head[THEROCK_WHEEL_HEAD];
	size_t got;

	TRY(therock_reader_open(ctx, &reader, wheel->file.zip, wheel->path, entry));
	TRY(therock_reader_read(ctx, &reader, head, sizeof head, &got));
	therock_wheel_entry_classify(entry, head, got);
	return THEROCK_OK;
}

static therock_status find_dist_info(therock_ctx *ctx, therock_wheel *wheel)
{
	for (size_t i = 0; i < wheel->contents.count; i++) {
		const char *const name = wheel->contents.entries[i].member.name;
		const char *const mark = strstr(name, ".dist-info/");

		if (!mark || mark > strchr(name, '/'))
			continue;
		if (!wheel->dist_info) {
			TRY(therock_sprintf(ctx, &wheel->dist_info, "%.*s", (int)strcspn(name, "/"),
					    name));
		} else if (!therock_path_below(name, wheel->dist_info)) {
			free(TAKE(wheel->dist_info));
			break;
		}
	}
	return THEROCK_OK;
}

static bool is_info(const therock_wheel *wheel, const struct therock_wheel_entry *entry,
		    const char *name)
{
	const char *const rest =
		wheel->dist_info ? therock_path_below(entry->member.name, wheel->dist_info) : NULL;

	return rest && *rest && strcmp(rest + 1, name) == 0;
}

struct therock_wheel_entry *therock_wheel_info(const therock_wheel *wheel, const char *name)
{
	for (size_t i = 0; i < wheel->contents.count; i++)
		if (is_info(wheel, &wheel->contents.entries[i], name))
			return &wheel->contents.entries[i];
	return NULL;
}

bool therock_wheel_is_unhashed(const therock_wheel *wheel, const struct therock_wheel_entry *entry)
{
	return is_info(wheel, entry, "RECORD") || is_info(wheel, entry, "RECORD.jws") ||
	       is_info(wheel, entry, "RECORD.p7s");
}

static therock_status load(therock_ctx *ctx, therock_wheel *wheel)
{
	struct stat status;

	TRY(therock_file_open(ctx, wheel->path, &wheel->fd, &status));
	if (!status.st_size)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is truncated: it is empty", wheel->path);
	TRY(therock_zipfile_open(ctx, &wheel->file,
				 (struct therock_extent){ wheel->fd, 0, (uint64_t)status.st_size },
				 wheel->path));
	TRY(list_members(ctx, wheel));
	for (size_t i = 0; i < wheel->contents.count; i++)
		TRY(classify(ctx, wheel, &wheel->contents.entries[i]));
	TRY(therock_wheel_id_parse(ctx, therock_path_base(wheel->path), &wheel->id));
	TRY(therock_wheel_id_python(ctx, &wheel->id, &wheel->python));
	TRY(find_dist_info(ctx, wheel));

	struct therock_wheel_entry *const record = therock_wheel_info(wheel, "RECORD");
	if (!record)
		return THEROCK_OK;
	TRY(therock_wheel_read_text(ctx, wheel, record, &wheel->record_text));
	return therock_wheel_record_parse(ctx, wheel->record_text.data, &wheel->record);
}

therock_status therock_wheel_open(therock_ctx *ctx, const char *path, therock_wheel **wheel)
{
	AUTO(therock_wheel_freep) therock_wheel *fresh = calloc(1, sizeof *fresh);

	*wheel = NULL;
	if (!fresh)
		return FAIL_MEMORY(ctx);
	fresh->fd = -1;
	TRY(therock_strdup(ctx, &fresh->path, path));
	fresh->contents.origin = fresh->path;
	TRY(load(ctx, fresh));
	*wheel = TAKE(fresh);
	return THEROCK_OK;
}

size_t therock_wheel_count(const therock_wheel *wheel)
{
	return wheel->contents.count;
}

const struct therock_wheel_member *therock_wheel_get(const therock_wheel *wheel, size_t index)
{
	return index < wheel->contents.count ? &wheel->contents.entries[index].member : NULL;
}

const char *therock_wheel_python(const therock_wheel *wheel)
{
	return wheel->python;
}
