/* SPDX-License-Identifier: MIT */
#include "core/hash.h"

#include <endian.h>
#include <nettle/base16.h>
#include <nettle/version.h>

struct therock_digest therock_hash_finish(struct sha256_ctx *state)
{
	struct therock_digest digest;

#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(state, digest.bytes);
#else
	sha256_digest(state, sizeof digest.bytes, digest.bytes);
#endif
	return digest;
}

struct therock_digest therock_hash(const void *data, size_t size)
{
	struct sha256_ctx state;

	sha256_init(&state);
	sha256_update(&state, size, data);
	return therock_hash_finish(&state);
}

struct therock_hex therock_hash_hex(struct therock_digest digest)
{
	struct therock_hex hex = { 0 };

	base16_encode_update(hex.text, sizeof digest.bytes, digest.bytes);
	return hex;
}

void therock_hash_text(struct sha256_ctx *state, const char *text)
{
	sha256_update(state, strlen(text) + 1, (const uint8_t *)text);
}

void therock_hash_number(struct sha256_ctx *state, uint64_t number)
{
	const uint64_t little = htole64(number);

	sha256_update(state, sizeof little, (const uint8_t *)&little);
}

void therock_hash_list(struct sha256_ctx *state, const therock_list *list)
{
	therock_hash_number(state, list->count);
	EACH(item, list)
		therock_hash_text(state, item);
}

void therock_hash_digest(struct sha256_ctx *state, const struct therock_digest *digest)
{
	sha256_update(state, sizeof digest->bytes, digest->bytes);
}

bool therock_digest_same(const struct therock_digest *a, const struct therock_digest *b)
{
	return memcmp(a, b, sizeof *a) == 0;
}
