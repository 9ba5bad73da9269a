/* SPDX-License-Identifier: MIT */
/* Recognising the kinds of install in a directory. */
#include "install/probe.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"

static bool is_over(const struct therock_search *search)
{
	return !search->all && search->found->count;
}

static const char *identity(const therock_install *install)
{
	return install->libdirs.count ? install->libdirs.items[0] : install->root;
}

static therock_status add_found(struct therock_search *search, therock_install **install)
{
	therock_installs *const found = search->found;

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

static therock_status add_existing(therock_ctx *ctx, therock_list *dirs, const char *dir,
				   const char *name)
{
	AUTO_FREE char *path = NULL;

	TRY(therock_install_path(ctx, dir, name, &path));
	return path && therock_is_dir(path) ? therock_list_add_unique(ctx, dirs, path) : THEROCK_OK;
}

/* TheRock keeps the libraries that its own depend on below lib. */
static therock_status add_support_libdirs(therock_ctx *ctx, therock_install *install)
{
	static const char *const names[] = { "lib/rocm_sysdeps/lib", "lib/host-math/lib",
					     "lib/llvm/lib" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		TRY(add_existing(ctx, &install->libdirs, install->root, names[i]));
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

static therock_status list_libdirs(therock_ctx *ctx, const char *prefix, therock_list *dirs)
{
	AUTO_LIST therock_list triplets = { 0 };
	AUTO_FREE char *lib = NULL;

	TRY(therock_sprintf(ctx, &lib, "%s/lib", prefix));
	if (MULTIARCH[0])
		TRY(add_existing(ctx, dirs, lib, MULTIARCH));
	/* A sysroot may be for another machine. */
	if (*therock_ctx_sysroot(ctx) &&
	    therock_dir_names(ctx, lib, "*-linux-*", &triplets) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	EACH(triplet, &triplets)
		TRY(add_existing(ctx, dirs, lib, triplet));
	TRY(add_existing(ctx, dirs, prefix, "lib64"));
	return add_existing(ctx, dirs, prefix, "lib");
}

static therock_status find_runtime(therock_ctx *ctx, const therock_list *dirs,
				   therock_install *install)
{
	AUTO_FREE char *library = NULL;

	TRY(therock_library_find(ctx, dirs, "amdhip64", &library));
	if (!library)
		TRY(therock_library_find(ctx, dirs, "hiprtc", &library));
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

	TRY(list_libdirs(ctx, install->root, &dirs));
	TRY(find_runtime(ctx, &dirs, install));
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

	if (is_over(search))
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
	TRY(holds_rocm(ctx, install, shared, &holds));
	if (!holds)
		return THEROCK_OK;
	TRY(add_existing(ctx, &install->includedirs, install->root, "include"));
	if (!shared)
		TRY(add_support_libdirs(ctx, install));
	return add_found(search, &install);
}

static int newest_first(const char *a, const char *b)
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
	if (is_over(search) || !real)
		return THEROCK_OK;
	TRY(therock_sprintf(search->ctx, &pattern, "%s[0-9]*", stem));
	TRY(therock_dir_match(search->ctx, real, pattern, &prefixes));
	therock_list_sort(&prefixes, newest_first);
	EACH(prefix, &prefixes)
		TRY(therock_probe_prefix(search, prefix));
	return THEROCK_OK;
}

/* Fedora's Python puts wheels in lib or in lib64, by their tags. Both are one environment. */
static therock_status add_twin_site(therock_ctx *ctx, therock_list *sites)
{
	AUTO_FREE char *twin = NULL;

	TRY(therock_path_dir(ctx, sites->items[0], &twin));
	TRY(therock_path_dir(ctx, twin, &twin));

	const char *const rest = sites->items[0] + strlen(twin);
	if (therock_ends_with(twin, "/lib"))
		TRY(therock_sprintf(ctx, &twin, "%s64%s", twin, rest));
	else if (therock_ends_with(twin, "/lib64"))
		TRY(therock_sprintf(ctx, &twin, "%.*s%s", (int)strlen(twin) - 2, twin, rest));
	else
		return THEROCK_OK;
	return therock_same_file(twin, sites->items[0]) ? THEROCK_OK
							: add_existing(ctx, sites, twin, "");
}

static therock_status add_wheels(therock_ctx *ctx, therock_install *install,
				 const therock_list *wheels, const char *stem,
				 therock_list *libdirs)
{
	EACH(wheel, wheels) {
		if (!therock_after(therock_path_base(wheel), stem) ||
		    strchr(therock_path_base(wheel), '.'))
			continue;
		const size_t before = libdirs->count + install->includedirs.count;

		TRY(add_existing(ctx, libdirs, wheel, "lib"));
		TRY(add_existing(ctx, &install->includedirs, wheel, "include"));
		if (!install->root && libdirs->count + install->includedirs.count > before)
			TRY(therock_strdup(ctx, &install->root, wheel));
	}
	return THEROCK_OK;
}

static therock_status probe_wheels(struct therock_search *search, const char *site)
{
	therock_ctx *const ctx = search->ctx;
	AUTO(therock_install_freep) therock_install *install = calloc(1, sizeof *install);
	AUTO_LIST therock_list wheels = { 0 };

	if (!install)
		return FAIL_MEMORY(ctx);
	install->kind = "pip";
	TRY(therock_list_add(ctx, &install->sites, site));
	TRY(add_twin_site(ctx, &install->sites));
	EACH(dir, &install->sites)
		TRY(therock_dir_match(ctx, dir, "_rocm_sdk_*", &wheels));
	TRY(add_wheels(ctx, install, &wheels, "_rocm_sdk_core", &install->libdirs));
	TRY(add_wheels(ctx, install, &wheels, "_rocm_sdk_libraries", &install->libdirs));
	if (install->root)
		TRY(add_support_libdirs(ctx, install));
	/* Alone, the devel tree is a whole prefix. Beside the others, it holds second copies. */
	TRY(add_wheels(ctx, install, &wheels, "_rocm_sdk_devel",
		       install->root ? &install->devel_libdirs : &install->libdirs));
	return install->root ? add_found(search, &install) : THEROCK_OK;
}

therock_status therock_probe_site(struct therock_search *search, const char *dir)
{
	AUTO_FREE char *site = NULL;

	if (is_over(search))
		return THEROCK_OK;
	TRY(therock_install_path(search->ctx, dir, "", &site));
	if (!site)
		return THEROCK_OK;
	TRY(probe_wheels(search, site));
	/* A tarball unpacked there, which JAX's RUNPATH also reaches. */
	TRY(therock_sprintf(search->ctx, &site, "%s/rocm", site));
	return therock_probe_prefix(search, site);
}

therock_status therock_probe_sites_of(struct therock_search *search, const char *prefix)
{
	static const char *const libs[] = { "lib", "lib64" };
	static const char *const names[] = { "site-packages", "dist-packages" };
	therock_ctx *const ctx = search->ctx;
	AUTO_FREE char *path = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(libs) && !is_over(search); i++) {
		AUTO_LIST therock_list pythons = { 0 };

		TRY(therock_install_path(ctx, prefix, libs[i], &path));
		if (path)
			TRY(therock_dir_match(ctx, path, "python3*", &pythons));
		therock_list_sort(&pythons, newest_first);
		EACH(python, &pythons)
			for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
				TRY(therock_sprintf(ctx, &path, "%s/%s", python, names[j]));
				TRY(therock_probe_site(search, path));
			}
	}
	return THEROCK_OK;
}

therock_status therock_probe_any(struct therock_search *search, const char *dir)
{
	therock_ctx *const ctx = search->ctx;
	AUTO_FREE char *absolute = NULL;
	AUTO_FREE char *near = NULL;
	const size_t hits = search->hits;

	TRY(therock_path_absolute(ctx, dir, &absolute));
	if (therock_after(therock_path_base(absolute), "_rocm_sdk_") && therock_is_dir(absolute)) {
		TRY(therock_path_dir(ctx, absolute, &near));
		return probe_wheels(search, near);
	}
	TRY(therock_probe_prefix(search, absolute));
	/* ROCM_PATH=/opt/rocm is usual, even where its links to the real prefix are absent. */
	if (search->hits == hits) {
		TRY(therock_sprintf(ctx, &near, "%s/core", absolute));
		TRY(therock_probe_prefix(search, near));
		TRY(therock_probe_versions(search, absolute, "core-"));
	}
	if (search->hits == hits)
		TRY(therock_probe_site(search, absolute));
	TRY(therock_probe_sites_of(search, absolute));
	/* Where Debian's pip puts what it installs under a --prefix. */
	TRY(therock_sprintf(ctx, &near, "%s/local", absolute));
	return therock_probe_sites_of(search, near);
}
