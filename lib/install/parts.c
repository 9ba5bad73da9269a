/* SPDX-License-Identifier: MIT */
/* From a path that the user gave, which may be a part of an install, to the install. */
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/component.h"
#include "install/probe.h"
#include "install/sdk.h"

static therock_status probe_whole(struct therock_search *search, const char *dir)
{
	therock_ctx *const ctx = search->ctx;
	const size_t hits = search->hits;
	AUTO_FREE char *near = NULL;

	if (therock_sdk_kind(therock_path_base(dir)) && therock_is_dir(dir)) {
		TRY(therock_path_dir(ctx, dir, &near));
		return therock_probe_wheels(search, near);
	}
	TRY(therock_probe_prefix(search, dir));
	/* ROCM_PATH=/opt/rocm is usual, even where its links to the real prefix are absent. */
	if (search->hits == hits) {
		TRY(therock_sprintf(ctx, &near, "%s/core", dir));
		TRY(therock_probe_prefix(search, near));
		TRY(therock_probe_versions(search, dir, "core-"));
	}
	if (search->hits == hits)
		TRY(therock_probe_site(search, dir));
	return therock_probe_environment(search, dir);
}

/* Whether a directory of this name is inside an install, as lib/llvm/bin and hip/include are. */
static bool is_part(const char *dir)
{
	static const char *const names[] = { "bin",   "cmake", "hip",  "include",
					     "lib64", "lib",   "llvm", "share" };
	const char *const name = therock_path_base(dir);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return name - dir >= 5 && therock_after(name - 5, "/lib/") && strstr(name, "-linux-");
}

/* ROCm 5 kept a directory for each package, such as /opt/rocm/hip, of links to its own files. */
static therock_status links_to_parent(therock_ctx *ctx, const char *dir, bool *links)
{
	const char *const sysroot = therock_ctx_sysroot(ctx);
	AUTO_FREE char *libdir = NULL;
	AUTO_FREE char *library = NULL;
	AUTO_FREE char *twin = NULL;
	struct stat status;

	*links = false;
	TRY(therock_install_path(ctx, dir, "../.info/version", &twin));
	if (twin || therock_ends_with(dir, "/hip"))
		TRY(therock_install_path(ctx, dir, "lib", &libdir));
	if (libdir)
		TRY(therock_component_find_any(ctx, libdir, &library));
	if (!library || lstat(library, &status) != 0)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &twin, "../lib/%s", therock_path_base(library)));
	TRY(therock_install_path(ctx, dir, twin, &twin));
	if (twin && therock_path_resolve(ctx, sysroot, twin, &twin) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	/* The parent must hold the file itself: /opt/rocm/lib is a link the other way, to core. */
	TRY(therock_path_dir(ctx, libdir, &libdir));
	if (therock_path_resolve(ctx, sysroot, libdir, &libdir) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	*links = twin && therock_same_file(twin, library) && !therock_path_below(twin, libdir);
	return THEROCK_OK;
}

static therock_status probe_upwards(struct therock_search *search, const char *start)
{
	const size_t hits = search->hits;
	AUTO_FREE char *dir = NULL;
	bool links;

	TRY(therock_strdup(search->ctx, &dir, start));
	for (;;) {
		TRY(links_to_parent(search->ctx, dir, &links));
		if (!links)
			TRY(probe_whole(search, dir));
		if (search->hits > hits || !(links || is_part(dir)))
			return THEROCK_OK;
		TRY(therock_path_dir(search->ctx, dir, &dir));
	}
}

/* /lib is often a link to /usr/lib, whose prefix is the one with the headers. */
static therock_status probe_dir(struct therock_search *search, const char *dir)
{
	const char *const sysroot = therock_ctx_sysroot(search->ctx);
	const char *const inside = therock_path_below(dir, sysroot);
	AUTO_FREE char *real = NULL;

	if (inside &&
	    (therock_path_below(inside, "/lib") || therock_path_below(inside, "/lib64") ||
	     therock_path_below(inside, "/bin")) &&
	    therock_path_resolve(search->ctx, sysroot, dir, &real) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	return probe_upwards(search, real ? real : dir);
}

static therock_status probe_library(struct therock_search *search, const char *file)
{
	const size_t hits = search->hits;
	AUTO_FREE char *dir = NULL;

	TRY(therock_path_dir(search->ctx, file, &dir));
	search->hiprtc = file;

	therock_status status = probe_dir(search, dir);
	if (status == THEROCK_OK && search->hits == hits)
		status = therock_probe_libdir(search, dir);
	search->hiprtc = NULL;
	return status;
}

therock_status therock_probe_any(struct therock_search *search, const char *path)
{
	AUTO_FREE char *absolute = NULL;
	AUTO_FREE char *found = NULL;

	TRY(therock_path_absolute(search->ctx, path, &absolute));
	TRY(therock_install_path(search->ctx, absolute, "", &found));
	if (found && therock_is_hiprtc_file(absolute) && therock_is_file(found))
		return probe_library(search, found);
	/* HIP_PATH=PREFIX/hip outlived that directory, which ROCm 6 removed. */
	if (!found && therock_ends_with(absolute, "/hip"))
		return probe_dir(search, absolute);
	return found && therock_is_dir(found) ? probe_dir(search, absolute) : THEROCK_OK;
}
