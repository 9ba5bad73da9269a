/* SPDX-License-Identifier: MIT */
#include "cache/input.h"
#include "core/text.h"

#include <fcntl.h>

/* Where the fields of a record are. */
enum {
	AT_KIND = 0,
	AT_SIZE = 8,
	AT_MODIFIED = 16,
	AT_STAMP = 24,
	AT_DIGEST = 32,
	AT_PATH = AT_DIGEST + sizeof(struct therock_digest),
};

/* A library's ends hold its build ID and the size of each segment and section. */
#define LIBRARY_END (4 * KIB)

bool therock_is_compiler_library(const char *name)
{
	static const char *const starts[] = { "libhiprtc", "libamdhip64.", "libamd_comgr.",
					      "libLLVM",   "libclang-cpp", "liblld" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (therock_after(name, starts[i]))
			return true;
	return false;
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t therock_modified(const struct stat *status)
{
	return nanoseconds(status->st_mtim);
}

uint64_t therock_stamp(const struct stat *status)
{
	return nanoseconds(status->st_ctim) ^ ((uint64_t)status->st_ino << 32);
}

static bool hash_range(struct sha256_ctx *state, int fd, uint64_t from, uint64_t to)
{
	uint8_t block[16 * KIB];

	while (from < to) {
		const size_t wanted = to - from < sizeof block ? (size_t)(to - from) : sizeof block;
		const ssize_t got = pread(fd, block, wanted, (off_t)from);

		if (got <= 0)
			return false;
		sha256_update(state, (size_t)got, block);
		from += (uint64_t)got;
	}
	return true;
}

static bool hash_file(struct therock_input *input)
{
	AUTO_CLOSE int fd =
		openat(AT_FDCWD, input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const bool ends = input->kind == THEROCK_INPUT_LIBRARY && input->size > 2 * LIBRARY_END;
	struct sha256_ctx state;

	sha256_init(&state);
	if (fd < 0 || !hash_range(&state, fd, 0, ends ? LIBRARY_END : input->size) ||
	    (ends && !hash_range(&state, fd, input->size - LIBRARY_END, input->size)))
		return false;
	input->digest = therock_hash_finish(&state);
	return true;
}

/* Everything but the digest. */
static bool look(const char *path, bool library, struct therock_input *input)
{
	struct stat status;

	*input = (struct therock_input){ .kind = THEROCK_INPUT_ABSENT, .path = path };
	if (fstatat(AT_FDCWD, path, &status, 0) != 0)
		return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
	if (S_ISDIR(status.st_mode)) {
		input->kind = THEROCK_INPUT_DIRECTORY;
		return true;
	}
	input->kind = library ? THEROCK_INPUT_LIBRARY : THEROCK_INPUT_FILE;
	input->size = (uint64_t)status.st_size;
	input->modified = therock_modified(&status);
	input->stamp = therock_stamp(&status);
	return S_ISREG(status.st_mode);
}

static bool has_content(const struct therock_input *input)
{
	return input->kind == THEROCK_INPUT_FILE || input->kind == THEROCK_INPUT_LIBRARY;
}

bool therock_input_observe(const char *path, bool library, struct therock_input *input)
{
	return look(path, library, input) && (!has_content(input) || hash_file(input));
}

bool therock_input_holds(const struct therock_input *input)
{
	const bool library = input->kind == THEROCK_INPUT_LIBRARY;
	struct therock_input now;

	if (!look(input->path, library, &now) || now.kind != input->kind ||
	    now.size != input->size || (library && now.modified != input->modified))
		return false;
	/* Another machine's copy of a library, or a new hard link, has another stamp. */
	if (!has_content(input) || (library && now.stamp == input->stamp))
		return true;
	return hash_file(&now) && memcmp(&now.digest, &input->digest, sizeof now.digest) == 0;
}

void therock_input_add(struct therock_buffer *records, const struct therock_input *input)
{
	AUTO_BUFFER struct therock_buffer fields = { 0 };

	therock_little_add(&fields, input->kind, 8);
	therock_little_add(&fields, input->size, 8);
	therock_little_add(&fields, input->modified, 8);
	therock_little_add(&fields, input->stamp, 8);
	therock_buffer_add(&fields, &input->digest, sizeof input->digest);
	therock_buffer_puts(&fields, input->path);
	records->failed |= fields.failed;
	therock_record_add(records, THEROCK_TAG_INPUT, fields.data, fields.size);
}

bool therock_input_next(struct therock_span *rest, struct therock_input *input)
{
	struct therock_record record;

	*input = (struct therock_input){ .path = "" };
	if (!therock_record_next(rest, THEROCK_TAG_INPUT, &record))
		return false;
	if (record.size <= AT_PATH ||
	    therock_little_at(record.data + AT_KIND, 8) > THEROCK_INPUT_LIBRARY)
		return true;
	input->kind = (enum therock_input_kind)therock_little_at(record.data + AT_KIND, 8);
	input->size = therock_little_at(record.data + AT_SIZE, 8);
	input->modified = therock_little_at(record.data + AT_MODIFIED, 8);
	input->stamp = therock_little_at(record.data + AT_STAMP, 8);
	memcpy(&input->digest, record.data + AT_DIGEST, sizeof input->digest);
	input->path = record.data + AT_PATH;
	return true;
}
