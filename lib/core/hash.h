/* SPDX-License-Identifier: MIT */
/* SHA-256, by nettle. */
#ifndef THEROCK_CORE_HASH_H
#define THEROCK_CORE_HASH_H

#include "core/base.h"

#include <nettle/sha2.h>

struct therock_digest {
	uint8_t bytes[SHA256_DIGEST_SIZE];
};

struct therock_hex {
	char text[2 * SHA256_DIGEST_SIZE + 1];
};

/* Ends a hash made with nettle's sha256_init() and sha256_update(). */
struct therock_digest therock_hash_finish(struct sha256_ctx *state);
struct therock_digest therock_hash(const void *data, size_t size);
struct therock_hex therock_hash_hex(struct therock_digest digest);

#endif
