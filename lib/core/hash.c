/* SPDX-License-Identifier: MIT */
#include "core/hash.h"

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
