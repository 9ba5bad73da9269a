/* SPDX-License-Identifier: MIT */
/*
 * A cursor over MessagePack. It never recurses, so nesting has no limit. An error sticks, and makes
 * every later call give nothing: only the last step needs a check.
 */
#ifndef THEROCK_GPU_MSGPACK_H
#define THEROCK_GPU_MSGPACK_H

#include "core/list.h"

#define THEROCK_MSGPACK_MAX_ITEMS 1024 /* of therock_msgpack_texts() */

struct therock_msgpack {
	const uint8_t *at;
	size_t left;
	bool failed;
};

/* Each of these takes one value, and fails if it has another type. */
size_t therock_msgpack_map(struct therock_msgpack *in);
size_t therock_msgpack_array(struct therock_msgpack *in);
uint64_t therock_msgpack_number(struct therock_msgpack *in);

/* Sets *text, freeing its old value. These fail by their result only for lack of memory. */
therock_status therock_msgpack_text(therock_ctx *ctx, struct therock_msgpack *in, char **text);
therock_status therock_msgpack_texts(therock_ctx *ctx, struct therock_msgpack *in,
				     therock_list *texts);

/* Takes the next value if it is the string key. */
bool therock_msgpack_key(struct therock_msgpack *in, const char *key);

/* Passes over count values of any type. */
void therock_msgpack_skip(struct therock_msgpack *in, uint64_t count);

/* Enters a map, up to the value of key. False if it has no such key. */
bool therock_msgpack_find(struct therock_msgpack *in, const char *key);

#endif
