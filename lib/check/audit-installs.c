/* SPDX-License-Identifier: MIT */
/* Findings on which ROCm the closure has: two installs, two copies, or not the intended one. */
#include "check/audit.h"
#include "core/path.h"
#include "core/text.h"

#define WHEEL_DIR "/_rocm_sdk_"

static char *last_of(char *text, const char *part)
{
	char *last = NULL;

	for (; (text = strstr(text, part)); text++)
		last = text;
	return last;
}

static void cut_end(char *text, const char *end)
{
	if (therock_ends_with(text, end))
		text[strlen(text) - strlen(end)] = '\0';
}

/* Cuts a directory of libraries, in place, to the prefix or the site that it belongs to. */
static void cut_to_install(char *dir)
{
	/* These give each component a prefix of its own. */
	static const char *const stores[] = { "/nix/store/", "/gnu/store/", "/opt/spack/" };
	static const char *const support[] = { "/rocm_sysdeps/lib", "/host-math/lib", "/llvm/lib" };
	char *at = strstr(dir, WHEEL_DIR);

	if (at) {
		*at = '\0';
		/* Both halves of a split between lib and lib64 are one environment. */
		if ((at = last_of(dir, "/lib64/python")))
			memmove(at + 4, at + 6, strlen(at + 6) + 1);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(stores); i++)
		if ((at = strstr(dir, stores[i])))
			at[strlen(stores[i]) - 1] = '\0';
	if ((at = strstr(dir, "/glibc-hwcaps/")))
		*at = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(support); i++)
		cut_end(dir, support[i]);
	at = strrchr(dir, '/');
	if (at && (strstr(at, "-linux-") ||
		   (at - dir >= 4 && strncmp(at - 4, "/lib", 4) == 0 && !strchr(at, '.'))))
		*at = '\0';
	cut_end(dir, "/lib64");
	cut_end(dir, "/lib");
}

/* A library may be a link into another tree. It is of both. */
struct home {
	char *opened;
	char *real;
};

static void clear_home(struct home *home)
{
	free(home->opened);
	free(home->real);
}

static therock_status install_of(therock_ctx *ctx, const struct therock_view *view,
				 const struct therock_node *dir, char **install)
{
	TRY(therock_strdup(ctx, install, dir->path));
	cut_to_install(*install);
	if (strcmp(*install, view->sysroot) == 0)
		TRY(therock_sprintf(ctx, install, "%s/usr", view->sysroot));
	return THEROCK_OK;
}

static therock_status find_home(therock_ctx *ctx, struct therock_view *view,
				const struct therock_object *object, struct home *home)
{
	const struct therock_node *const real = object->image->node->parent;
	struct therock_node *opened;

	TRY(therock_view_find(ctx, view, NULL, object->origin, &opened));
	TRY(install_of(ctx, view, opened ? opened : real, &home->opened));
	return install_of(ctx, view, real, &home->real);
}

static therock_status report_mixed(therock_ctx *ctx, struct therock_audit *audit,
				   const struct therock_object *one, const struct home *first,
				   const struct therock_object *other, const struct home *second)
{
	AUTO_FREE char *fix = NULL;

	if (other->via == THEROCK_VIA_ENVIRONMENT || one->via == THEROCK_VIA_ENVIRONMENT)
		TRY(therock_strdup(ctx, &fix, "take ROCm's directories out of LD_LIBRARY_PATH"));
	else
		TRY(therock_sprintf(
			ctx, &fix,
			"install %s in %s too, and see that the search list of %s reaches it",
			therock_object_name(other), first->opened,
			therock_object_name(other->loader ? other->loader : one)));
	return therock_report_add(ctx, audit->report, "mixed-installs", THEROCK_SEVERITY_WARNING,
				  fix,
				  "two ROCm installs are loaded: %s is from %s, and %s from %s",
				  therock_object_name(one), first->opened,
				  therock_object_name(other), second->opened);
}

static therock_status find_mixed(therock_ctx *ctx, struct therock_audit *audit)
{
	struct therock_view *const view = &audit->checker->loader.view;
	AUTO(clear_home) struct home first = { 0 };
	AUTO(clear_home) struct home home = { 0 };
	const struct therock_object *one = NULL;

	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];
		bool counts = true;

		if (!object->image->rocm)
			continue;
		TRY(find_home(ctx, view, object, one ? &home : &first));
		/* A component that was just built belongs to no install yet. */
		if (i == 0 && !strstr(object->path, WHEEL_DIR))
			TRY(therock_checker_is_install(ctx, audit->checker, first.opened, &counts));
		if (!one)
			one = counts ? object : NULL;
		else if (strcmp(home.opened, first.opened) != 0 &&
			 strcmp(home.real, first.real) != 0)
			return report_mixed(ctx, audit, one, &first, object, &home);
	}
	return THEROCK_OK;
}

static bool is_of_rocm(const struct therock_object *object)
{
	return object->image->rocm || strstr(object->path, WHEEL_DIR);
}

/* The loader never opens one inode twice, so two objects are always two copies. */
static bool are_copies(const struct therock_image *a, const struct therock_image *b)
{
	if (a->rocm && b->rocm)
		return strcmp(a->rocm, b->rocm) == 0;
	return a->links.soname && b->links.soname && strcmp(a->links.soname, b->links.soname) == 0;
}

static therock_status find_copy(therock_ctx *ctx, struct therock_audit *audit, size_t index)
{
	const struct therock_object *const object = audit->objects[index];

	for (size_t i = 0; i < index; i++) {
		const struct therock_object *const other = audit->objects[i];

		if (!are_copies(object->image, other->image) ||
		    !(is_of_rocm(object) || is_of_rocm(other)))
			continue;
		return therock_report_add(
			ctx, audit->report, "duplicate-runtime", THEROCK_SEVERITY_ERROR,
			"build every library against one ROCm and its SONAMEs, bundle no copy of "
			"it, "
			"and keep _rocm_sdk_devel off every search list",
			"two copies of one ROCm library are loaded: %s, and %s for %s", other->path,
			object->path, therock_object_name(object->loader ? object->loader : other));
	}
	return THEROCK_OK;
}

therock_status therock_audit_installs(therock_ctx *ctx, struct therock_audit *audit)
{
	TRY(find_mixed(ctx, audit));
	for (size_t i = 1; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];

		TRY(find_copy(ctx, audit, i));
		if (object->shadowed)
			TRY(therock_report_add(ctx, audit->report, "shadowed",
					       THEROCK_SEVERITY_WARNING,
					       "take that directory out of LD_LIBRARY_PATH, or "
					       "link with --dtags=rpath, "
					       "which comes before it",
					       "LD_LIBRARY_PATH gives %s in place of %s, which the "
					       "RUNPATH of %s names",
					       object->path, object->shadowed,
					       therock_object_name(object->loader)));
	}
	return THEROCK_OK;
}
