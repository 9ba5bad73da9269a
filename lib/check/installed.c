/* SPDX-License-Identifier: MIT */
#include "check/installed.h"
#include "check/packages.h"
#include "core/path.h"
#include "core/text.h"
#include "install/sdk.h"

/* The key of the installs that are found without a directory to start from. */
#define EVERYWHERE "*"

struct probe {
	char *dir;
	therock_install *install;
	therock_installs *installs; /* for EVERYWHERE */
	bool is_site;
	therock_list libdirs;
};

static void free_probe(void *value)
{
	struct probe *const probe = value;

	free(probe->dir);
	therock_install_free(probe->install);
	therock_installs_free(probe->installs);
	therock_list_clear(&probe->libdirs);
	free(probe);
}

DEFINE_AUTO(struct probe, free_probe)

void therock_checker_forget_installed(struct therock_checker *checker)
{
	therock_map_clear(&checker->installs, free_probe);
	therock_map_clear(&checker->packages, free_probe);
}

static therock_status add_libdirs(therock_ctx *ctx, const therock_install *install,
				  therock_list *dirs)
{
	return install ? therock_list_add_all(ctx, dirs,
					      therock_list_items(therock_install_libdirs(install)))
		       : THEROCK_OK;
}

typedef therock_status (*look_fn)(therock_ctx *ctx, struct therock_view *view, struct probe *probe);

static therock_status look_for_rocm(therock_ctx *ctx, struct therock_view *view,
				    struct probe *probe)
{
	(void)view;
	if (strcmp(probe->dir, EVERYWHERE) != 0) {
		TRY(therock_install_probe(ctx, probe->dir, &probe->install));
		return add_libdirs(ctx, probe->install, &probe->libdirs);
	}
	TRY(therock_installs_find(ctx, &probe->installs));
	for (size_t i = 0; i < therock_installs_count(probe->installs); i++)
		TRY(add_libdirs(ctx, therock_installs_get(probe->installs, i), &probe->libdirs));
	return THEROCK_OK;
}

/* A site is known by its name, or by what is in it, as after pip install --target. */
static therock_status look_for_packages(therock_ctx *ctx, struct therock_view *view,
					struct probe *probe)
{
	const therock_list *names = NULL;
	struct therock_node *dir;

	TRY(therock_view_find(ctx, view, NULL, probe->dir, &dir));
	if (dir)
		TRY(therock_view_names(ctx, dir, &names));
	probe->is_site = therock_ends_with(probe->dir, "-packages");
	EACH(name, names)
		probe->is_site |= therock_ends_with(name, ".dist-info") ||
				  therock_sdk_kind(name) == THEROCK_SDK_CORE;
	return dir && probe->is_site ? therock_package_dirs(ctx, view, dir, &probe->libdirs)
				     : THEROCK_OK;
}

static therock_status get_probe(therock_ctx *ctx, struct therock_checker *checker, look_fn look,
				const char *dir, const struct probe **result)
{
	struct therock_map *const known =
		look == look_for_rocm ? &checker->installs : &checker->packages;

	*result = therock_map_get(known, dir);
	if (*result)
		return THEROCK_OK;

	AUTO(free_probep) struct probe *probe = calloc(1, sizeof *probe);
	if (!probe)
		return FAIL_MEMORY(ctx);
	TRY(therock_strdup(ctx, &probe->dir, dir));

	const therock_status status = look(ctx, &checker->loader.view, probe);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	if (status != THEROCK_OK)
		therock_log(ctx, THEROCK_LOG_NOTE, "%s", therock_error_message(ctx));
	TRY(therock_map_add(ctx, known, probe->dir, probe));
	*result = TAKE(probe);
	return THEROCK_OK;
}

static therock_status add_probed(therock_ctx *ctx, struct therock_checker *checker, const char *dir,
				 therock_list *dirs)
{
	const struct probe *probe;

	TRY(get_probe(ctx, checker, look_for_rocm, dir, &probe));
	return therock_list_add_all(ctx, dirs, therock_list_items(&probe->libdirs));
}

therock_status therock_checker_install_at(therock_ctx *ctx, struct therock_checker *checker,
					  const char *dir, const therock_install **install)
{
	const struct probe *probe;

	TRY(get_probe(ctx, checker, look_for_rocm, dir, &probe));
	*install = probe->install;
	return THEROCK_OK;
}

/* Moves *at, from a file, up to the site that it is in. *site is NULL if there is none. */
static therock_status find_site(therock_ctx *ctx, struct therock_checker *checker,
				struct therock_node **at, const struct probe **site)
{
	while (!checker->loader.other_machine && *(*at = (*at)->parent)->path) {
		TRY(get_probe(ctx, checker, look_for_packages, (*at)->path, site));
		if ((*site)->is_site)
			return THEROCK_OK;
	}
	*site = NULL;
	return THEROCK_OK;
}

therock_status therock_checker_near_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 struct therock_node *file, therock_list *dirs)
{
	const struct probe *site;

	/* One site may lie inside another, as the packages that setuptools carries do. */
	for (struct therock_node *dir = file;;) {
		TRY(find_site(ctx, checker, &dir, &site));
		if (!site)
			return THEROCK_OK;

		const char *const prefix = dir->parent->parent->parent->path;
		TRY(add_probed(ctx, checker, dir->path, dirs));
		if (therock_ends_with(dir->path, "-packages") && *prefix)
			TRY(add_probed(ctx, checker, prefix, dirs));
		TRY(therock_list_add_all(ctx, dirs, therock_list_items(&site->libdirs)));
	}
}

therock_status therock_checker_rocm_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 therock_list *dirs)
{
	return checker->loader.other_machine ? THEROCK_OK
					     : add_probed(ctx, checker, EVERYWHERE, dirs);
}

therock_status therock_checker_install_for(therock_ctx *ctx, struct therock_checker *checker,
					   struct therock_node *file,
					   const therock_install **install)
{
	const struct probe *probe;

	*install = NULL;
	TRY(find_site(ctx, checker, &file, &probe));
	if (probe)
		TRY(therock_checker_install_at(ctx, checker, probe->dir, install));
	if (*install || checker->loader.other_machine)
		return THEROCK_OK;
	TRY(get_probe(ctx, checker, look_for_rocm, EVERYWHERE, &probe));
	*install = probe->installs ? therock_installs_get(probe->installs, 0) : NULL;
	return THEROCK_OK;
}

therock_status therock_checker_package_of(therock_ctx *ctx, struct therock_checker *checker,
					  struct therock_node *file, const struct therock_node *dir,
					  char **name, const char **below_site)
{
	struct therock_node *top = file;
	const struct probe *site;

	TRY(find_site(ctx, checker, &top, &site));
	if (!site || dir->placed || !therock_list_has(&site->libdirs, dir->path))
		return THEROCK_OK;

	const char *const inside = dir->path + strlen(top->path) + 1;
	/* auditwheel puts a package's libraries in NAME.libs. */
	const size_t length = strcspn(inside, "./");
	const char *const own = file->path + strlen(top->path) + 1;
	if (strcspn(own, "./") == length && strncmp(own, inside, length) == 0)
		return THEROCK_OK;
	*below_site = inside;
	return therock_sprintf(ctx, name, "%.*s", (int)length, inside);
}
