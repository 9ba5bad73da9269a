/* SPDX-License-Identifier: MIT */
/* Lists of strings. Inside the library one may live on the stack or in a struct, zeroed. */
#ifndef THEROCK_CORE_LIST_H
#define THEROCK_CORE_LIST_H

#include "core/base.h"

struct therock_list {
	char **items; /* ends in NULL, once there is an item */
	size_t count;
};

#define AUTO_LIST AUTO(therock_list_clear)
DEFINE_AUTO(therock_list, therock_list_free)

/* Loops over a list, declaring item. The list must not change meanwhile. */
#define EACH(item, list)                                                     \
	for (const char *const *item##_at = therock_list_items(list), *item; \
	     ((item) = *item##_at); item##_at++)

void therock_list_clear(therock_list *list);

/* Moves the items of list into a new one for the caller, leaving it empty. */
therock_status therock_list_export(therock_ctx *ctx, therock_list *list, therock_list **exported);

/* Appends item itself, which the list frees even if this fails. NULL is a failed allocation. */
therock_status therock_list_adopt(therock_ctx *ctx, therock_list *list, char *item);
therock_status therock_list_addf(therock_ctx *ctx, therock_list *list, const char *format, ...)
	PRINTF(3, 4);
therock_status therock_list_add_unique(therock_ctx *ctx, therock_list *list, const char *item);

/* Appends an array that ends in NULL, or is NULL. */
therock_status therock_list_add_all(therock_ctx *ctx, therock_list *list, const char *const *items);

/* Appends the pieces of text between separators, exactly: "a::b" has three. */
therock_status therock_list_split(therock_ctx *ctx, therock_list *list, const char *text,
				  char separator);

/* Appends the words of a list as people type it: commas, semicolons or blanks part them. */
therock_status therock_list_split_words(therock_ctx *ctx, therock_list *list, const char *text);

/* Sets *text, freeing its old value. */
therock_status therock_list_join(therock_ctx *ctx, const therock_list *list, const char *separator,
				 char **text);

/* Removes every item that an earlier one equals, in O(n log n). */
therock_status therock_list_drop_repeats(therock_ctx *ctx, therock_list *list);

bool therock_list_has(const therock_list *list, const char *item);
void therock_list_remove(therock_list *list, size_t index);
void therock_list_sort(therock_list *list, int (*compare)(const char *, const char *));

#endif
