/* SPDX-License-Identifier: MIT */
/* SHA-256, by nettle. */
#ifndef THEROCK_CORE_HASH_H
#define THEROCK_CORE_HASH_H

#include "core/list.h"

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

/* These add to a hash, so that no two runs of items give the same bytes. */
void therock_hash_text(struct sha256_ctx *state, const char *text);
void therock_hash_number(struct sha256_ctx *state, uint64_t number);
void therock_hash_list(struct sha256_ctx *state, const therock_list *list);
void therock_hash_digest(struct sha256_ctx *state, const struct therock_digest *digest);

bool therock_digest_same(const struct therock_digest *a, const struct therock_digest *b);

#endif
