/* SPDX-License-Identifier: MIT */
#include "check/nearby.h"
#include "check/installed.h"
#include "core/path.h"
#include "core/text.h"
#include "install/sdk.h"

static therock_status add_places(therock_ctx *ctx, const struct therock_places *places,
				 therock_list *dirs)
{
	for (size_t i = 0; places && i < places->count; i++)
		if (!places->items[i].subdir)
			TRY(therock_list_add(ctx, dirs, places->items[i].dir->path));
	return THEROCK_OK;
}

therock_status therock_audit_searched_dirs(therock_ctx *ctx, const struct therock_audit *audit,
					   const struct therock_object *asker, therock_list *dirs)
{
	struct therock_source source = { 0 };

	while (therock_closure_next_source(&audit->closure, asker, &source))
		TRY(add_places(ctx, source.places, dirs));
	return therock_list_drop_repeats(ctx, dirs);
}

static therock_status add_cached_dir(therock_ctx *ctx, const struct therock_audit *audit,
				     const char *name, therock_list *dirs)
{
	const struct therock_cached *const cached =
		therock_map_get(&audit->closure.system->best, name);

	return cached ? therock_list_addf(ctx, dirs, "%s%.*s", audit->checker->loader.view.sysroot,
					  (int)(therock_path_base(cached->path) - cached->path),
					  cached->path)
		      : THEROCK_OK;
}

therock_status therock_audit_other_dirs(therock_ctx *ctx, const struct therock_audit *audit,
					const struct therock_object *asker, const char *name,
					therock_list *dirs)
{
	const struct therock_view *const view = &audit->checker->loader.view;
	AUTO_LIST therock_list searched = { 0 };

	TRY(add_places(ctx, audit->objects[0]->places, dirs));
	TRY(therock_list_add(ctx, dirs, asker->image->node->parent->path));
	for (size_t i = 0; i < view->placed_count; i++)
		if (strcmp(therock_path_base(view->placed[i]->path), name) == 0)
			TRY(therock_list_add(ctx, dirs, view->placed[i]->parent->path));
	TRY(therock_audit_searched_dirs(ctx, audit, asker, &searched));
	EACH(dir, &searched)
		TRY(therock_list_addf(ctx, dirs, "%s/rocm_sysdeps/lib", dir));
	TRY(therock_checker_near_dirs(ctx, audit->checker, asker->image->node, dirs));
	if (!audit->checker->loader.policy)
		TRY(add_cached_dir(ctx, audit, name, dirs));
	return therock_checker_rocm_dirs(ctx, audit->checker, dirs);
}

therock_status therock_audit_try_dir(therock_ctx *ctx, const struct therock_audit *audit,
				     const char *dir, const char *name,
				     struct therock_candidate *found)
{
	struct therock_loader *const loader = &audit->checker->loader;
	struct therock_node *node;
	struct therock_node *file = NULL;
	struct therock_image *image = NULL;

	*found = (struct therock_candidate){ 0 };
	TRY(therock_view_find(ctx, &loader->view, NULL, dir, &node));
	if (node)
		TRY(therock_view_find(ctx, &loader->view, node, name, &file));
	if (therock_node_is(file, S_IFREG) && (file->placed || !loader->other_machine))
		TRY(therock_loader_image(ctx, loader, file, file->path, &image));
	if (image && !image->problem && !image->mapping_fault &&
	    (!image->is_elf || therock_abi_same(image->abi, audit->closure.system->abi)))
		*found = (struct therock_candidate){ node, image };
	return THEROCK_OK;
}

/* The entry that leads from origin to dir: a relative one, if the two are installed together. */
static therock_status entry_to(therock_ctx *ctx, const struct therock_view *view,
			       const struct therock_node *origin, const struct therock_node *dir,
			       char **entry)
{
	const char *const inside = therock_path_below(dir->path, view->sysroot);
	const bool in_site = dir->placed || origin->placed || therock_sdk_find(dir->path) ||
			     strstr(dir->path, "-packages/");
	const struct therock_node *common = origin;

	TRY(therock_strdup(ctx, entry, "$ORIGIN"));
	for (; !therock_path_below(dir->path, common->path); common = common->parent)
		TRY(therock_sprintf(ctx, entry, "%s/..", *entry));

	const char *const rest = dir->path + strlen(common->path);
	const char *const lib = strstr(rest, "/lib");
	/* Two sites of one environment part at its lib directory, or below it. */
	const bool together = in_site && (!strstr(rest, "-packages/") || lib == rest ||
					  therock_after(rest, "/python"));
	if ((common == origin || together) && strlen(common->path) > strlen(view->sysroot))
		return therock_sprintf(ctx, entry, "%s%s", *entry, rest);
	return therock_strdup(ctx, entry, inside ? inside : dir->path);
}

therock_status therock_shell_word(therock_ctx *ctx, const char *text, char **quoted)
{
	AUTO_BUFFER struct therock_buffer word = { 0 };

	therock_put_quoted(&word, text, false);
	return therock_buffer_finish(ctx, &word, quoted);
}

therock_status therock_audit_advise_entry(therock_ctx *ctx, const struct therock_audit *audit,
					  const struct therock_object *asker,
					  const struct therock_node *dir, char **fix)
{
	struct therock_view *const view = &audit->checker->loader.view;
	AUTO_FREE char *option = NULL;
	AUTO_FREE char *file = NULL;
	struct therock_node *origin;

	TRY(therock_view_find(ctx, view, NULL, asker->origin, &origin));
	TRY(entry_to(ctx, view, origin ? origin : view->top, dir, &option));
	if (strchr(option, ':'))
		return therock_strdup(ctx, fix,
				      "rename that directory so that it has no colon, and add it "
				      "to the RUNPATH");
	if (asker->image->node->placed && therock_sdk_find(option))
		return therock_sprintf(
			ctx, fix,
			"run 'therock wheel repair', or link %s with the RUNPATH entry %s",
			therock_object_name(asker), option);
	if (asker->image->node->placed)
		return therock_sprintf(ctx, fix, "link %s with the RUNPATH entry %s",
				       therock_object_name(asker), option);
	TRY(therock_sprintf(ctx, &option, "--add=%s", option));
	TRY(therock_shell_word(ctx, option, &option));
	TRY(therock_shell_word(ctx, asker->path, &file));
	return therock_sprintf(ctx, fix, "add that directory to the RUNPATH: therock patch %s %s",
			       option, file);
}
