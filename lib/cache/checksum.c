/* SPDX-License-Identifier: MIT */
#include "cache/checksum.h"

#include <limits.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* It stays in the processor's cache between the read and the hash. */
#define BLOCK (128 * KIB)

struct reader {
	XXH3_state_t state;
	const char *prefix;
	size_t prefix_size;
	size_t padding; /* NULs to add at the end of the current string */
};

static struct therock_checksum portable(XXH128_hash_t hash)
{
	XXH128_canonical_t canonical;
	struct therock_checksum sum;

	XXH128_canonicalFromHash(&canonical, hash);
	memcpy(&sum, &canonical, sizeof sum);
	return sum;
}

static void add(XXH3_state_t *state, const void *data, size_t size)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		therock_checksum_add_avx2(state, data, size);
		return;
	}
#endif
	XXH3_128bits_update(state, data, size);
}

struct therock_checksum therock_checksum(const void *data, size_t size)
{
	XXH3_state_t state = { 0 };

	XXH3_128bits_reset(&state);
	add(&state, data, size);
	return portable(XXH3_128bits_digest(&state));
}

/* Code has few slashes, so this is several times as fast as memmem(). */
static const char *find_prefix(const struct reader *reader, const char *at, const char *end)
{
	const size_t length = reader->prefix_size;

	for (; length && (at = memchr(at, *reader->prefix, (size_t)(end - at))); at++)
		if ((size_t)(end - at) >= length && memcmp(at, reader->prefix, length) == 0)
			return at;
	return NULL;
}

static void add_text(struct reader *reader, const char *data, size_t size)
{
	const size_t before = reader->padding ? strnlen(data, size) : size;

	add(&reader->state, data, before);
	if (before == size)
		return;
	for (; reader->padding; reader->padding--)
		add(&reader->state, "", 1);
	add(&reader->state, data + before, size - before);
}

/*
 * conda replaces a long placeholder with the prefix, and pads the string with NULs. This does the
 * same again, with a prefix of one byte. It gives how many bytes were used, which leaves out an end
 * that may be the start of the prefix.
 */
static size_t add_block(struct reader *reader, const char *data, size_t size, bool last)
{
	const size_t length = reader->prefix_size;
	const char *found;
	size_t used = 0;

	while ((found = find_prefix(reader, data + used, data + size))) {
		add_text(reader, data + used, (size_t)(found - data) - used);
		add_text(reader, "\1", 1);
		reader->padding += length - 1;
		used = (size_t)(found - data) + length;
	}

	const size_t end = last ? size : size - length > used ? size - length : used;
	add_text(reader, data + used, end - used);
	return end;
}

therock_status therock_checksum_file(therock_ctx *ctx, int fd, const char *name, const char *prefix,
				     struct therock_checksum *sum)
{
	struct reader reader = { .prefix = prefix };
	AUTO_FREE char *block = malloc(BLOCK);
	size_t size = 0;

	if (!block)
		return FAIL_MEMORY(ctx);
	if (prefix && strlen(prefix) < PATH_MAX)
		reader.prefix_size = strlen(prefix);
	XXH3_128bits_reset(&reader.state);
	for (;;) {
		const ssize_t got = read(fd, block + size, BLOCK - size);

		if (got < 0 && errno != EINTR)
			return FAIL_ERRNO(ctx, "cannot read %s", name);
		if (got == 0)
			break;
		size += got > 0 ? (size_t)got : 0;
		if (size == BLOCK) {
			size -= add_block(&reader, block, BLOCK, false);
			memmove(block, block + BLOCK - size, size);
		}
	}
	add_block(&reader, block, size, true);
	*sum = portable(XXH3_128bits_digest(&reader.state));
	return THEROCK_OK;
}
