/* SPDX-License-Identifier: MIT */
/* The Python environments that no variable names: a build's, our own, and the one on PATH. */
#include "core/context.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/probe.h"

/* The directory of our own wheel in a site. */
#define OWN_PACKAGE "therock"

static therock_status is_venv(therock_ctx *ctx, const char *prefix, bool *venv)
{
	AUTO_FREE char *path = NULL;

	TRY(therock_install_path(ctx, prefix, "pyvenv.cfg", &path));
	*venv = path != NULL;
	return THEROCK_OK;
}

/*
 * The length of the start of a directory on PATH that is a PEP 517 build's environment, or 0.
 * No variable announces one, so it is known by name: pip-build-env-X for pip, build-env-X for
 * build, and builds-vN/X for uv.
 */
static size_t build_root_length(const char *dir)
{
	const char *at = strstr(dir, "build-env-");

	if (!at && (at = strstr(dir, "/builds-v")))
		at = strchr(at + 1, '/');
	return at ? (size_t)(strchrnul(at + 1, '/') - dir) : 0;
}

therock_status therock_build_sites(therock_ctx *ctx, therock_list *sites)
{
	/* pip has two prefixes: for build-system.requires, and for what the backend adds. */
	static const char *const names[] = { "", "/overlay", "/normal" };
	const char *const path = therock_ctx_getenv(ctx, "PATH");
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *prefix = NULL;

	if (path && !*therock_ctx_sysroot(ctx) && strstr(path, "build"))
		TRY(therock_list_split(ctx, &dirs, path, ':'));
	EACH(dir, &dirs) {
		const int length = (int)build_root_length(dir);

		for (size_t i = 0; length && *dir == '/' && i < ARRAY_SIZE(names); i++) {
			TRY(therock_sprintf(ctx, &prefix, "%.*s%s", length, dir, names[i]));
			TRY(therock_environment_sites(ctx, prefix, sites));
		}
		/* A later one belongs to an outer build. */
		if (length)
			break;
	}
	return THEROCK_OK;
}

therock_status therock_probe_own_site(struct therock_search *search, bool only_venv)
{
	therock_ctx *const ctx = search->ctx;
	AUTO_FREE char *site = NULL;
	AUTO_FREE char *prefix = NULL;
	const char *own;
	bool venv;

	if (therock_search_is_over(search) || *therock_ctx_sysroot(ctx))
		return THEROCK_OK;
	TRY(therock_own_dir(ctx, THEROCK_DIR_PREFIX, &own));
	TRY(therock_strdup(ctx, &prefix, own));
	if (strcmp(therock_path_base(own), OWN_PACKAGE) == 0) {
		TRY(therock_path_dir(ctx, own, &site));
		TRY(therock_sprintf(ctx, &prefix, "%s/../../..", site));
	}
	TRY(is_venv(ctx, prefix, &venv));
	if (site && (venv || !only_venv))
		return therock_probe_site(search, site);
	return venv && !only_venv ? therock_probe_environment(search, prefix) : THEROCK_OK;
}

therock_status therock_probe_venv_on_path(struct therock_search *search)
{
	therock_ctx *const ctx = search->ctx;
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *python = NULL;
	AUTO_FREE char *prefix = NULL;
	bool venv;

	if (!therock_search_is_over(search) && !*therock_ctx_sysroot(ctx))
		TRY(therock_variable_dirs(ctx, "PATH", &dirs));
	EACH(dir, &dirs) {
		TRY(therock_install_path(ctx, dir, "python3", &python));
		if (!python)
			continue;
		TRY(therock_path_dir(ctx, dir, &prefix));
		TRY(is_venv(ctx, prefix, &venv));
		return venv ? therock_probe_environment(search, prefix) : THEROCK_OK;
	}
	return THEROCK_OK;
}

therock_status therock_probe_torch(struct therock_search *search)
{
	AUTO_FREE char *torch = NULL;

	EACH(site, &search->seen_sites) {
		TRY(therock_sprintf(search->ctx, &torch, "%s/torch", site));
		TRY(therock_probe_prefix(search, torch));
	}
	return THEROCK_OK;
}
