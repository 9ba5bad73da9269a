/* SPDX-License-Identifier: MIT */
/* The order in which installs are looked for. */
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/hint.h"
#include "install/probe.h"

static bool is_wanted(const struct therock_search *search)
{
	return search->all || !search->found->count;
}

/* A directory that the user named. Without ROCm in it, nothing else may stand in. */
static therock_status search_named(struct therock_search *search, const char *reason,
				   const char *dir)
{
	const bool decides = !search->found->count;

	if (!dir || !is_wanted(search))
		return THEROCK_OK;
	search->reason = reason;
	TRY(therock_probe_any(search, dir));
	if (!decides || search->found->count)
		return THEROCK_OK;
	return FAIL(search->ctx, THEROCK_E_NO_ROCM,
		    "%s names %s, which %s\n"
		    "  name a ROCm prefix, a venv, a site-packages or a _rocm_sdk_* directory",
		    reason, dir, therock_is_dir(dir) ? "holds no ROCm" : "is not a directory");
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

static therock_status search_user_sites(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;
	const char *const path = therock_ctx_getenv(ctx, "PYTHONPATH");
	const char *const base = therock_ctx_getenv(ctx, "PYTHONUSERBASE");
	const char *const home = therock_ctx_getenv(ctx, "HOME");
	AUTO_LIST therock_list sites = { 0 };
	AUTO_FREE char *dir = NULL;

	search->reason = "PYTHONPATH";
	if (path)
		TRY(therock_list_split(ctx, &sites, path, ':'));
	EACH(site, &sites) {
		if (!therock_is_dir(site))
			continue;
		TRY(therock_path_absolute(ctx, site, &dir));
		TRY(therock_probe_site(search, dir));
	}
	if ((!base && !home) || therock_ctx_getenv(ctx, "PYTHONNOUSERSITE"))
		return THEROCK_OK;
	search->reason = "the user's site";
	TRY(therock_path_absolute(ctx, base ? base : home, &dir));
	TRY(therock_sprintf(ctx, &dir, "%s%s", dir, base ? "" : "/.local"));
	return therock_probe_sites_of(search, dir);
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

/* The places that nobody named. */
static therock_status search_usual(struct therock_search *search)
{
	TRY(search_variable(search, "VIRTUAL_ENV", false));
	TRY(search_variable(search, "CONDA_PREFIX", false));
	TRY(search_user_sites(search));
	return search_system(search);
}

static void search_clear(struct therock_search *search)
{
	therock_installs_free(search->found);
	therock_list_clear(&search->prefixes);
}

static therock_status search_start(therock_ctx *ctx, struct therock_search *search)
{
	search->ctx = ctx;
	search->found = calloc(1, sizeof *search->found);
	return search->found ? THEROCK_OK : FAIL_MEMORY(ctx);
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
	return FAIL(
		ctx, THEROCK_E_NO_ROCM,
		"no ROCm install was found\n"
		"  searched: ROCM_PATH, ROCM_HOME, HIP_PATH, VIRTUAL_ENV, CONDA_PREFIX, PYTHONPATH, the user's and\n"
		"  the system's Python sites, %s/opt/rocm*, %s/usr\n"
		"  %s\n  or set ROCM_PATH to the directory of an install",
		sysroot, sysroot, hint);
}

therock_status therock_install_choose(therock_ctx *ctx, therock_install **install)
{
	TRY(therock_install_probe(ctx, NULL, install));
	if (!*install)
		return refuse_none(ctx);
	therock_log(ctx, THEROCK_LOG_DEBUG, "using the %s install in %s, found by way of %s",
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
