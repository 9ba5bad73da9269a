/* SPDX-License-Identifier: MIT */
/* A growing run of bytes. A failed allocation sticks, so that only the last step needs a check. */
#ifndef THEROCK_CORE_BUFFER_H
#define THEROCK_CORE_BUFFER_H

#include "core/base.h"

struct therock_buffer {
	char *data; /* a NUL follows it, once it is not NULL */
	size_t size;
	size_t capacity;
	bool failed;
};

#define AUTO_BUFFER AUTO(therock_buffer_clear)

void therock_buffer_clear(struct therock_buffer *buffer);
void therock_buffer_add(struct therock_buffer *buffer, const void *data, size_t size);
void therock_buffer_puts(struct therock_buffer *buffer, const char *text);
void therock_buffer_printf(struct therock_buffer *buffer, const char *format, ...) PRINTF(2, 3);

/* Room for size more bytes, or NULL. therock_buffer_advance() keeps those that were filled. */
char *therock_buffer_reserve(struct therock_buffer *buffer, size_t size);
void therock_buffer_advance(struct therock_buffer *buffer, size_t size);

/* Fails if any step did. After success, data is not NULL. */
therock_status therock_buffer_check(therock_ctx *ctx, struct therock_buffer *buffer);

/* Checks, and moves the data to *text, freeing its old value. */
therock_status therock_buffer_finish(therock_ctx *ctx, struct therock_buffer *buffer, char **text);

#endif
