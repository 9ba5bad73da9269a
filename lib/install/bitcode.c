/* SPDX-License-Identifier: MIT */
/* Where an install keeps its device libraries, the bitcode files that GPU code links. */
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/probe.h"

struct lookup {
	therock_ctx *ctx;
	char *llvm; /* the major version of the LLVM library that comgr loads, or NULL */
	char *found;
};

static void lookup_clear(struct lookup *lookup)
{
	free(lookup->llvm);
	free(lookup->found);
}

static therock_status try_dir(struct lookup *lookup, const char *dir, const char *name)
{
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *file = NULL;

	if (!lookup->found)
		TRY(therock_install_path(lookup->ctx, dir, name, &path));
	if (path)
		TRY(therock_install_path(lookup->ctx, path, "ocml.bc", &file));
	if (file)
		lookup->found = TAKE(path);
	return THEROCK_OK;
}

/* Appends the directories dir/STEM<version>, newest first. LLVM cannot read later bitcode. */
static therock_status list_versions(const struct lookup *lookup, const char *dir, const char *stem,
				    therock_list *dirs)
{
	AUTO_FREE char *real = NULL;
	AUTO_FREE char *pattern = NULL;

	TRY(therock_install_path(lookup->ctx, dir, "", &real));
	TRY(therock_sprintf(lookup->ctx, &pattern, "%s%s*", stem,
			    lookup->llvm ? lookup->llvm : "[0-9]"));
	if (real)
		TRY(therock_dir_match(lookup->ctx, real, pattern, dirs));
	therock_list_sort(dirs, therock_newest_first);
	return THEROCK_OK;
}

/* The places in an LLVM prefix: its top, and clang's resource directory. */
static therock_status try_llvm(struct lookup *lookup, const char *prefix, const char *name)
{
	AUTO_LIST therock_list resources = { 0 };
	AUTO_FREE char *dir = NULL;

	TRY(therock_sprintf(lookup->ctx, &dir, "%s/%s", prefix, name));
	TRY(try_dir(lookup, dir, "amdgcn/bitcode"));
	TRY(therock_sprintf(lookup->ctx, &dir, "%s/lib/clang", dir));
	TRY(list_versions(lookup, dir, "", &resources));
	EACH(resource, &resources) {
		TRY(try_dir(lookup, resource, "lib/amdgcn/bitcode"));
		TRY(try_dir(lookup, resource, "amdgcn/bitcode"));
	}
	return THEROCK_OK;
}

static therock_status try_prefix(struct lookup *lookup, const char *prefix)
{
	/* AMD's, TheRock's, AMD's before 6.2, and Fedora's. */
	static const char *const names[] = { "", "lib/llvm", "llvm", "lib64/rocm/llvm" };
	AUTO_LIST therock_list debian = { 0 };
	AUTO_FREE char *lib = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(names) && !lookup->found; i++)
		TRY(try_llvm(lookup, prefix, names[i]));
	TRY(therock_sprintf(lookup->ctx, &lib, "%s/lib", prefix));
	TRY(list_versions(lookup, lib, "llvm-", &debian));
	EACH(llvm, &debian)
		TRY(try_llvm(lookup, llvm, ""));
	return THEROCK_OK;
}

/* Reads comgr's LLVM version, and appends the directories of its RPATH, where that LLVM may be. */
static therock_status read_comgr(struct lookup *lookup, const therock_install *install,
				 therock_list *dirs)
{
	AUTO_LIST therock_list needed = { 0 };
	AUTO_FREE char *hiprtc = NULL;
	AUTO_FREE char *comgr = NULL;

	const therock_status status =
		therock_install_compiler(lookup->ctx, install, &hiprtc, &comgr);
	if (status != THEROCK_OK)
		return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
	TRY(therock_library_needs(lookup->ctx, comgr, &needed));
	EACH(name, &needed) {
		const char *const rest = therock_after(name, "libLLVM");
		const char *const version = rest ? strpbrk(rest, DIGITS) : NULL;

		if (version)
			TRY(therock_sprintf(lookup->ctx, &lookup->llvm, "%.*s",
					    (int)strspn(version, DIGITS), version));
	}
	return therock_library_search_dirs(lookup->ctx, comgr, dirs, NULL);
}

therock_status therock_install_device_libs(therock_ctx *ctx, const therock_install *install,
					   char **dir)
{
	AUTO(lookup_clear) struct lookup lookup = { .ctx = ctx };
	AUTO_LIST therock_list libdirs = { 0 };
	AUTO_FREE char *prefix = NULL;

	free(TAKE(*dir));
	TRY(therock_list_add_all(ctx, &libdirs, therock_list_items(&install->libdirs)));
	TRY(therock_list_add_all(ctx, &libdirs, therock_list_items(&install->devel_libdirs)));
	TRY(read_comgr(&lookup, install, &libdirs));
	TRY(try_prefix(&lookup, install->root));
	for (size_t i = 0; i < libdirs.count && !lookup.found; i++) {
		TRY(try_dir(&lookup, libdirs.items[i], "amdgcn/bitcode"));
		TRY(therock_path_dir(ctx, libdirs.items[i], &prefix));
		TRY(try_prefix(&lookup, prefix));
	}
	/* Nix keeps them in a package that no RPATH leads to, and names it to clang. */
	if (therock_ctx_getenv(ctx, "HIP_DEVICE_LIB_PATH"))
		TRY(try_dir(&lookup, therock_ctx_getenv(ctx, "HIP_DEVICE_LIB_PATH"), ""));
	*dir = TAKE(lookup.found);
	return THEROCK_OK;
}
