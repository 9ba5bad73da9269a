/* SPDX-License-Identifier: MIT */
/* Where ROCm is, for explaining what the loader did not find. Each place is probed once. */
#include "check/audit.h"
#include "core/path.h"
#include "core/text.h"
#include "install/install.h"

/* The key of the installs that are found without a directory to start from. */
#define EVERYWHERE "*"

struct probe {
	char *dir;
	therock_list libdirs;
};

static void free_probe(void *value)
{
	struct probe *const probe = value;

	free(probe->dir);
	therock_list_clear(&probe->libdirs);
	free(probe);
}

DEFINE_AUTO(struct probe, free_probe)

void therock_checker_forget_installs(struct therock_checker *checker)
{
	therock_map_clear(&checker->installs, free_probe);
}

static therock_status add_libdirs(therock_ctx *ctx, const therock_install *install,
				  therock_list *dirs)
{
	return install ? therock_list_add_all(ctx, dirs, therock_list_items(&install->libdirs))
		       : THEROCK_OK;
}

static therock_status look(therock_ctx *ctx, struct probe *probe)
{
	AUTO(therock_installs_freep) therock_installs *installs = NULL;
	AUTO(therock_install_freep) therock_install *install = NULL;

	if (strcmp(probe->dir, EVERYWHERE) != 0) {
		TRY(therock_install_probe(ctx, probe->dir, &install));
		return add_libdirs(ctx, install, &probe->libdirs);
	}
	TRY(therock_installs_find(ctx, &installs));
	for (size_t i = 0; i < therock_installs_count(installs); i++)
		TRY(add_libdirs(ctx, therock_installs_get(installs, i), &probe->libdirs));
	return THEROCK_OK;
}

static therock_status add_probed(therock_ctx *ctx, struct therock_checker *checker, const char *dir,
				 therock_list *dirs)
{
	const struct probe *known = therock_map_get(&checker->installs, dir);

	if (!known) {
		AUTO(free_probep) struct probe *probe = calloc(1, sizeof *probe);

		if (!probe)
			return FAIL_MEMORY(ctx);
		TRY(therock_strdup(ctx, &probe->dir, dir));

		const therock_status status = look(ctx, probe);
		if (status == THEROCK_E_NO_MEMORY)
			return status;
		if (status != THEROCK_OK)
			therock_log(ctx, THEROCK_LOG_NOTE, "%s", therock_error_message(ctx));
		TRY(therock_map_add(ctx, &checker->installs, probe->dir, probe));
		known = TAKE(probe);
	}
	return therock_list_add_all(ctx, dirs, therock_list_items(&known->libdirs));
}

therock_status therock_checker_is_install(therock_ctx *ctx, struct therock_checker *checker,
					  const char *dir, bool *is_install)
{
	AUTO_LIST therock_list dirs = { 0 };

	TRY(add_probed(ctx, checker, dir, &dirs));
	*is_install = dirs.count > 0;
	return THEROCK_OK;
}

/* A site is known by its name, or by the core wheel in it, as after pip install --target. */
static therock_status add_site(therock_ctx *ctx, struct therock_checker *checker,
			       struct therock_node *dir, therock_list *dirs)
{
	const bool named = therock_ends_with(dir->path, "-packages");
	const struct therock_node *const prefix = dir->parent->parent->parent;
	struct therock_node *core;

	TRY(therock_view_find(ctx, &checker->loader.view, dir, "_rocm_sdk_core", &core));
	if (named || core)
		TRY(add_probed(ctx, checker, dir->path, dirs));
	return named && *prefix->path ? add_probed(ctx, checker, prefix->path, dirs) : THEROCK_OK;
}

therock_status therock_checker_rocm_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 struct therock_node *file, therock_list *dirs)
{
	if (checker->loader.without_rocm)
		return THEROCK_OK;
	for (struct therock_node *dir = file->parent; *dir->path; dir = dir->parent)
		TRY(add_site(ctx, checker, dir, dirs));
	return add_probed(ctx, checker, EVERYWHERE, dirs);
}
