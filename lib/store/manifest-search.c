/* SPDX-License-Identifier: MIT */
/* Which manifests count, and which of two kernels of one name. */
#include "core/context.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/path.h"
#include "store/manifest.h"

void therock_manifests_clear(struct therock_manifests *manifests)
{
	for (size_t i = 0; i < manifests->count; i++)
		therock_recipe_clear(&manifests->recipes[i]);
	free(manifests->recipes);
	therock_list_clear(&manifests->broken);
	therock_list_clear(&manifests->problems);
	*manifests = (struct therock_manifests){ 0 };
}

const struct therock_recipe *therock_manifests_get(const struct therock_manifests *manifests,
						   const char *name)
{
	const size_t at = LOWER_BOUND(manifests->recipes, manifests->count, name, name);

	return at < manifests->count && strcmp(manifests->recipes[at].name, name) == 0
		       ? &manifests->recipes[at]
		       : NULL;
}

static therock_status move_recipe(therock_ctx *ctx, struct therock_recipe *recipe,
				  struct therock_manifests *all)
{
	const size_t at = LOWER_BOUND(all->recipes, all->count, name, recipe->name);

	TRY(GROW(ctx, all->recipes, all->count));
	memmove(&all->recipes[at + 1], &all->recipes[at], (all->count++ - at) * sizeof *recipe);
	all->recipes[at] = *recipe;
	*recipe = (struct therock_recipe){ 0 };
	return THEROCK_OK;
}

/* An earlier directory overrides a kernel on purpose; in one directory, it is an accident. */
static therock_status add_manifest(therock_ctx *ctx, const char *dir, const char *path,
				   struct therock_manifests *all)
{
	AUTO(therock_manifests_clear) struct therock_manifests one = { 0 };

	if (therock_same_file(path, "/dev/null"))
		return THEROCK_OK;
	TRY(therock_manifest_read(ctx, path, &one));
	for (size_t i = 0; i < one.count; i++) {
		const struct therock_recipe *const first =
			therock_manifests_get(all, one.recipes[i].name);

		if (first && therock_path_below(first->manifest, dir))
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "%s:%u: [%s] is already in %s\n  rename one of the two", path,
				    one.recipes[i].line, first->name, first->manifest);
	}
	for (size_t i = 0; i < one.count; i++)
		if (!therock_manifests_get(all, one.recipes[i].name))
			TRY(move_recipe(ctx, &one.recipes[i], all));
	return THEROCK_OK;
}

/* One package's mistake must not keep another's kernels from being built. */
static therock_status note_problem(therock_ctx *ctx, const char *path, therock_status status,
				   struct therock_manifests *all)
{
	if (status == THEROCK_OK || status == THEROCK_E_NO_MEMORY)
		return status;
	TRY(therock_list_add(ctx, &all->problems, therock_error_message(ctx)));
	return therock_list_add(ctx, &all->broken, path);
}

/* seen has the names of files that an earlier directory had, and gains this one's. */
static therock_status add_dir(therock_ctx *ctx, const char *dir, therock_list *seen,
			      struct therock_manifests *all)
{
	AUTO_LIST therock_list names = { 0 };
	AUTO_FREE char *path = NULL;

	TRY(therock_dir_names(ctx, dir, "[!.]*.[cC][oO][nN][fF]", &names));
	EACH(name, &names) {
		if (therock_list_has(seen, name))
			continue;
		TRY(therock_sprintf(ctx, &path, "%s/%s", dir, name));
		TRY(note_problem(ctx, path, add_manifest(ctx, dir, path, all), all));
	}
	return therock_list_add_all(ctx, seen, therock_list_items(&names));
}

therock_status therock_manifests_find(therock_ctx *ctx, const char *dir,
				      struct therock_manifests *manifests)
{
	const bool user_first = therock_ctx_getenv(ctx, "THEROCK_DATA_DIR") != NULL;
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_LIST therock_list seen = { 0 };
	AUTO_FREE char *path = NULL;

	if (dir) {
		TRY(therock_path_absolute(ctx, dir, &path));
		return add_dir(ctx, path, &seen, manifests);
	}
	TRY(therock_data_dirs(ctx, &dirs));
	for (size_t i = 0; i < dirs.count; i++) {
		TRY(therock_sprintf(ctx, &path, "%s%s/kernels.d",
				    i == 0 && user_first ? "" : therock_ctx_sysroot(ctx),
				    dirs.items[i]));
		TRY(therock_path_absolute(ctx, path, &path));

		const therock_status status = add_dir(ctx, path, &seen, manifests);
		if (status != THEROCK_E_NOT_FOUND)
			TRY(note_problem(ctx, path, status, manifests));
	}
	return THEROCK_OK;
}
