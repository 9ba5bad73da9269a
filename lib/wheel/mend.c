/* SPDX-License-Identifier: MIT */
/* Which binaries of a wheel change, and changing them. */
#include "wheel/mend.h"
#include "core/path.h"
#include "core/text.h"
#include "patch/patch.h"
#include "patch/rewrite.h"
#include "wheel/manylinux.h"
#include "wheel/spool.h"

#include <fnmatch.h>

struct mender {
	const struct therock_mending *mending;
	struct therock_wheel_binaries binaries;
	bool for_rocm; /* or else the profile is for libraries that we do not know by name */
};

/* A binary while it is open. */
struct opened {
	char *name;
	int fd;
	struct therock_rewrite file;
};

static void clear_mender(struct mender *mender)
{
	struct therock_wheel_binaries *const binaries = &mender->binaries;

	for (size_t i = 0; i < binaries->count; i++) {
		therock_list_clear(&binaries->items[i].needed);
		therock_list_clear(&binaries->items[i].entries);
	}
	free(binaries->items);
	therock_list_clear(&binaries->pythons);
	therock_list_free(binaries->profile);
}

static void clear_opened(struct opened *opened)
{
	therock_rewrite_clear(&opened->file);
	therock_closep(&opened->fd);
	free(opened->name);
}

therock_status therock_mend_check(therock_ctx *ctx, const struct therock_wheel_writing *writing)
{
	AUTO(therock_list_freep) therock_list *entries = NULL;

	if (writing->rpath->depths || writing->rpath->for_path)
		return FAIL(
			ctx, THEROCK_E_INVALID,
			"--depth and --for do not apply to a wheel: each file gets the list for "
			"its own depth");
	return therock_rpath_entries(ctx, writing->rpath, &entries);
}

/* What a binary needs from outside the wheel and the system. */
struct needs {
	bool rocm;
	bool other;
};

static therock_status find_needs(therock_ctx *ctx, const struct mender *mender,
				 const struct therock_wheel_binary *binary, struct needs *needs)
{
	EACH(needed, &binary->needed) {
		bool of_system;
		bool rocm;

		TRY(therock_is_system_library(ctx, needed, &of_system));
		if (therock_wheel_binaries_find(&mender->binaries, needed) || of_system ||
		    therock_after(needed, "libpython3"))
			continue;
		TRY(therock_wheel_is_vendor_library(ctx, "rocm", needed, &rocm));
		needs->rocm |= rocm;
		needs->other |= !rocm;
	}
	/* dlopen() searches the caller's list, which is the only sign of what it will ask for. */
	EACH(entry, &binary->entries)
		needs->rocm |= mender->for_rocm && therock_patch_is_rocm_entry(entry);
	return THEROCK_OK;
}

/* Adds the way out to the message of a binary that cannot be read or patched. */
static therock_status offer_exclusion(therock_ctx *ctx, therock_status status)
{
	if (status != THEROCK_E_FORMAT && status != THEROCK_E_UNSUPPORTED)
		return status;
	return FAIL(ctx, status, "%s\n  to leave the file as it is, give --exclude=PATTERN",
		    therock_error_message(ctx));
}

static therock_status open_binary(therock_ctx *ctx, const struct therock_mending *mending,
				  struct therock_wheel_entry *entry, struct opened *opened)
{
	TRY(therock_sprintf(ctx, &opened->name, "%s: %s", mending->contents->origin,
			    entry->member.name));
	TRY(mending->fetch(ctx, mending->data, entry, &opened->fd));
	return offer_exclusion(ctx,
			       therock_rewrite_open(ctx, opened->name, opened->fd, &opened->file));
}

static therock_status apply(therock_ctx *ctx, const struct therock_mending *mending,
			    struct therock_wheel_entry *entry, struct therock_rewrite *file,
			    const therock_list *list, therock_dtags dtags)
{
	AUTO_OUTPUT struct therock_output scratch = { 0 };

	TRY(offer_exclusion(ctx, therock_rewrite_plan(ctx, file, list, dtags)));
	if (!file->changed)
		return THEROCK_OK;
	TRY(therock_scratch_open(ctx, &scratch));
	TRY(offer_exclusion(ctx, therock_rewrite_write(ctx, file, scratch.fd, scratch.path)));
	TRY(mending->store(ctx, mending->data, entry, scratch.fd));
	return therock_list_add(ctx, mending->writing->patched, entry->member.name);
}

static bool is_excluded(const struct therock_mending *mending,
			const struct therock_wheel_binary *binary)
{
	for (const char *const *pattern = mending->writing->excluded; pattern && *pattern;
	     pattern++)
		if (fnmatch(*pattern, binary->entry->member.name, 0) == 0 ||
		    fnmatch(*pattern, binary->file_name, 0) == 0)
			return true;
	return false;
}

static therock_status mend_direct(therock_ctx *ctx, struct mender *mender,
				  struct therock_wheel_binary *binary)
{
	const struct therock_mending *const mending = mender->mending;
	AUTO(clear_opened) struct opened opened = { .fd = -1 };
	AUTO_LIST therock_list list = { 0 };
	therock_dtags dtags = mending->writing->rpath->dtags;
	struct needs needs = { 0 };

	if (is_excluded(mending, binary))
		return THEROCK_OK;
	TRY(open_binary(ctx, mending, binary->entry, &opened));
	if (therock_rewrite_obstacle(&opened.file))
		return THEROCK_OK;
	TRY(therock_list_add_all(ctx, &binary->needed,
				 therock_list_items(&opened.file.links.needed)));
	TRY(therock_rewrite_entries(ctx, &opened.file, &binary->entries));
	TRY(find_needs(ctx, mender, binary, &needs));
	binary->direct = mending->all || needs.rocm || (needs.other && !mender->for_rocm);
	if (!binary->direct)
		return THEROCK_OK;
	/* A library with no list may find another package's through its user's DT_RPATH. */
	if (!dtags && !mending->all && !binary->entries.count && needs.other && mender->for_rocm &&
	    therock_after(binary->file_name, "lib"))
		dtags = THEROCK_DTAGS_RPATH;
	TRY(therock_wheel_binary_new_list(ctx, &mender->binaries, binary, &list));
	return apply(ctx, mending, binary->entry, &opened.file, &list, dtags);
}

static bool same_items(const therock_list *a, const therock_list *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

/* Such a binary needs no profile, but it has to find the library that does. */
static therock_status mend_indirect(therock_ctx *ctx, struct mender *mender,
				    const struct therock_wheel_binary *binary)
{
	AUTO(clear_opened) struct opened opened = { .fd = -1 };
	AUTO_LIST therock_list list = { 0 };

	TRY(therock_wheel_binary_new_list(ctx, &mender->binaries, binary, &list));
	if (same_items(&list, &binary->entries))
		return THEROCK_OK;
	TRY(open_binary(ctx, mender->mending, binary->entry, &opened));
	return apply(ctx, mender->mending, binary->entry, &opened.file, &list,
		     mender->mending->writing->rpath->dtags);
}

static void find_indirect(const struct therock_wheel_binaries *binaries)
{
	for (bool more = true; more;) {
		more = false;
		for (size_t i = 0; i < binaries->count; i++) {
			struct therock_wheel_binary *const binary = &binaries->items[i];

			EACH(needed, &binary->needed) {
				const struct therock_wheel_binary *const other =
					therock_wheel_binaries_find(binaries, needed);

				if (!binary->direct && !binary->indirect && other &&
				    (other->direct || other->indirect))
					more = binary->indirect = true;
			}
		}
	}
}

static int by_file_name(const void *left, const void *right)
{
	const struct therock_wheel_binary *const a = left;
	const struct therock_wheel_binary *const b = right;
	const int order = strcmp(a->file_name, b->file_name);

	return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

static therock_status collect(therock_ctx *ctx, const struct therock_contents *contents,
			      struct therock_wheel_binaries *binaries)
{
	for (size_t i = 0; i < contents->count; i++) {
		struct therock_wheel_entry *const entry = &contents->entries[i];

		if (entry->member.kind != THEROCK_WHEEL_BINARY ||
		    entry->member.scheme == THEROCK_WHEEL_HEADERS)
			continue;
		if (binaries->count == THEROCK_WHEEL_MAX_BINARIES)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "%s has more than the limit of %d binaries", contents->origin,
				    THEROCK_WHEEL_MAX_BINARIES);
		TRY(GROW(ctx, binaries->items, binaries->count));
		binaries->items[binaries->count].entry = entry;
		binaries->items[binaries->count++].file_name =
			therock_path_base(entry->member.path);
	}
	if (binaries->count)
		qsort(binaries->items, binaries->count, sizeof *binaries->items, by_file_name);
	return THEROCK_OK;
}

static therock_status survey(therock_ctx *ctx, struct mender *mender)
{
	const char *const python = mender->mending->python;
	struct therock_wheel_binaries *const binaries = &mender->binaries;
	AUTO(therock_list_freep) therock_list *known = NULL;

	if (!python)
		TRY(therock_python_list(ctx, &known));
	TRY(therock_list_add_all(ctx, &binaries->pythons, therock_list_items(known)));
	if (!binaries->pythons.count)
		TRY(therock_list_add(ctx, &binaries->pythons, python ? python : "3"));
	TRY(therock_wheel_binaries_profile(ctx, binaries, 1));
	mender->for_rocm =
		binaries->rpath->profile && therock_same_name(binaries->rpath->profile, "local");
	EACH(entry, binaries->profile)
		mender->for_rocm |= therock_patch_is_rocm_entry(entry);
	return collect(ctx, mender->mending->contents, binaries);
}

therock_status therock_mend(therock_ctx *ctx, const struct therock_mending *mending)
{
	AUTO(clear_mender) struct mender mender = { .mending = mending };
	struct therock_wheel_binaries *const binaries = &mender.binaries;

	binaries->rpath = mending->writing->rpath;
	TRY(survey(ctx, &mender));
	for (size_t i = 0; i < binaries->count; i++)
		TRY(mend_direct(ctx, &mender, &binaries->items[i]));
	find_indirect(binaries);
	for (size_t i = 0; i < binaries->count; i++)
		if (binaries->items[i].indirect)
			TRY(mend_indirect(ctx, &mender, &binaries->items[i]));
	therock_list_sort(mending->writing->patched, strcmp);
	return THEROCK_OK;
}
