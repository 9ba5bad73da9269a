/* SPDX-License-Identifier: MIT */
/* The order in which installs are looked for. */
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/hint.h"
#include "install/probe.h"
#include "install/sdk.h"

/* The CMake package passes its variable CMAKE_PREFIX_PATH on in this one. */
#define OWN_PREFIX_PATH "THEROCK_PREFIX_PATH"

static bool is_wanted(const struct therock_search *search)
{
	return !therock_search_is_over(search);
}

static therock_status search_torch(struct therock_search *search)
{
	search->needs_hip = true;

	const therock_status status = therock_probe_torch(search);
	search->needs_hip = false;
	return status;
}

/* A directory that the user named. Without ROCm in it, no other install may be used. */
static therock_status search_named(struct therock_search *search, const char *reason,
				   const char *dir)
{
	const bool decides = !search->found->count;

	if (!dir || !is_wanted(search))
		return THEROCK_OK;
	search->reason = reason;
	TRY(therock_probe_any(search, dir));
	if (!search->found->count)
		TRY(search_torch(search));
	if (!decides || search->found->count)
		return THEROCK_OK;
	return FAIL(search->ctx, THEROCK_E_NO_ROCM,
		    "%s names %s, which %s\n"
		    "  name a ROCm prefix, a venv, a site-packages or a " THEROCK_SDK_PREFIX
		    "* directory",
		    *reason == '-' ? "the ROCm setting" : reason, dir,
		    therock_is_dir(dir) ? "holds no ROCm" : "is not a directory");
}

static therock_status search_variable(struct therock_search *search, const char *name,
				      bool meant_for_rocm)
{
	const char *const value = therock_ctx_getenv(search->ctx, name);
	const size_t hits = search->hits;

	if (!value || !is_wanted(search))
		return THEROCK_OK;
	search->reason = name;
	TRY(therock_probe_any(search, value));
	if (search->hits == hits && meant_for_rocm)
		therock_log(search->ctx, THEROCK_LOG_NOTE, "%s names %s, which holds no ROCm", name,
			    value);
	return THEROCK_OK;
}

/* A part of the list import_sites. */
static therock_status search_import_sites(struct therock_search *search, const char *reason,
					  size_t start, size_t end)
{
	search->reason = reason;
	for (size_t i = start; i < end; i++)
		TRY(therock_probe_site(search, search->import_sites.items[i]));
	return THEROCK_OK;
}

static therock_status search_user_site(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;
	const char *const base = therock_ctx_getenv(ctx, "PYTHONUSERBASE");
	const char *const home = therock_ctx_getenv(ctx, "HOME");
	AUTO_FREE char *dir = NULL;

	if ((!base && !home) || therock_ctx_getenv(ctx, "PYTHONNOUSERSITE"))
		return THEROCK_OK;
	search->reason = "the user's site";
	TRY(therock_path_absolute(ctx, base ? base : home, &dir));
	TRY(therock_sprintf(ctx, &dir, "%s%s", dir, base ? "" : "/.local"));
	return therock_probe_sites_of(search, dir);
}

/* Appends the prefixes of a variable. As in CMake, they are inside the sysroot. */
static therock_status list_prefixes(therock_ctx *ctx, const char *name, therock_list *prefixes)
{
	const char *const sysroot = therock_ctx_sysroot(ctx);
	AUTO_LIST therock_list dirs = { 0 };

	TRY(therock_variable_dirs(ctx, name, &dirs));
	EACH(dir, &dirs)
		TRY(therock_list_addf(ctx, prefixes, "%s%s",
				      therock_path_below(dir, sysroot) ? "" : sysroot, dir));
	return THEROCK_OK;
}

/* People list /usr and /usr/local for other packages. The ROCm there has its own, later, turn. */
static bool is_not_the_systems(const struct therock_search *search, const therock_install *install)
{
	const char *const inside =
		therock_path_below(install->root, therock_ctx_sysroot(search->ctx));

	return strcmp(install->kind, "distro") != 0 &&
	       !(inside &&
		 (therock_after(inside, "/usr/lib") || therock_after(inside, "/usr/local/lib")) &&
		 install->sites.count);
}

/* With a sysroot, the build machine's own ROCm must not replace the other machine's. */
static bool is_not_the_hosts(const struct therock_search *search, const therock_install *install)
{
	return therock_path_below(install->root, therock_ctx_sysroot(search->ctx)) ||
	       !(therock_path_below(install->root, "/usr") ||
		 therock_after(install->root, "/opt/rocm"));
}

/* Directories that were not named for ROCm's sake, so that only one with HIP counts. */
static therock_status search_among(struct therock_search *search, const char *reason,
				   const therock_list *dirs, therock_install_filter accepts)
{
	therock_status status = THEROCK_OK;

	search->reason = reason;
	search->accepts = accepts;
	search->needs_hip = true;
	for (size_t i = 0; i < dirs->count && is_wanted(search) && status == THEROCK_OK; i++)
		status = therock_probe_any(search, dirs->items[i]);
	search->accepts = NULL;
	search->needs_hip = false;
	return status;
}

static therock_status search_prefix_path(struct therock_search *search, const char *name)
{
	AUTO_LIST therock_list prefixes = { 0 };

	TRY(list_prefixes(search->ctx, name, &prefixes));
	return search_among(search, name, &prefixes, is_not_the_systems);
}

/* The first hipcc may be a link into its install, or a link in its install to another package. */
static therock_status search_hipcc(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;
	AUTO_LIST therock_list path = { 0 };
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *hipcc = NULL;

	if (is_wanted(search))
		TRY(therock_variable_dirs(ctx, "PATH", &path));
	for (size_t i = 0; i < path.count && !hipcc; i++)
		TRY(therock_install_path(ctx, path.items[i], "hipcc", &hipcc));
	for (int turn = 0; hipcc && turn < 2; turn++) {
		AUTO_FREE char *dir = NULL;

		if (turn && therock_path_resolve(ctx, therock_ctx_sysroot(ctx), hipcc, &hipcc) ==
				    THEROCK_E_NO_MEMORY)
			return THEROCK_E_NO_MEMORY;
		TRY(therock_path_dir(ctx, hipcc, &dir));
		TRY(therock_list_add_unique(ctx, &dirs, dir));
	}
	return search_among(search, "hipcc on PATH", &dirs, is_not_the_hosts);
}

static therock_status search_below_opt_rocm(struct therock_search *search)
{
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *top = NULL;

	if (is_wanted(search))
		TRY(therock_install_path(search->ctx, therock_ctx_sysroot(search->ctx), "opt/rocm",
					 &top));
	if (top)
		TRY(therock_dir_match(search->ctx, top, "[!.]*", &dirs));
	/* A build for the address sanitizer is never a default. */
	for (size_t i = dirs.count; i--;)
		if (strstr(therock_path_base(dirs.items[i]), "asan"))
			therock_list_remove(&dirs, i);
	therock_list_sort(&dirs, therock_newest_first);
	return search_among(search, "/opt/rocm/*", &dirs, NULL);
}

static therock_status search_system(struct therock_search *search)
{
	static const struct {
		const char *dir;
		const char *stem; /* of versioned prefixes in dir */
		bool sites;
		const char *reason;
	} places[] = {
		{ "/usr/local", NULL, true, "the system's site" },
		{ "/usr", NULL, true, "the system's site" },
		{ "/opt/rocm/core", NULL, false, "/opt/rocm/core" },
		{ "/opt/rocm", "core-", false, "/opt/rocm/core-X.Y" },
		{ "/opt/rocm", NULL, false, "/opt/rocm" },
		{ "/opt", "rocm-", false, "/opt/rocm-X.Y.Z" },
		{ "/usr", NULL, false, "the distribution's /usr" },
	};
	AUTO_FREE char *dir = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places) && is_wanted(search); i++) {
		search->reason = places[i].reason;
		TRY(therock_sprintf(search->ctx, &dir, "%s%s", therock_ctx_sysroot(search->ctx),
				    places[i].dir));
		if (places[i].sites)
			TRY(therock_probe_sites_of(search, dir));
		else if (places[i].stem)
			TRY(therock_probe_versions(search, dir, places[i].stem));
		else
			TRY(therock_probe_prefix(search, dir));
	}
	return THEROCK_OK;
}

/* The environments that the user is working in, the innermost first. */
static therock_status search_environments(struct therock_search *search)
{
	static const char own[] = "libtherock's own environment";

	TRY(search_import_sites(search, "the Python build's environment", 0,
				search->build_site_count));
	TRY(search_prefix_path(search, OWN_PREFIX_PATH));
	search->reason = own;
	TRY(therock_probe_own_site(search, true));
	TRY(search_variable(search, "VIRTUAL_ENV", false));
	TRY(search_variable(search, "CONDA_PREFIX", false));
	TRY(search_import_sites(search, "PYTHONPATH", search->build_site_count,
				search->import_sites.count));
	search->reason = own;
	TRY(therock_probe_own_site(search, false));
	search->reason = "the venv of python3 on PATH";
	TRY(therock_probe_venv_on_path(search));
	TRY(search_user_site(search));
	return search_prefix_path(search, "CMAKE_PREFIX_PATH");
}

/* The places that nobody named as ROCm's. */
static therock_status search_usual(struct therock_search *search)
{
	TRY(search_environments(search));
	TRY(search_system(search));
	TRY(search_hipcc(search));
	TRY(search_below_opt_rocm(search));
	search->reason = "PyTorch's torch/lib";
	return search_torch(search);
}

static void search_clear(struct therock_search *search)
{
	therock_installs_free(search->found);
	therock_list_clear(&search->prefixes);
	therock_list_clear(&search->import_sites);
	therock_list_clear(&search->seen_sites);
}

static therock_status search_start(therock_ctx *ctx, struct therock_search *search)
{
	search->ctx = ctx;
	search->found = calloc(1, sizeof *search->found);
	if (!search->found)
		return FAIL_MEMORY(ctx);
	TRY(list_prefixes(ctx, OWN_PREFIX_PATH, &search->prefixes));
	TRY(list_prefixes(ctx, "CMAKE_PREFIX_PATH", &search->prefixes));
	TRY(therock_build_sites(ctx, &search->import_sites));
	search->build_site_count = search->import_sites.count;
	return therock_variable_dirs(ctx, "PYTHONPATH", &search->import_sites);
}

/*
 * Where the usual search leads to the loaded hipRTC too, its spelling of the paths is kept, so that
 * a program shares the cache and the store with the commands.
 */
static therock_status search_loaded(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;
	AUTO(search_clear) struct therock_search usual = { 0 };
	AUTO_FREE char *loaded = NULL;
	AUTO_FREE char *hiprtc = NULL;

	if (is_wanted(search) && !*therock_ctx_sysroot(ctx))
		TRY(therock_loaded_hiprtc(ctx, &loaded));
	if (!loaded)
		return THEROCK_OK;
	TRY(search_start(ctx, &usual));
	TRY(search_usual(&usual));
	if (usual.found->count)
		TRY(therock_install_hiprtc(ctx, usual.found->items[0], &hiprtc));
	search->reason = "loaded in this process";
	if (hiprtc && therock_same_file(hiprtc, loaded))
		return therock_search_add(search, &usual.found->items[0]);
	return therock_probe_any(search, loaded);
}

static therock_status search_everywhere(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;

	TRY(search_named(search, "--rocm", therock_ctx_rocm(ctx)));
	TRY(search_named(search, "ROCM_PATH", therock_ctx_getenv(ctx, "ROCM_PATH")));
	TRY(search_variable(search, "ROCM_HOME", true));
	TRY(search_variable(search, "HIP_PATH", true));
	TRY(search_loaded(search));
	return search_usual(search);
}

static therock_status find(therock_ctx *ctx, bool all, const char *only, therock_installs **found)
{
	AUTO(search_clear) struct therock_search search = { .all = all, .reason = only };

	TRY(search_start(ctx, &search));
	TRY(only ? therock_probe_any(&search, only) : search_everywhere(&search));
	*found = TAKE(search.found);
	return THEROCK_OK;
}

therock_status therock_installs_find(therock_ctx *ctx, therock_installs **installs)
{
	AUTO(therock_installs_freep) therock_installs *found = NULL;

	*installs = NULL;
	TRY(find(ctx, true, NULL, &found));
	*installs = TAKE(found);
	return THEROCK_OK;
}

therock_status therock_install_probe(therock_ctx *ctx, const char *dir, therock_install **install)
{
	AUTO(therock_installs_freep) therock_installs *found = NULL;

	*install = NULL;
	TRY(find(ctx, false, dir, &found));
	*install = found->count ? TAKE(found->items[0]) : NULL;
	return THEROCK_OK;
}

static therock_status refuse_none(therock_ctx *ctx)
{
	const char *const sysroot = therock_ctx_sysroot(ctx);
	AUTO_FREE char *hint = NULL;

	TRY(therock_hint_rocm(ctx, &hint));
	return FAIL(ctx, THEROCK_E_NO_ROCM,
		    "no ROCm install was found\n"
		    "  searched: ROCM_PATH, ROCM_HOME, HIP_PATH, VIRTUAL_ENV, CONDA_PREFIX,\n"
		    "  PYTHONPATH, CMAKE_PREFIX_PATH, Python's sites, hipcc on PATH,\n"
		    "  %s/opt/rocm*, %s/usr\n"
		    "  %s\n  or set ROCM_PATH to the directory of an install",
		    sysroot, sysroot, hint);
}

therock_status therock_install_choose(therock_ctx *ctx, therock_install **install)
{
	TRY(therock_install_probe(ctx, NULL, install));
	if (!*install)
		return refuse_none(ctx);
	therock_log(ctx, THEROCK_LOG_DEBUG, "using the %s install in %s, found through %s",
		    (*install)->kind, (*install)->root, (*install)->reason);
	return THEROCK_OK;
}

static void release(void *install)
{
	therock_install_free(install);
}

therock_status therock_install_get(therock_ctx *ctx, const therock_install **install)
{
	therock_install *chosen = therock_ctx_slot(ctx, THEROCK_SLOT_INSTALL);

	if (!chosen) {
		TRY(therock_install_choose(ctx, &chosen));
		therock_ctx_fill_slot(ctx, THEROCK_SLOT_INSTALL, chosen, release);
	}
	*install = chosen;
	return THEROCK_OK;
}
