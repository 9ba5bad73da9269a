/* SPDX-License-Identifier: MIT */
/* From the text of a search list to the directories that it names. */
#include "core/path.h"
#include "elf/runpath.h"
#include "loader/loader.h"

#include <limits.h>

void therock_places_free(void *value)
{
	struct therock_places *const places = value;

	for (size_t i = 0; i < places->count; i++) {
		free(places->items[i].path);
		free(places->items[i].entry);
	}
	free(places->items);
	free(places->key);
	free(places);
}

DEFINE_AUTO(struct therock_places, therock_places_free)

therock_status therock_closure_expand(therock_ctx *ctx, const struct therock_closure *closure,
				      const struct therock_object *object, const char *text,
				      char **path)
{
	const char *const tokens[][2] = { { "ORIGIN", object->origin },
					  { "LIB", closure->system->lib },
					  { "PLATFORM", closure->system->platform } };
	AUTO_BUFFER struct therock_buffer whole = { 0 };

	if (*text == '/')
		therock_buffer_puts(&whole, closure->loader->view.sysroot);
	else if (!therock_runpath_token(text, "ORIGIN"))
		therock_buffer_printf(&whole, "%s/", closure->loader->cwd);
	while (*text && whole.size <= PATH_MAX) {
		size_t length = 0;

		for (size_t i = 0; i < ARRAY_SIZE(tokens) && !length; i++)
			if ((length = therock_runpath_token(text, tokens[i][0])))
				therock_buffer_puts(&whole, tokens[i][1]);
		if (!length) {
			length = 1 + strcspn(text + 1, "$");
			therock_buffer_add(&whole, text, length);
		}
		text += length;
	}
	/* The kernel refuses so long a path, even if it comes back to a directory that exists. */
	if (whole.size >= PATH_MAX)
		return therock_strdup(ctx, path, "/dev/null");
	return therock_buffer_finish(ctx, &whole, path);
}

/* Adds subdir of the place base, if it exists. */
static therock_status add_place(therock_ctx *ctx, struct therock_view *view,
				struct therock_places *places, const struct therock_place *base,
				const char *subdir)
{
	struct therock_node *dir;

	TRY(therock_view_find(ctx, view, base->dir, subdir, &dir));
	if (!therock_node_is(dir, S_IFDIR))
		return THEROCK_OK;
	TRY(GROW(ctx, places->items, places->count));

	struct therock_place *const place = &places->items[places->count++];
	place->dir = dir;
	place->subdir = *subdir != '\0';
	TRY(therock_sprintf(ctx, &place->path, "%s/%s", base->path, subdir));
	therock_path_tidy(place->path);
	return therock_strdup(ctx, &place->entry, base->entry);
}

static therock_status add_entry(therock_ctx *ctx, const struct therock_closure *closure,
				const struct therock_object *object, char *entry,
				struct therock_places *places)
{
	struct therock_view *const view = &closure->loader->view;
	struct therock_place base = { .entry = entry };
	AUTO_FREE char *path = NULL;

	TRY(therock_closure_expand(ctx, closure, object, entry, &path));
	TRY(therock_view_find(ctx, view, NULL, path, &base.dir));
	if (!therock_node_is(base.dir, S_IFDIR))
		return THEROCK_OK;
	for (size_t i = 0; i < places->count; i++)
		if (places->items[i].dir == base.dir && !places->items[i].subdir)
			return THEROCK_OK;
	base.path = strstr(path, "/..") ? base.dir->path : path;
	EACH(subdir, &closure->system->subdirs)
		TRY(add_place(ctx, view, places, &base, subdir));
	return add_place(ctx, view, places, &base, "");
}

therock_status therock_closure_places(therock_ctx *ctx, const struct therock_closure *closure,
				      const struct therock_object *object, const char *text,
				      const struct therock_places **result)
{
	struct therock_map *const lists = &closure->loader->lists;
	AUTO_LIST therock_list entries = { 0 };
	AUTO_FREE char *key = NULL;

	*result = NULL;
	if (!text)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &key, "%p %p %s", (const void *)closure->system,
			    (const void *)text, strchr(text, '$') ? object->origin : ""));
	*result = therock_map_get(lists, key);
	if (*result)
		return THEROCK_OK;

	AUTO(therock_places_freep) struct therock_places *places = calloc(1, sizeof *places);
	if (!places)
		return FAIL_MEMORY(ctx);
	places->key = TAKE(key);
	/* An empty entry is the working directory, but an empty list is no list. */
	TRY(therock_entries_split(
		ctx, text == closure->loader->library_path ? "LD_LIBRARY_PATH" : object->path,
		*text ? text : NULL, &entries));
	places->entry_count = entries.count;
	for (size_t i = 0; i < entries.count; i++)
		TRY(add_entry(ctx, closure, object, entries.items[i], places));
	TRY(therock_map_add(ctx, lists, places->key, places));
	*result = TAKE(places);
	return THEROCK_OK;
}
