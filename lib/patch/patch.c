/* SPDX-License-Identifier: MIT */
#include "check/checker.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"
#include "patch/attributes.h"
#include "patch/merge.h"
#include "patch/rewrite.h"
#include "rpath/profile.h"

#include <libtherock/patch.h>

struct therock_patch {
	bool changed;
	therock_dtags dtags;
	therock_list old_entries;
	therock_list new_entries;
	therock_list dropped;
};

DEFINE_AUTO(therock_patch, therock_patch_free)

struct request {
	therock_patch_options options;
	therock_rpath_options rpath;
};

static therock_status read_request(therock_ctx *ctx, const therock_patch_options *given,
				   struct request *request)
{
	const therock_patch_options *const options = &request->options;

	TRY(therock_options_read(ctx, &request->options, sizeof request->options, given));
	TRY(therock_options_read(ctx, &request->rpath, sizeof request->rpath, options->rpath));
	if ((unsigned)options->mode > THEROCK_PATCH_ADD ||
	    (options->flags & ~(uint32_t)THEROCK_PATCH_DRY_RUN) ||
	    (unsigned)request->rpath.dtags > THEROCK_DTAGS_RPATH)
		return FAIL(ctx, THEROCK_E_INVALID, "the patch has an unknown mode, flag or tag");
	if (options->mode == THEROCK_PATCH_PROFILE && options->entries)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "entries are given, but the mode takes them from a profile\n"
			    "  use THEROCK_PATCH_SET or THEROCK_PATCH_ADD");
	return THEROCK_OK;
}

/* The default depths are a guess, on which no entry is dropped. */
static therock_status find_sites(therock_ctx *ctx, struct therock_merge *merge)
{
	merge->depth = THEROCK_DEPTH_UNKNOWN;
	TRY(therock_profile_sites(ctx, merge->rpath, NULL, &merge->sites));
	if (!merge->rpath->depths && !merge->rpath->for_path)
		return THEROCK_OK;
	EACH(site, &merge->sites) {
		const int climb = (int)((strlen(site) - strlen("$ORIGIN")) / strlen("/.."));

		merge->depth = climb > merge->depth ? climb : merge->depth;
	}
	return THEROCK_OK;
}

/*
 * A library with no list may find another package's through the DT_RPATH of whatever loads it. A
 * DT_RUNPATH would end that.
 */
static therock_status choose_tag(therock_ctx *ctx, const struct therock_rewrite *file,
				 const struct therock_merge *merge, therock_dtags *dtags)
{
	bool for_rocm = false;
	bool inherits = false;

	EACH(entry, &merge->profile)
		for_rocm |= therock_leads_to_rocm(entry);
	if (for_rocm && !*dtags && !file->links.runpath && !file->links.rpath &&
	    therock_after(therock_path_base(file->elf.name), "lib"))
		TRY(therock_merge_needs_unknown(ctx, merge, &inherits));
	*dtags = inherits ? THEROCK_DTAGS_RPATH : *dtags;
	return THEROCK_OK;
}

static therock_status apply_profile(therock_ctx *ctx, const struct therock_rewrite *file,
				    const struct request *request, therock_patch *patch,
				    therock_dtags *dtags)
{
	const char *const path = file->elf.name;
	const bool dry_run = request->options.flags & THEROCK_PATCH_DRY_RUN;
	AUTO_MERGE struct therock_merge merge = { .name = dry_run ? NULL : path,
						  .rpath = &request->rpath };
	AUTO(therock_list_freep) therock_list *profile = NULL;
	AUTO(therock_report_freep) therock_report *report = NULL;

	TRY(therock_rpath_entries(ctx, &request->rpath, &profile));
	TRY(therock_list_add_all(ctx, &merge.profile, therock_list_items(profile)));
	TRY(therock_list_add_all(ctx, &merge.old, therock_list_items(&patch->old_entries)));
	TRY(find_sites(ctx, &merge));
	TRY(therock_merge_probe(ctx, path, &merge, &report));
	merge.inherited =
		!file->links.runpath && *dtags != THEROCK_DTAGS_RUNPATH && merge.needed.count;
	TRY(choose_tag(ctx, file, &merge, dtags));
	TRY(therock_merge_lists(ctx, &merge, &patch->new_entries, &patch->dropped));
	return therock_merge_note_lost(ctx, path, report, &patch->new_entries, &patch->dropped);
}

/* A list that is set replaces the old one on purpose, so there is no note. */
static therock_status find_dropped(therock_ctx *ctx, therock_patch *patch)
{
	EACH(entry, &patch->old_entries)
		if (!therock_list_has(&patch->new_entries, entry))
			TRY(therock_list_add(ctx, &patch->dropped, entry));
	return therock_list_drop_repeats(ctx, &patch->dropped);
}

static void note_doubtful(therock_ctx *ctx, const char *entry)
{
	const enum therock_runpath_kind kind = therock_runpath_kind(entry);

	if (kind == THEROCK_RUNPATH_MANGLED)
		therock_log(
			ctx, THEROCK_LOG_NOTE,
			"the entry '%s' looks like $ORIGIN after a shell or make has expanded it\n"
			"  put it in single quotes, and in a Makefile write $$ORIGIN",
			entry);
	else if (kind == THEROCK_RUNPATH_UNSAFE)
		therock_log(ctx, THEROCK_LOG_NOTE,
			    "the entry '%s' loads libraries from the user's working directory\n"
			    "  start it with / or $ORIGIN",
			    entry);
}

static therock_status apply_entries(therock_ctx *ctx, const therock_patch_options *options,
				    therock_patch *patch)
{
	therock_list *const list = &patch->new_entries;
	const bool add = options->mode == THEROCK_PATCH_ADD;

	if (add)
		TRY(therock_list_add_all(ctx, list, therock_list_items(&patch->old_entries)));
	for (const char *const *entry = options->entries; entry && *entry; entry++) {
		note_doubtful(ctx, *entry);
		if (!add || !therock_list_has(list, *entry))
			TRY(therock_list_add(ctx, list, *entry));
	}
	/* A lone empty entry is an empty list. */
	if (list->count == 1 && !*list->items[0])
		therock_list_clear(list);
	return find_dropped(ctx, patch);
}

static therock_status replace(therock_ctx *ctx, const struct therock_rewrite *file,
			      const struct stat *status)
{
	AUTO_OUTPUT struct therock_output output = { 0 };
	const char *const name = file->elf.name;

	TRY(therock_output_open(ctx, &output, name, 0600,
				THEROCK_OUTPUT_FOLLOW | THEROCK_OUTPUT_SYNC));
	TRY(therock_rewrite_write(ctx, file, output.fd, name));
	TRY(therock_patch_copy_attributes(ctx, name, file->elf.fd, status, output.fd));
	TRY(therock_output_commit(ctx, &output));
	if (status->st_nlink > 1)
		therock_log(ctx, THEROCK_LOG_NOTE, "%s: its %lu other hard link%s the old RUNPATH",
			    name, (unsigned long)status->st_nlink - 1,
			    status->st_nlink == 2 ? " keeps" : "s keep");
	return THEROCK_OK;
}

static therock_status write_copy(therock_ctx *ctx, const struct therock_rewrite *file,
				 const struct stat *status, const char *path)
{
	AUTO_OUTPUT struct therock_output output = { 0 };

	TRY(therock_output_open(ctx, &output, path, status->st_mode & ACCESSPERMS,
				THEROCK_OUTPUT_FOLLOW | THEROCK_OUTPUT_SYNC));
	if (output.device)
		return FAIL(ctx, THEROCK_E_IO,
			    "cannot write %s: a device cannot be read back and verified\n"
			    "  name a regular file, or ask for a dry run",
			    path);
	TRY(therock_rewrite_write(ctx, file, output.fd, path));
	return therock_output_commit(ctx, &output);
}

/* Whether output leads to the very name that path does; another hard link is a file of its own. */
static therock_status is_in_place(therock_ctx *ctx, const char *path, const char *output,
				  bool *in_place)
{
	AUTO_FREE char *from = NULL;
	AUTO_FREE char *to = NULL;

	*in_place = !output;
	if (!output || !therock_same_file(path, output))
		return THEROCK_OK;
	TRY(therock_path_resolve(ctx, "", path, &from));
	TRY(therock_path_resolve(ctx, "", output, &to));
	*in_place = strcmp(from, to) == 0;
	return THEROCK_OK;
}

static therock_status run(therock_ctx *ctx, const char *path, const struct request *request,
			  therock_patch *patch)
{
	const therock_patch_options *const options = &request->options;
	AUTO_CLOSE int fd = -1;
	AUTO_REWRITE struct therock_rewrite file = { 0 };
	therock_dtags dtags = request->rpath.dtags;
	struct stat status;
	bool in_place;

	TRY(therock_file_open(ctx, path, &fd, &status));
	TRY(therock_rewrite_open(ctx, path, fd, &file));
	TRY(therock_rewrite_entries(ctx, &file, &patch->old_entries));
	TRY(options->mode == THEROCK_PATCH_PROFILE
		    ? apply_profile(ctx, &file, request, patch, &dtags)
		    : apply_entries(ctx, options, patch));
	TRY(therock_rewrite_plan(ctx, &file, &patch->new_entries, dtags));
	patch->changed = file.changed;
	if (*file.list)
		patch->dtags = file.tag == DT_RPATH ? THEROCK_DTAGS_RPATH : THEROCK_DTAGS_RUNPATH;
	if (options->flags & THEROCK_PATCH_DRY_RUN)
		return THEROCK_OK;
	TRY(is_in_place(ctx, path, options->output, &in_place));
	if (!in_place)
		return write_copy(ctx, &file, &status, options->output);
	return file.changed ? replace(ctx, &file, &status) : THEROCK_OK;
}

therock_status therock_patch_file(therock_ctx *ctx, const char *path,
				  const therock_patch_options *options, therock_patch **patch)
{
	AUTO(therock_patch_freep) therock_patch *fresh = calloc(1, sizeof *fresh);
	struct request request;

	if (patch)
		*patch = NULL;
	if (!fresh)
		return FAIL_MEMORY(ctx);
	TRY(read_request(ctx, options, &request));
	TRY(run(ctx, path, &request, fresh));
	if (patch)
		*patch = TAKE(fresh);
	return THEROCK_OK;
}

bool therock_patch_changed(const therock_patch *patch)
{
	return patch->changed;
}

const therock_list *therock_patch_old_entries(const therock_patch *patch)
{
	return &patch->old_entries;
}

const therock_list *therock_patch_new_entries(const therock_patch *patch)
{
	return &patch->new_entries;
}

const therock_list *therock_patch_dropped_entries(const therock_patch *patch)
{
	return &patch->dropped;
}

therock_dtags therock_patch_dtags(const therock_patch *patch)
{
	return patch->dtags;
}

void therock_patch_free(therock_patch *patch)
{
	if (!patch)
		return;
	therock_list_clear(&patch->old_entries);
	therock_list_clear(&patch->new_entries);
	therock_list_clear(&patch->dropped);
	free(patch);
}
