/* SPDX-License-Identifier: MIT */
/* Second copies of the chosen install's libraries, where a program would meet them. */
#include "check/packages.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "doctor/diagnosis.h"
#include "install/install.h"
#include "install/sdk.h"
#include "loader/names.h"

enum {
	FEW = 3
};

/* Sets *own to the install's library that the file at path is a second copy of, or to NULL. */
static therock_status original_of(therock_ctx *ctx, const therock_install *install,
				  const char *path, char **own)
{
	AUTO_FREE char *stem = NULL;
	AUTO_FREE char *real = NULL;
	AUTO_FREE char *real_own = NULL;

	free(TAKE(*own));
	TRY(therock_rocm_stem(ctx, path, &stem));
	if (stem && therock_is_file(path))
		TRY(therock_library_find(ctx, therock_install_libdirs(install),
					 stem + strlen("lib"), own));
	if (!*own)
		return THEROCK_OK;
	/* A hard link is a copy all the same: it looks for its own libraries in another place. */
	TRY(therock_path_resolve(ctx, "", path, &real));

	const therock_status status =
		therock_path_resolve(ctx, therock_ctx_sysroot(ctx), *own, &real_own);
	if (status != THEROCK_OK || strcmp(real, real_own) == 0)
		free(TAKE(*own));
	return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
}

/* Sets *text to the first few copies in dir, or to NULL. */
static therock_status copies_in(therock_ctx *ctx, const therock_install *install, const char *dir,
				char **text)
{
	AUTO_LIST therock_list paths = { 0 };
	AUTO_LIST therock_list copies = { 0 };
	AUTO_LIST therock_list originals = { 0 };
	AUTO_FREE char *own = NULL;

	free(TAKE(*text));
	if (!therock_install_has_libdir(install, dir))
		TRY(therock_dir_match(ctx, dir, "lib*.so*", &paths));
	EACH(path, &paths) {
		TRY(original_of(ctx, install, path, &own));
		if (own && !therock_list_has(&originals, own)) {
			TRY(therock_list_add(ctx, &originals, own));
			TRY(therock_list_add(ctx, &copies, path));
		}
	}
	return copies.count ? therock_list_some(ctx, &copies, FEW, "", text) : THEROCK_OK;
}

static therock_status split_variable(therock_ctx *ctx, const char *name, char other_separator,
				     therock_list *entries)
{
	AUTO_FREE char *value = NULL;

	TRY(therock_strdup(ctx, &value, therock_ctx_getenv(ctx, name)));
	for (char *at = value; at && (at = strchr(at, other_separator));)
		*at = ':';
	return value ? therock_list_split(ctx, entries, value, ':') : THEROCK_OK;
}

static therock_status examine_loader_variables(therock_ctx *ctx, therock_diagnosis *diagnosis)
{
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_LIST therock_list files = { 0 };
	AUTO_FREE char *text = NULL;

	TRY(split_variable(ctx, "LD_LIBRARY_PATH", ';', &dirs));
	TRY(therock_list_drop_repeats(ctx, &dirs));
	EACH(dir, &dirs) {
		TRY(copies_in(ctx, diagnosis->chosen, *dir ? dir : ".", &text));
		if (text)
			TRY(therock_report_add(
				ctx, diagnosis->report, "conflicting-variables",
				THEROCK_SEVERITY_WARNING,
				"take that directory out of LD_LIBRARY_PATH",
				"LD_LIBRARY_PATH leads to %s, which a program will load "
				"instead of the chosen ROCm's",
				text));
	}
	TRY(split_variable(ctx, "LD_PRELOAD", ' ', &files));
	EACH(file, &files) {
		TRY(original_of(ctx, diagnosis->chosen, file, &text));
		if (text)
			TRY(therock_report_add(
				ctx, diagnosis->report, "conflicting-variables",
				THEROCK_SEVERITY_WARNING, "take that file out of LD_PRELOAD",
				"LD_PRELOAD names %s, a second copy of %s", file, text));
	}
	return THEROCK_OK;
}

static therock_status add_sites(therock_ctx *ctx, const char *variable, therock_list *sites)
{
	const char *const prefix = therock_ctx_getenv(ctx, variable);
	AUTO_LIST therock_list libs = { 0 };
	AUTO_LIST therock_list pythons = { 0 };

	if (prefix)
		TRY(therock_dir_match(ctx, prefix, "lib*", &libs));
	EACH(lib, &libs)
		TRY(therock_dir_match(ctx, lib, "python3*", &pythons));
	EACH(python, &pythons)
		TRY(therock_dir_match(ctx, python, "*-packages", sites));
	return THEROCK_OK;
}

/* The library directories of the packages in the active environments, and beside ROCm's wheels. */
static therock_status list_package_dirs(therock_ctx *ctx, const therock_install *install,
					therock_list *dirs)
{
	const char *const root = therock_install_root(install);
	const char *const wheel = therock_sdk_find(root);
	AUTO_VIEW struct therock_view view = { 0 };
	AUTO_LIST therock_list sites = { 0 };
	AUTO_FREE char *path = NULL;

	if (wheel)
		TRY(therock_list_addf(ctx, &sites, "%.*s", (int)(wheel - root), root));
	TRY(add_sites(ctx, "VIRTUAL_ENV", &sites));
	TRY(add_sites(ctx, "CONDA_PREFIX", &sites));
	TRY(therock_view_start(ctx, &view));
	EACH(site, &sites) {
		struct therock_node *node;

		TRY(therock_path_absolute(ctx, site, &path));
		TRY(therock_view_find(ctx, &view, NULL, path, &node));
		if (therock_node_is(node, S_IFDIR))
			TRY(therock_package_dirs(ctx, &view, node, dirs));
	}
	return therock_list_drop_repeats(ctx, dirs);
}

therock_status therock_examine_copies(therock_ctx *ctx, therock_diagnosis *diagnosis)
{
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *text = NULL;

	TRY(examine_loader_variables(ctx, diagnosis));
	TRY(list_package_dirs(ctx, diagnosis->chosen, &dirs));
	EACH(dir, &dirs) {
		TRY(copies_in(ctx, diagnosis->chosen, dir, &text));
		if (text)
			TRY(therock_report_add(
				ctx, diagnosis->report, "second-copy", THEROCK_SEVERITY_WARNING,
				"install a build of that package that uses the chosen ROCm, or do "
				"not load it together with code that does",
				"a package carries its own copy of ROCm's libraries, and a program "
				"that loads both copies may crash: %s",
				text));
	}
	return THEROCK_OK;
}
