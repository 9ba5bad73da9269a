/* SPDX-License-Identifier: MIT */
#include "core/base.h"

#include <stdarg.h>
#include <stdio.h>

therock_status therock_sprintf(therock_ctx *ctx, char **text, const char *format, ...)
{
	va_list args;
	char *fresh;

	va_start(args, format);
	const int length = vasprintf(&fresh, format, args);
	va_end(args);
	if (length < 0)
		return FAIL_MEMORY(ctx);
	free(*text);
	*text = fresh;
	return THEROCK_OK;
}

therock_status therock_strdup(therock_ctx *ctx, char **text, const char *source)
{
	char *const fresh = source ? strdup(source) : NULL;

	if (source && !fresh)
		return FAIL_MEMORY(ctx);
	free(*text);
	*text = fresh;
	return THEROCK_OK;
}

therock_status therock_grow(therock_ctx *ctx, void *array, size_t count, size_t item_size)
{
	enum {
		FIRST = 8
	};
	char *items;

	memcpy(&items, array, sizeof items);
	/* The capacity is not stored: it is the next power of two. */
	if (!items || (count >= FIRST && (count & (count - 1)) == 0)) {
		items = reallocarray(items, count < FIRST ? FIRST : 2 * count, item_size);
		if (!items)
			return FAIL_MEMORY(ctx);
		memcpy(array, &items, sizeof items);
	}
	memset(items + count * item_size, 0, item_size);
	return THEROCK_OK;
}

size_t therock_lower_bound(const void *array, size_t count, size_t item_size, size_t name_offset,
			   const char *name)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const char *found;

		memcpy(&found, (const char *)array + middle * item_size + name_offset,
		       sizeof found);
		if (strcmp(found, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

therock_status therock_options_read(therock_ctx *ctx, void *ours, size_t size, const void *theirs)
{
	memset(ours, 0, size);
	if (theirs) {
		const size_t given = *(const size_t *)theirs;

		if (given < sizeof given || given > 4 * KIB)
			return FAIL(ctx, THEROCK_E_INVALID,
				    "the options have size %zu\n"
				    "  set their size field to sizeof the struct",
				    given);
		for (size_t i = size; i < given; i++)
			if (((const unsigned char *)theirs)[i])
				return FAIL(ctx, THEROCK_E_UNSUPPORTED,
					    "an option is set that libtherock %s does not have",
					    therock_version());
		memcpy(ours, theirs, given < size ? given : size);
	}
	*(size_t *)ours = size;
	return THEROCK_OK;
}
