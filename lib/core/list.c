/* SPDX-License-Identifier: MIT */
#include "core/list.h"
#include "core/buffer.h"

#include <stdarg.h>
#include <stdio.h>

therock_status therock_list_new(therock_ctx *ctx, therock_list **list)
{
	*list = calloc(1, sizeof **list);
	return *list ? THEROCK_OK : FAIL_MEMORY(ctx);
}

void therock_list_clear(therock_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (therock_list){ 0 };
}

void therock_list_free(therock_list *list)
{
	if (list)
		therock_list_clear(list);
	free(list);
}

therock_status therock_list_export(therock_ctx *ctx, therock_list *list, therock_list **exported)
{
	TRY(therock_list_new(ctx, exported));
	**exported = *list;
	*list = (therock_list){ 0 };
	return THEROCK_OK;
}

size_t therock_list_count(const therock_list *list)
{
	return list ? list->count : 0;
}

const char *therock_list_get(const therock_list *list, size_t index)
{
	return index < therock_list_count(list) ? list->items[index] : NULL;
}

const char *const *therock_list_items(const therock_list *list)
{
	static const char *const none[] = { NULL };

	return therock_list_count(list) ? (const char *const *)list->items : none;
}

therock_status therock_list_adopt(therock_ctx *ctx, therock_list *list, char *item)
{
	AUTO_FREE char *owned = item;

	if (!item)
		return FAIL_MEMORY(ctx);
	TRY(GROW(ctx, list->items, list->count + 1));
	list->items[list->count++] = TAKE(owned);
	return THEROCK_OK;
}

therock_status therock_list_add(therock_ctx *ctx, therock_list *list, const char *item)
{
	return therock_list_adopt(ctx, list, strdup(item));
}

therock_status therock_list_addf(therock_ctx *ctx, therock_list *list, const char *format, ...)
{
	va_list args;
	char *item;

	va_start(args, format);
	const int length = vasprintf(&item, format, args);
	va_end(args);
	return therock_list_adopt(ctx, list, length < 0 ? NULL : item);
}

therock_status therock_list_add_unique(therock_ctx *ctx, therock_list *list, const char *item)
{
	return therock_list_has(list, item) ? THEROCK_OK : therock_list_add(ctx, list, item);
}

therock_status therock_list_add_all(therock_ctx *ctx, therock_list *list, const char *const *items)
{
	for (; items && *items; items++)
		TRY(therock_list_add(ctx, list, *items));
	return THEROCK_OK;
}

therock_status therock_list_split(therock_ctx *ctx, therock_list *list, const char *text,
				  char separator)
{
	for (;;) {
		const char *const end = strchrnul(text, separator);

		TRY(therock_list_adopt(ctx, list, strndup(text, (size_t)(end - text))));
		if (!*end)
			return THEROCK_OK;
		text = end + 1;
	}
}

therock_status therock_list_split_words(therock_ctx *ctx, therock_list *list, const char *text)
{
	static const char between[] = ",; \t\r\n";

	while (*(text += strspn(text, between))) {
		const size_t length = strcspn(text, between);

		TRY(therock_list_adopt(ctx, list, strndup(text, length)));
		text += length;
	}
	return THEROCK_OK;
}

therock_status therock_list_join(therock_ctx *ctx, const therock_list *list, const char *separator,
				 char **text)
{
	AUTO_BUFFER struct therock_buffer joined = { 0 };

	for (size_t i = 0; i < therock_list_count(list); i++) {
		therock_buffer_puts(&joined, i ? separator : "");
		therock_buffer_puts(&joined, list->items[i]);
	}
	return therock_buffer_finish(ctx, &joined, text);
}

bool therock_list_has(const therock_list *list, const char *item)
{
	EACH(other, list)
		if (strcmp(other, item) == 0)
			return true;
	return false;
}

void therock_list_remove(therock_list *list, size_t index)
{
	free(list->items[index]);
	memmove(list->items + index, list->items + index + 1,
		(list->count - index) * sizeof *list->items);
	list->count--;
}

static int by_text_then_place(const void *left, const void *right)
{
	char **const a = *(char **const *)left;
	char **const b = *(char **const *)right;
	const int order = strcmp(*a, *b);

	return order ? order : (a > b) - (a < b);
}

therock_status therock_list_drop_repeats(therock_ctx *ctx, therock_list *list)
{
	size_t kept = 0;

	if (list->count < 2)
		return THEROCK_OK;
	AUTO_FREE char ***places = calloc(list->count, sizeof *places);
	if (!places)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < list->count; i++)
		places[i] = &list->items[i];
	qsort(places, list->count, sizeof *places, by_text_then_place);
	for (size_t i = list->count - 1; i > 0; i--)
		if (strcmp(*places[i], *places[i - 1]) == 0)
			free(TAKE(*places[i]));
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i])
			list->items[kept++] = list->items[i];
	list->items[kept] = NULL;
	list->count = kept;
	return THEROCK_OK;
}

static int compare_items(const void *left, const void *right, void *compare)
{
	return (*(int (**)(const char *, const char *))compare)(*(char *const *)left,
								*(char *const *)right);
}

void therock_list_sort(therock_list *list, int (*compare)(const char *, const char *))
{
	if (list->count)
		qsort_r(list->items, list->count, sizeof *list->items, compare_items, &compare);
}
