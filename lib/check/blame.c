/* SPDX-License-Identifier: MIT */
#include "check/blame.h"
#include "check/installed.h"
#include "check/nearby.h"
#include "core/path.h"
#include "core/text.h"

enum {
	ALIKE = 12, /* how many first characters two symbols of one library share */
	FAMILY = 3, /* "hip", "roc" or "hsa", in both a symbol and its library's name */
};

/* Either some versions or a symbol. */
struct want {
	const therock_list *versions;
	const struct therock_import *import;
};

void therock_blame_clear(struct therock_blame *blame)
{
	free(blame->remark);
	free(blame->fix);
}

static therock_status satisfies(therock_ctx *ctx, struct therock_image *image,
				const struct want *want, bool *result)
{
	const therock_status status = therock_image_read_symbols(ctx, image, image->node->path);
	uint64_t steps = 0;

	*result = image->symbols != NULL;
	if (*result && want->import)
		*result = therock_symbols_define(image->symbols, want->import, &steps);
	EACH(version, want->versions)
		*result = *result && therock_symbols_define_version(image->symbols, version);
	return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
}

/* Looks for another file of the library's name that has what is wanted. */
static therock_status find_copy(therock_ctx *ctx, const struct therock_audit *audit,
				const struct therock_object *asker,
				const struct therock_object *library, const struct want *want,
				struct therock_candidate *copy)
{
	const char *const name = therock_object_name(library);
	AUTO_LIST therock_list dirs = { 0 };
	bool serves = false;

	/* The C library works only with its own loader. */
	if (library->loader && library->via != THEROCK_VIA_INTERPRETER &&
	    !therock_after(name, "libc.so.") &&
	    audit->report->finding_count < THEROCK_MAX_EXPLAINED) {
		/* Another file may have loaded the library before the asker's list was tried. */
		TRY(therock_audit_searched_dirs(ctx, audit, asker, &dirs));
		TRY(therock_audit_searched_dirs(ctx, audit, library->loader, &dirs));
		TRY(therock_audit_other_dirs(ctx, audit, library->loader, name, &dirs));
		if (asker != library->loader)
			TRY(therock_audit_other_dirs(ctx, audit, asker, name, &dirs));
	}
	for (size_t i = 0; i < dirs.count && !serves; i++) {
		TRY(therock_audit_try_dir(ctx, audit, dirs.items[i], name, copy));
		if (copy->image)
			TRY(satisfies(ctx, copy->image, want, &serves));
	}
	if (!serves)
		*copy = (struct therock_candidate){ 0 };
	return THEROCK_OK;
}

static bool is_of_system(const struct therock_object *object)
{
	return object->via == THEROCK_VIA_CACHE || object->via == THEROCK_VIA_DEFAULT;
}

static therock_status advise_copy(therock_ctx *ctx, const struct therock_audit *audit,
				  const struct therock_candidate *copy, struct therock_blame *blame)
{
	const struct therock_object *const library = blame->library;
	AUTO_FREE char *path = NULL;

	TRY(therock_sprintf(ctx, &path, "%s/%s", copy->dir->path, therock_object_name(library)));
	TRY(therock_sprintf(ctx, &blame->remark, "; another copy, %s, has what is needed", path));
	/* A RUNPATH is searched before the system, but the system's files must not be patched. */
	if (is_of_system(library) && !is_of_system(library->loader) && !library->preloaded)
		return therock_audit_advise_entry(ctx, audit, library->loader, copy->dir,
						  &blame->fix);
	TRY(therock_shell_word(ctx, path, &path));
	if (library->via == THEROCK_VIA_ENVIRONMENT)
		return therock_sprintf(ctx, &blame->fix,
				       "take %s out of LD_LIBRARY_PATH, or load the other copy "
				       "first: LD_PRELOAD=%s",
				       library->entry, path);
	return therock_sprintf(
		ctx, &blame->fix, "%s %s, or load the other copy first: LD_PRELOAD=%s",
		is_of_system(library) ? "update" : "update or remove", library->path, path);
}

static therock_status advise_update(therock_ctx *ctx, const struct therock_object *asker,
				    struct therock_blame *blame)
{
	return therock_sprintf(ctx, &blame->fix,
			       "use the release of %s that %s was built with, or build %s again "
			       "with this one",
			       therock_object_name(blame->library), therock_object_name(asker),
			       therock_object_name(asker));
}

therock_status therock_blame_versions(therock_ctx *ctx, const struct therock_audit *audit,
				      const struct therock_object *asker,
				      const therock_list *versions, struct therock_blame *blame)
{
	struct therock_candidate copy;

	TRY(find_copy(ctx, audit, asker, blame->library, &(struct want){ .versions = versions },
		      &copy));
	if (copy.image)
		return advise_copy(ctx, audit, &copy, blame);
	if (therock_after(versions->items[0], "GLIBC_"))
		return therock_sprintf(ctx, &blame->fix,
				       "build %s on a system whose glibc is as old as this one's, "
				       "or run it on a newer system",
				       therock_object_name(asker));
	return advise_update(ctx, asker, blame);
}

/* The most first characters that an export of a library shares with name. */
static size_t likeness(const therock_symbols *symbols, const char *name)
{
	const char *other;
	size_t most = 0;

	for (size_t i = 0; (other = therock_symbols_next_export(symbols, &i));) {
		size_t length = 0;

		while (name[length] && name[length] == other[length])
			length++;
		most = length > most ? length : most;
	}
	return most;
}

/* A version names its library. Else it is the one with a copy that serves, or the likeliest. */
static therock_status find_library(therock_ctx *ctx, const struct therock_audit *audit,
				   const struct therock_object *asker, const struct want *want,
				   struct therock_blame *blame, struct therock_candidate *copy)
{
	const struct therock_import *const import = want->import;
	size_t most = 0;

	if (import->version && import->version->library) {
		blame->library = therock_closure_find(&audit->closure, import->version->library);
		return blame->library ? find_copy(ctx, audit, asker, blame->library, want, copy)
				      : THEROCK_OK;
	}
	for (size_t i = 0; i < asker->image->links.needed.count && !copy->image; i++) {
		const struct therock_object *const library =
			therock_closure_edge(&audit->closure, asker, i)->to;

		if (!library || !library->image->symbols || i >= THEROCK_MAX_EXPLAINED)
			continue;
		TRY(find_copy(ctx, audit, asker, library, want, copy));

		const size_t score = likeness(library->image->symbols, import->name);
		/* hipMalloc is HIP's, but hipblasCreate is not. */
		const bool likely =
			score >= ALIKE ||
			(library->image->rocm && score >= FAMILY &&
			 (score > FAMILY + 1 || !strchr(LOWER_CASE, import->name[FAMILY])));
		if (copy->image || (likely && score > most)) {
			most = score;
			blame->library = library;
			blame->guessed = !copy->image;
		}
	}
	return THEROCK_OK;
}

static therock_status try_unlinked(therock_ctx *ctx, const struct therock_audit *audit,
				   const struct therock_node *dir, const char *name,
				   const struct want *want, struct therock_candidate *found)
{
	char family[FAMILY + 1] = { 0 };
	AUTO_FREE char *stem = NULL;
	bool serves = false;

	memccpy(family, want->import->name, '\0', FAMILY);
	if (strcasestr(name, family))
		TRY(therock_rocm_stem(ctx, name, &stem));
	if (stem)
		TRY(therock_audit_try_dir(ctx, audit, dir->path, name, found));
	if (found->image && found->image->links.soname)
		TRY(satisfies(ctx, found->image, want, &serves));
	if (!serves)
		*found = (struct therock_candidate){ 0 };
	return THEROCK_OK;
}

/* Looks for a ROCm library, beside those that are loaded, that the file was not linked with. */
static therock_status find_unlinked(therock_ctx *ctx, const struct therock_audit *audit,
				    const struct want *want, struct therock_candidate *found)
{
	const struct therock_node *last = NULL;

	for (size_t i = 1; i < audit->count && !found->image; i++) {
		struct therock_node *const dir = audit->objects[i]->image->node->parent;
		const therock_list *names;

		if (!audit->objects[i]->image->rocm || dir == last)
			continue;
		last = dir;
		TRY(therock_view_names(ctx, dir, &names));
		for (size_t j = 0; j < names->count && !found->image; j++)
			TRY(try_unlinked(ctx, audit, dir, names->items[j], want, found));
	}
	return THEROCK_OK;
}

therock_status therock_blame_symbol(therock_ctx *ctx, const struct therock_audit *audit,
				    const struct therock_object *asker,
				    const struct therock_import *import,
				    struct therock_blame *blame)
{
	const struct want want = { .import = import };
	struct therock_candidate found = { 0 };

	if (audit->report->finding_count < THEROCK_MAX_EXPLAINED) {
		TRY(find_library(ctx, audit, asker, &want, blame, &found));
		if (found.image)
			return advise_copy(ctx, audit, &found, blame);
		TRY(find_unlinked(ctx, audit, &want, &found));
	}
	if (found.image) {
		blame->library = NULL;
		TRY(therock_sprintf(ctx, &blame->remark, "; %s is in %s/%s, which is not loaded",
				    import->name, found.dir->path, found.image->links.soname));
		return therock_sprintf(ctx, &blame->fix, "link %s with -l:%s",
				       therock_object_name(asker), found.image->links.soname);
	}
	if (blame->library && (!blame->guessed || blame->library->image->rocm))
		return advise_update(ctx, asker, blame);
	return therock_sprintf(
		ctx, &blame->fix,
		"link %s with the library that defines it (-Wl,-z,defs reports this at "
		"link time); if a host program or library defines it, name "
		"that file: therock check --preload=FILE",
		therock_object_name(asker));
}
