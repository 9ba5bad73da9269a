/* SPDX-License-Identifier: MIT */
/*
 * The cache's layer in Redis, which holds compiled code only. A fault of the server is logged and
 * counted, and acts as a miss, so these fail only for memory.
 */
#ifndef THEROCK_CACHE_REMOTE_H
#define THEROCK_CACHE_REMOTE_H

#include "cache/cache.h"

struct therock_remote;

/* Sets *remote to NULL if there is no setting. cache is where it counts. */
therock_status therock_remote_new(therock_ctx *ctx, struct therock_cache *cache,
				  struct therock_remote **remote);
void therock_remote_free(struct therock_remote *remote);

/* The URL without its password. */
const char *therock_remote_name(const struct therock_remote *remote);

/* Reads and decodes one of the variants of a key. */
therock_status therock_remote_get(therock_ctx *ctx, struct therock_remote *remote,
				  const struct therock_digest *key, unsigned index,
				  struct therock_entry *entry);

/* Stores an encoded entry. */
therock_status therock_remote_put(therock_ctx *ctx, struct therock_remote *remote,
				  struct therock_span file);

/* Zero it, and set the first two fields. */
struct therock_remote_lease {
	struct therock_digest key;
	uint64_t token;
	bool held;
	uint64_t seen_token;
	unsigned holders; /* how many were seen */
	uint64_t expires; /* when the last one's lease does, by our clock */
};

/* Sets *wait while another machine compiles. Once that is false, lease->held says if it is ours. */
therock_status therock_remote_take(therock_ctx *ctx, struct therock_remote *remote,
				   struct therock_remote_lease *lease, bool *wait);

/* These do nothing unless it is held. */
void therock_remote_renew(therock_ctx *ctx, struct therock_remote *remote,
			  struct therock_remote_lease *lease);
void therock_remote_release(therock_ctx *ctx, struct therock_remote *remote,
			    struct therock_remote_lease *lease);

#endif
