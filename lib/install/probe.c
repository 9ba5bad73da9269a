/* SPDX-License-Identifier: MIT */
/* Recognising the kinds of install in a directory. */
#include "install/probe.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/component.h"
#include "install/sdk.h"

bool therock_search_is_over(const struct therock_search *search)
{
	return !search->all && search->found->count;
}

static const char *identity(const therock_install *install)
{
	return install->libdirs.count ? install->libdirs.items[0] : install->root;
}

therock_status therock_search_add(struct therock_search *search, therock_install **install)
{
	therock_installs *const found = search->found;

	if (search->accepts && !search->accepts(search, *install))
		return THEROCK_OK;
	if (search->hiprtc) {
		AUTO_FREE char *dir = NULL;

		TRY(therock_path_dir(search->ctx, search->hiprtc, &dir));
		if (!therock_install_has_libdir(*install, dir))
			return THEROCK_OK;
		TRY(therock_strdup(search->ctx, &(*install)->hiprtc, search->hiprtc));
	}
	search->hits++;
	for (size_t i = 0; i < found->count; i++)
		if (therock_same_file(identity(found->items[i]), identity(*install)))
			return THEROCK_OK;
	TRY(therock_strdup(search->ctx, &(*install)->reason, search->reason));
	TRY(therock_install_read_version(search->ctx, *install));
	TRY(GROW(search->ctx, found->items, found->count));
	found->items[found->count++] = TAKE(*install);
	return THEROCK_OK;
}

therock_status therock_add_existing(therock_ctx *ctx, therock_list *dirs, const char *dir,
				    const char *name)
{
	AUTO_FREE char *path = NULL;

	TRY(therock_install_path(ctx, dir, name, &path));
	return path && therock_is_dir(path) ? therock_list_add_unique(ctx, dirs, path) : THEROCK_OK;
}

therock_status therock_install_add_support(therock_ctx *ctx, therock_install *install)
{
	AUTO_FREE char *lib = NULL;

	TRY(therock_sprintf(ctx, &lib, "%s/lib", install->root));
	for (size_t i = 0; therock_sdk_subdir(i); i++)
		TRY(therock_add_existing(ctx, &install->libdirs, lib, therock_sdk_subdir(i)));
	return THEROCK_OK;
}

static therock_status exists(therock_ctx *ctx, const char *dir, const char *name, bool *found)
{
	AUTO_FREE char *path = NULL;

	TRY(therock_install_path(ctx, dir, name, &path));
	*found = path != NULL;
	return THEROCK_OK;
}

static therock_status read_kind(therock_ctx *ctx, therock_install *install)
{
	const char *const inside = therock_path_below(install->root, therock_ctx_sysroot(ctx));
	bool conda;

	TRY(exists(ctx, install->root, "conda-meta", &conda));
	if (conda)
		install->kind = "conda";
	else if (inside && (strcmp(inside, "/usr") == 0 || strlen(inside) <= 1))
		install->kind = "distro";
	else if (inside &&
		 (therock_path_below(inside, "/opt/rocm") || therock_after(inside, "/opt/rocm-")))
		install->kind = "amd-package";
	else
		install->kind = "tarball";
	return THEROCK_OK;
}

therock_status therock_prefix_libdirs(therock_ctx *ctx, const char *prefix, therock_list *dirs)
{
	AUTO_LIST therock_list triplets = { 0 };
	AUTO_FREE char *lib = NULL;

	TRY(therock_sprintf(ctx, &lib, "%s/lib", prefix));
	if (MULTIARCH[0])
		TRY(therock_add_existing(ctx, dirs, lib, MULTIARCH));
	/* A sysroot may be for another machine. */
	if (*therock_ctx_sysroot(ctx) &&
	    therock_dir_names(ctx, lib, "*-linux-*", &triplets) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	EACH(triplet, &triplets)
		TRY(therock_add_existing(ctx, dirs, lib, triplet));
	TRY(therock_add_existing(ctx, dirs, prefix, "lib64"));
	return therock_add_existing(ctx, dirs, prefix, "lib");
}

therock_status therock_runtime_find(therock_ctx *ctx, const therock_list *dirs, char **path)
{
	TRY(therock_library_find(ctx, dirs, "amdhip64", path));
	return *path ? THEROCK_OK : therock_library_find(ctx, dirs, "hiprtc", path);
}

static therock_status add_runtime_dir(therock_ctx *ctx, const therock_list *dirs,
				      therock_install *install)
{
	AUTO_FREE char *library = NULL;

	TRY(therock_runtime_find(ctx, dirs, &library));
	if (!library)
		return THEROCK_OK;
	TRY(therock_path_dir(ctx, library, &library));
	return therock_list_add(ctx, &install->libdirs, library);
}

/*
 * An install can be partial. But a distribution or a conda environment often has a stray library,
 * such as rocm_smi, that must not hide a whole ROCm elsewhere; so there only HIP counts.
 */
static therock_status holds_rocm(therock_ctx *ctx, therock_install *install, bool shared,
				 bool *holds)
{
	AUTO_LIST therock_list dirs = { 0 };

	TRY(therock_prefix_libdirs(ctx, install->root, &dirs));
	TRY(add_runtime_dir(ctx, &dirs, install));
	*holds = install->libdirs.count > 0;
	if (*holds)
		return THEROCK_OK;

	const char *const libdir = dirs.count ? dirs.items[shared ? 0 : dirs.count - 1] : NULL;
	TRY(exists(ctx, install->root, "include/hip/hip_runtime_api.h", holds));
	if (!*holds && !shared && libdir)
		TRY(exists(ctx, install->root, ".info/version", holds));
	if (!*holds && !shared)
		TRY(therock_component_any(ctx, install->root, libdir, holds));
	return libdir ? therock_list_add(ctx, &install->libdirs, libdir) : THEROCK_OK;
}

therock_status therock_probe_prefix(struct therock_search *search, const char *dir)
{
	therock_ctx *const ctx = search->ctx;
	AUTO(therock_install_freep) therock_install *install = NULL;
	bool holds;

	if (therock_search_is_over(search))
		return THEROCK_OK;
	install = calloc(1, sizeof *install);
	if (!install)
		return FAIL_MEMORY(ctx);
	TRY(therock_install_path(ctx, dir, "", &install->root));
	if (!install->root)
		return THEROCK_OK;
	TRY(read_kind(ctx, install));

	const bool shared =
		strcmp(install->kind, "conda") == 0 || strcmp(install->kind, "distro") == 0;
	TRY(holds_rocm(ctx, install, shared || search->needs_hip, &holds));
	if (!holds)
		return THEROCK_OK;
	TRY(therock_add_existing(ctx, &install->includedirs, install->root, "include"));
	if (!shared) {
		TRY(therock_install_add_linked(search, install));
		TRY(therock_install_add_support(ctx, install));
	}
	return therock_search_add(search, &install);
}

therock_status therock_probe_libdir(struct therock_search *search, const char *dir)
{
	AUTO(therock_install_freep) therock_install *install = NULL;

	if (therock_search_is_over(search))
		return THEROCK_OK;
	install = calloc(1, sizeof *install);
	if (!install)
		return FAIL_MEMORY(search->ctx);
	install->kind = "tarball";
	TRY(therock_strdup(search->ctx, &install->root, dir));
	TRY(therock_list_add(search->ctx, &install->libdirs, dir));
	TRY(therock_install_add_linked(search, install));
	return therock_search_add(search, &install);
}

int therock_newest_first(const char *a, const char *b)
{
	return strverscmp(b, a);
}

therock_status therock_probe_versions(struct therock_search *search, const char *dir,
				      const char *stem)
{
	AUTO_LIST therock_list prefixes = { 0 };
	AUTO_FREE char *pattern = NULL;
	AUTO_FREE char *real = NULL;

	TRY(therock_install_path(search->ctx, dir, "", &real));
	if (therock_search_is_over(search) || !real)
		return THEROCK_OK;
	TRY(therock_sprintf(search->ctx, &pattern, "%s[0-9]*", stem));
	TRY(therock_dir_match(search->ctx, real, pattern, &prefixes));
	therock_list_sort(&prefixes, therock_newest_first);
	EACH(prefix, &prefixes)
		TRY(therock_probe_prefix(search, prefix));
	return THEROCK_OK;
}
