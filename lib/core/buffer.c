/* SPDX-License-Identifier: MIT */
#include "core/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void therock_buffer_clear(struct therock_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct therock_buffer){ 0 };
}

char *therock_buffer_reserve(struct therock_buffer *buffer, size_t size)
{
	if (size > SIZE_MAX / 2 - buffer->size)
		buffer->failed = true;
	if (buffer->failed)
		return NULL;
	if (buffer->size + size >= buffer->capacity) {
		const size_t needed = buffer->size + size + 1;
		const size_t doubled = 2 * buffer->capacity + 64;
		const size_t capacity = needed > doubled ? needed : doubled;
		char *const data = realloc(buffer->data, capacity);

		if (!data) {
			buffer->failed = true;
			return NULL;
		}
		data[buffer->size] = '\0';
		buffer->data = data;
		buffer->capacity = capacity;
	}
	return buffer->data + buffer->size;
}

void therock_buffer_advance(struct therock_buffer *buffer, size_t size)
{
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void therock_buffer_add(struct therock_buffer *buffer, const void *data, size_t size)
{
	char *const room = therock_buffer_reserve(buffer, size);

	if (room && size) {
		memcpy(room, data, size);
		therock_buffer_advance(buffer, size);
	}
}

void therock_buffer_puts(struct therock_buffer *buffer, const char *text)
{
	therock_buffer_add(buffer, text, strlen(text));
}

void therock_buffer_printf(struct therock_buffer *buffer, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0) {
		buffer->failed = true;
		return;
	}
	therock_buffer_add(buffer, text, (size_t)length);
	free(text);
}

therock_status therock_buffer_check(therock_ctx *ctx, struct therock_buffer *buffer)
{
	return therock_buffer_reserve(buffer, 0) ? THEROCK_OK : FAIL_MEMORY(ctx);
}

therock_status therock_buffer_finish(therock_ctx *ctx, struct therock_buffer *buffer, char **text)
{
	TRY(therock_buffer_check(ctx, buffer));
	free(*text);
	*text = TAKE(buffer->data);
	therock_buffer_clear(buffer);
	return THEROCK_OK;
}
