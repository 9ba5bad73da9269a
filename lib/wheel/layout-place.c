/* SPDX-License-Identifier: MIT */
#include "wheel/layout-place.h"
#include "core/context.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"
#include "install/hint.h"
#include "install/sdk.h"
#include "loader/names.h"
#include "patch/merge.h"
#include "target/target.h"
#include "wheel/manylinux.h"

/* For a wheel that serves any Python. */
#define USUAL_PYTHON "3.12"

#define CORE_LIB THEROCK_SDK_CORE_DIR "/lib"
#define LIBRARIES_LIB THEROCK_SDK_LIBRARIES_DIR "/lib"

/* A directory that starts with a slash is absolute; any other is in the site. */
static const struct {
	const char *name;
	const char *prefix;
	const char *packages;
	const char *core;
	const char *libraries; /* NULL for those of a family */
} standards[THEROCK_LAYOUT_COUNT] = {
	{ "venv", "/VENV", "site", CORE_LIB, LIBRARIES_LIB },
	{ "venv-family", "/VENV", "site", CORE_LIB, NULL },
	{ "venv-tarball", "/VENV", "site", "rocm/lib", "rocm/lib" },
	{ "dist-packages", "/usr/local", "dist", CORE_LIB, LIBRARIES_LIB },
	{ "opt-rocm", "/VENV", "site", "/opt/rocm/lib", "/opt/rocm/lib" },
};

/* A file that is named as a library matters even if it is none: the loader would stop at it. */
static bool matters(const struct therock_wheel_member *member)
{
	const char *const name = therock_path_base(member->path);

	return member->kind != THEROCK_WHEEL_PLAIN || therock_ends_with(name, ".so") ||
	       strstr(name, ".so.") || therock_ends_with(name, ".kpack");
}

static const int endings[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

static void hold_signals(sigset_t *held)
{
	struct sigaction action;
	sigset_t blocked;

	sigemptyset(held);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
		    !sigismember(&blocked, endings[i]))
			sigaddset(held, endings[i]);
	sigprocmask(SIG_BLOCK, held, NULL);
}

static bool is_interrupted(const sigset_t *held)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, held);
	return !sigisemptyset(&pending);
}

therock_status therock_unpack(therock_ctx *ctx, const char *path, struct therock_unpacked *unpacked)
{
	const char *const temp = therock_ctx_getenv(ctx, "TMPDIR");
	AUTO_FREE char *name = NULL;

	unpacked->path = path;
	TRY(therock_wheel_open(ctx, path, &unpacked->wheel));
	TRY(therock_sprintf(ctx, &name, "%s/therock-wheel-XXXXXX", temp ? temp : "/tmp"));
	hold_signals(&unpacked->held);
	if (!mkdtemp(name))
		return FAIL_ERRNO(ctx, "cannot make a directory in %s to unpack %s into",
				  temp ? temp : "/tmp", path);
	unpacked->dir = TAKE(name);
	for (size_t i = 0; i < therock_wheel_count(unpacked->wheel); i++) {
		if (!matters(therock_wheel_get(unpacked->wheel, i)))
			continue;
		if (is_interrupted(&unpacked->held))
			return FAIL(ctx, THEROCK_E_CANCELLED, "a signal interrupted the work on %s",
				    path);
		TRY(therock_sprintf(ctx, &name, "%s/%zu", unpacked->dir, i));
		TRY(therock_wheel_extract(ctx, unpacked->wheel, i, name));
	}
	return THEROCK_OK;
}

therock_status therock_unpacked_open(therock_ctx *ctx, const void *data, size_t index, int *fd)
{
	const struct therock_unpacked *const unpacked = data;
	AUTO_FREE char *path = NULL;
	struct stat status;

	TRY(therock_sprintf(ctx, &path, "%s/%zu", unpacked->dir, index));
	return therock_file_open(ctx, path, fd, &status);
}

void therock_unpacked_remove(struct therock_unpacked *unpacked)
{
	if (unpacked->dir)
		therock_remove_tree(unpacked->dir);
	free(TAKE(unpacked->dir));
	sigprocmask(SIG_UNBLOCK, &unpacked->held, NULL);
}

void therock_unpacked_clear(struct therock_unpacked *unpacked)
{
	therock_unpacked_remove(unpacked);
	therock_wheel_free(unpacked->wheel);
}

/* A site that is not PREFIX/lib/PYTHON/site-packages is taken as a target of pip --target. */
static therock_status use_site(therock_ctx *ctx, const char *site, struct therock_layout *layout)
{
	AUTO_VIEW struct therock_view view = { 0 };
	struct therock_node *node;

	layout->name = "site";
	TRY(therock_path_absolute(ctx, site, &layout->site));
	TRY(therock_view_start(ctx, &view));
	TRY(therock_view_find(ctx, &view, NULL, layout->site, &node));
	if (!therock_node_is(node, S_IFDIR))
		return FAIL(ctx, THEROCK_E_NOT_FOUND,
			    "the site %s is not a directory\n  name a site-packages that exists",
			    site);
	TRY(therock_view_find(ctx, &view, node, "pyvenv.cfg", &node));
	if (node)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "the site %s is a venv\n  name its lib/python3.M/site-packages", site);
	TRY(therock_strdup(ctx, &layout->prefix, layout->site));
	for (int up = 0; up < 3 && therock_ends_with(layout->site, "-packages"); up++)
		TRY(therock_path_dir(ctx, layout->prefix, &layout->prefix));
	return THEROCK_OK;
}

static therock_status dir_in(therock_ctx *ctx, const struct therock_layout *layout,
			     const char *name, char **dir)
{
	if (*name == '/')
		return therock_sprintf(ctx, dir, "%s%s", therock_ctx_sysroot(ctx), name);
	return therock_sprintf(ctx, dir, "%s/%s", layout->site, name);
}

static therock_status family_dir(therock_ctx *ctx, const struct therock_layout *layout, char **dir)
{
	const struct therock_table *families;

	TRY(therock_family_table(ctx, &families));
	TRY(therock_sdk_family_dir(
		ctx, families->count ? families->rows[0].fields.items[0] : "none", dir));
	TRY(therock_sprintf(ctx, dir, "%s/lib", *dir));
	return dir_in(ctx, layout, *dir, dir);
}

therock_status therock_layout_make(therock_ctx *ctx, const struct therock_unpacked *unpacked,
				   const char *site, size_t standard, struct therock_layout *layout)
{
	const char *const python = therock_wheel_python(unpacked->wheel);
	const char *const libraries = standards[standard].libraries;

	if (site)
		return use_site(ctx, site, layout);
	layout->name = standards[standard].name;
	TRY(dir_in(ctx, layout, standards[standard].prefix, &layout->prefix));
	TRY(therock_sprintf(ctx, &layout->site, "%s/lib/python%s/%s-packages", layout->prefix,
			    python ? python : USUAL_PYTHON, standards[standard].packages));
	TRY(dir_in(ctx, layout, standards[standard].core, &layout->core));
	return libraries ? dir_in(ctx, layout, libraries, &layout->libraries)
			 : family_dir(ctx, layout, &layout->libraries);
}

void therock_layout_clear(struct therock_layout *layout)
{
	free(layout->site);
	free(layout->prefix);
	free(layout->core);
	free(layout->libraries);
}

therock_status therock_layout_path(therock_ctx *ctx, const struct therock_layout *layout,
				   const struct therock_wheel_member *member, char **path)
{
	static const char *const dirs[] = { [THEROCK_WHEEL_SITE] = "",
					    [THEROCK_WHEEL_SCRIPTS] = "/bin",
					    [THEROCK_WHEEL_DATA] = "",
					    [THEROCK_WHEEL_HEADERS] = "/include" };

	return therock_sprintf(ctx, path, "%s%s/%s",
			       member->scheme == THEROCK_WHEEL_SITE ? layout->site : layout->prefix,
			       dirs[member->scheme], member->path);
}

therock_status therock_layout_place(therock_ctx *ctx, const struct therock_layout *layout,
				    const struct therock_unpacked *unpacked,
				    struct therock_view *view)
{
	AUTO_FREE char *source = NULL;
	AUTO_FREE char *path = NULL;
	struct therock_node *dir;

	for (size_t i = 0; i < therock_wheel_count(unpacked->wheel); i++) {
		const struct therock_wheel_member *const member =
			therock_wheel_get(unpacked->wheel, i);

		TRY(therock_layout_path(ctx, layout, member, &path));
		if (matters(member)) {
			TRY(therock_sprintf(ctx, &source, "%s/%zu", unpacked->dir, i));
			TRY(therock_view_place(ctx, view, path, source));
		} else {
			/* An entry may lead through any directory, and back out of it. */
			TRY(therock_path_dir(ctx, path, &path));
			TRY(therock_view_place_dir(ctx, view, path, &dir));
		}
	}
	return THEROCK_OK;
}

/* Sets *dir to where a library that comes with ROCm would be. */
static therock_status rocm_dir(therock_ctx *ctx, const struct therock_layout *layout,
			       const char *name, char **dir)
{
	const char *wheel;
	const char *subdir;

	TRY(therock_core_subdir(ctx, name, &subdir));
	if (subdir)
		return therock_sprintf(ctx, dir, "%s/%s", layout->core, subdir);
	TRY(therock_library_home(ctx, name, &wheel, &subdir));
	if (wheel && strcmp(wheel, "libraries") == 0)
		return therock_strdup(ctx, dir, layout->libraries);
	/* Only a whole install has a library that is in none of the wheels. */
	if (!wheel && strcmp(layout->core, layout->libraries) != 0)
		return dir_in(ctx, layout, "/opt/rocm/lib", dir);
	return therock_strdup(ctx, dir, layout->core);
}

therock_status therock_layout_assume(therock_ctx *ctx, const struct therock_layout *layout,
				     const char *name, bool foreign, struct therock_view *view)
{
	AUTO_FREE char *path = NULL;
	bool of_system = false;
	bool oneapi;
	bool rocm;

	if (strchr(name, '/'))
		return THEROCK_OK;
	TRY(therock_wheel_comes_with(ctx, "rocm", name, &rocm));
	TRY(therock_wheel_is_vendor_library(ctx, "oneapi", name, &oneapi));
	if (foreign)
		TRY(therock_is_system_library(ctx, name, &of_system));
	/* A name with auditwheel's hash is the wheel's own copy, which ROCm does not have. */
	if (rocm && therock_after(name + therock_library_stem_length(name), ".so"))
		TRY(rocm_dir(ctx, layout, name, &path));
	else if (oneapi)
		TRY(therock_sprintf(ctx, &path, "%s/lib", layout->prefix));
	else if (of_system)
		TRY(dir_in(ctx, layout, "/usr/lib", &path));
	else
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &path, "%s/%s", path, name));
	return therock_view_assume(ctx, view, path);
}
