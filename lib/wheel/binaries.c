/* SPDX-License-Identifier: MIT */
/* Directories here are those of a venv, such as ROOT "/bin". */
#include "wheel/binaries.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"
#include "patch/merge.h"

#include <stdio.h>

#define SITE_FORMAT "/lib/python%s/site-packages"

/* The prefix's own name, so that a path which climbs out of it stays out. */
#define ROOT "/prefix"

struct view {
	const struct therock_wheel_binaries *binaries;
	const struct therock_wheel_binary *binary;
};

struct therock_wheel_binary *
therock_wheel_binaries_find(const struct therock_wheel_binaries *binaries, const char *file_name)
{
	const size_t at = LOWER_BOUND(binaries->items, binaries->count, file_name, file_name);

	if (at == binaries->count || strcmp(binaries->items[at].file_name, file_name) != 0)
		return NULL;
	return &binaries->items[at];
}

therock_status therock_wheel_binaries_profile(therock_ctx *ctx,
					      struct therock_wheel_binaries *binaries, int depth)
{
	therock_rpath_options options = *binaries->writing->rpath;
	char text[16];

	if (binaries->profile && binaries->profile_depth == depth)
		return THEROCK_OK;
	snprintf(text, sizeof text, "%d", depth);
	options.depths = text;
	binaries->profile_depth = depth;
	therock_list_free(binaries->profile);
	return therock_rpath_entries(ctx, &options, &binaries->profile);
}

static int depth_of(const struct therock_wheel_member *member)
{
	int depth = member->scheme == THEROCK_WHEEL_SCRIPTS;

	for (const char *at = member->path; (at = strchr(at, '/')); at++)
		depth++;
	return depth;
}

/* Sets *dir to where relative leads from a binary's directory. */
static therock_status locate(therock_ctx *ctx, const struct therock_wheel_binary *binary,
			     const char *python, const char *relative, char **dir)
{
	const struct therock_wheel_member *const member = &binary->entry->member;

	if (member->scheme == THEROCK_WHEEL_SITE)
		TRY(therock_sprintf(ctx, dir, ROOT SITE_FORMAT, python));
	else
		TRY(therock_strdup(ctx, dir,
				   member->scheme == THEROCK_WHEEL_SCRIPTS ? ROOT "/bin" : ROOT));
	TRY(therock_sprintf(ctx, dir, "%s/%s/../%s", *dir, member->path, relative));
	therock_path_tidy(*dir);
	return THEROCK_OK;
}

therock_status therock_wheel_binaries_locate(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries)
{
	AUTO_FREE char *dir = NULL;

	for (size_t i = 0; i < binaries->count; i++)
		EACH(python, &binaries->pythons) {
			TRY(locate(ctx, &binaries->items[i], python, ".", &dir));
			if (therock_map_get(&binaries->dirs, dir))
				continue;
			TRY(therock_map_add(ctx, &binaries->dirs, dir, dir));
			dir = NULL;
		}
	return THEROCK_OK;
}

/* Appends the entry that leads from a binary to dir. */
static therock_status add_entry_to(therock_ctx *ctx, const struct therock_wheel_binary *binary,
				   const char *python, const char *dir, therock_list *list)
{
	AUTO_BUFFER struct therock_buffer entry = { 0 };
	AUTO_FREE char *from = NULL;
	const char *rest;

	TRY(locate(ctx, binary, python, ".", &from));
	therock_buffer_puts(&entry, "$ORIGIN");
	while (!(rest = therock_path_below(dir, from))) {
		*strrchr(from, '/') = '\0';
		therock_buffer_puts(&entry, "/..");
	}
	therock_buffer_puts(&entry, rest);
	TRY(therock_buffer_check(ctx, &entry));
	return therock_list_add_unique(ctx, list, entry.data);
}

/* Whether relative leads from a binary to another's directory, under any of the Pythons. */
static therock_status leads_to(therock_ctx *ctx, const struct view *view, const char *relative,
			       const struct therock_wheel_binary *other, bool *leads)
{
	const bool same_scheme = view->binary->entry->member.scheme == other->entry->member.scheme;
	AUTO_FREE char *reached = NULL;
	AUTO_FREE char *wanted = NULL;

	EACH(python, &view->binaries->pythons) {
		TRY(locate(ctx, view->binary, python, relative, &reached));
		TRY(locate(ctx, other, python, ".", &wanted));
		*leads |= strcmp(reached, wanted) == 0;
		if (same_scheme)
			break;
	}
	return THEROCK_OK;
}

static therock_status leads_to_name(therock_ctx *ctx, const struct view *view, const char *relative,
				    const char *file_name, bool *leads)
{
	const struct therock_wheel_binary *const end =
		view->binaries->items + view->binaries->count;

	for (const struct therock_wheel_binary *other =
		     therock_wheel_binaries_find(view->binaries, file_name);
	     other && other < end && !*leads && strcmp(other->file_name, file_name) == 0; other++)
		TRY(leads_to(ctx, view, relative, other, leads));
	return THEROCK_OK;
}

static therock_status list_reaches(therock_ctx *ctx, const struct view *view,
				   const therock_list *list, const char *file_name, bool *reaches)
{
	EACH(entry, list) {
		const size_t token = therock_runpath_token(entry, "ORIGIN");

		if (token)
			TRY(leads_to_name(ctx, view, entry + token, file_name, reaches));
	}
	return THEROCK_OK;
}

/* Of the binaries with the name of first, the one whose path starts most like the user's. */
static const struct therock_wheel_binary *nearest(const struct view *view,
						  const struct therock_wheel_binary *first)
{
	const struct therock_wheel_binary *const end =
		view->binaries->items + view->binaries->count;
	const char *const path = view->binary->entry->member.path;
	const struct therock_wheel_binary *best = first;
	size_t most = 0;

	for (const struct therock_wheel_binary *other = first;
	     other < end && strcmp(other->file_name, first->file_name) == 0; other++) {
		size_t same = 0;

		while (path[same] && path[same] == other->entry->member.path[same])
			same++;
		if (same > most) {
			best = other;
			most = same;
		}
	}
	return best;
}

/*
 * A library of the wheel may have been found through a build path, which goes, or through the
 * DT_RPATH of another file.
 */
static therock_status add_own(therock_ctx *ctx, const struct view *view,
			      struct therock_merge *merge)
{
	AUTO_FREE char *dir = NULL;

	EACH(needed, &view->binary->needed) {
		const struct therock_wheel_binary *const first =
			therock_wheel_binaries_find(view->binaries, needed);
		bool reached = false;

		if (!first)
			continue;
		TRY(list_reaches(ctx, view, &merge->old, needed, &reached));
		TRY(list_reaches(ctx, view, &merge->profile, needed, &reached));
		TRY(list_reaches(ctx, view, &merge->added, needed, &reached));
		if (reached)
			continue;
		EACH(python, &view->binaries->pythons) {
			TRY(locate(ctx, nearest(view, first), python, ".", &dir));
			TRY(add_entry_to(ctx, view->binary, python, dir, &merge->old));
		}
	}
	return THEROCK_OK;
}

/* An entry that leads to any binary of the wheel is in use, if only by dlopen(). */
static therock_status find_in_use(therock_ctx *ctx, const struct view *view,
				  struct therock_merge *merge)
{
	AUTO_FREE char *dir = NULL;

	EACH(entry, &merge->old) {
		const size_t token = therock_runpath_token(entry, "ORIGIN");

		if (!token)
			continue;
		EACH(python, &view->binaries->pythons) {
			TRY(locate(ctx, view->binary, python, entry + token, &dir));
			if (therock_map_get(&view->binaries->dirs, dir))
				TRY(therock_list_add_unique(ctx, &merge->in_use, entry));
		}
	}
	return THEROCK_OK;
}

/* Appends the entries that lead to where rest leads from site-packages, for each of the Pythons. */
static therock_status add_from_site(therock_ctx *ctx, const struct view *view, const char *rest,
				    therock_list *list)
{
	AUTO_FREE char *dir = NULL;

	EACH(python, &view->binaries->pythons) {
		TRY(therock_sprintf(ctx, &dir, ROOT SITE_FORMAT "%s", python, rest));
		therock_path_tidy(dir);
		TRY(add_entry_to(ctx, view->binary, python, dir, list));
	}
	return THEROCK_OK;
}

/* A binary outside site-packages gets the list of depth 0, by way of each Python's directory. */
static therock_status add_profile(therock_ctx *ctx, struct therock_wheel_binaries *binaries,
				  const struct view *view, struct therock_merge *merge)
{
	const bool in_site = view->binary->entry->member.scheme == THEROCK_WHEEL_SITE;

	TRY(therock_wheel_binaries_profile(ctx, binaries, in_site ? merge->depth : 0));
	EACH(entry, binaries->profile) {
		const char *const rest = in_site ? NULL : therock_after(entry, "$ORIGIN");

		TRY(rest ? add_from_site(ctx, view, rest, &merge->profile)
			 : therock_list_add(ctx, &merge->profile, entry));
	}
	return THEROCK_OK;
}

static therock_status add_added(therock_ctx *ctx, const struct view *view,
				struct therock_merge *merge)
{
	for (const char *const *entry = view->binaries->writing->added; entry && *entry; entry++) {
		const char *const rest = therock_after(*entry, THEROCK_WHEEL_SITE_TOKEN);

		if (!rest) {
			TRY(therock_list_add(ctx, &merge->added, *entry));
			continue;
		}
		EACH(site, &merge->sites)
			TRY(therock_list_addf(ctx, &merge->added, "%s%s", site, rest));
	}
	return THEROCK_OK;
}

bool therock_wheel_binary_loses_rpath(const struct therock_wheel_binaries *binaries,
				      const struct therock_wheel_binary *binary)
{
	return binaries->writing->rpath->dtags == THEROCK_DTAGS_RUNPATH && binary->rpath_above &&
	       binary->dtags != THEROCK_DTAGS_RUNPATH;
}

/* Appends the entries of another binary, as they are written from this one's directory. */
static therock_status add_inherited(therock_ctx *ctx, const struct view *view,
				    const struct therock_wheel_binary *owner, therock_list *list)
{
	AUTO_FREE char *dir = NULL;

	EACH(entry, &owner->entries) {
		const enum therock_runpath_kind kind = therock_runpath_kind(entry);

		if (kind == THEROCK_RUNPATH_ABSOLUTE || kind == THEROCK_RUNPATH_TRANSIENT)
			TRY(therock_list_add_unique(ctx, list, entry));
		if (kind != THEROCK_RUNPATH_ORIGIN)
			continue;
		EACH(python, &view->binaries->pythons) {
			TRY(locate(ctx, owner, python,
				   entry + therock_runpath_token(entry, "ORIGIN"), &dir));
			if (therock_path_below(dir, ROOT))
				TRY(add_entry_to(ctx, view->binary, python, dir, list));
		}
	}
	return THEROCK_OK;
}

static therock_status add_old(therock_ctx *ctx, const struct view *view,
			      struct therock_merge *merge)
{
	const struct therock_wheel_binary *const binary = view->binary;
	const struct therock_wheel_binary *owner = binary->rpath_above;

	TRY(therock_list_add_all(ctx, &merge->old, therock_list_items(&binary->entries)));
	if (!binary->outside.count || !therock_wheel_binary_loses_rpath(view->binaries, binary))
		return THEROCK_OK;
	for (int i = 0; owner && i < THEROCK_WHEEL_MAX_RPATHS; i++, owner = owner->rpath_above)
		TRY(add_inherited(ctx, view, owner, &merge->old));
	return THEROCK_OK;
}

therock_status therock_wheel_binary_new_list(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries,
					     const struct therock_wheel_binary *binary,
					     const char *name, therock_list *list,
					     therock_list *dropped)
{
	const struct view view = { binaries, binary };
	const bool stays_rpath = binary->dtags == THEROCK_DTAGS_RPATH &&
				 binaries->writing->rpath->dtags != THEROCK_DTAGS_RUNPATH;
	AUTO_MERGE struct therock_merge merge = { .name = name,
						  .rpath = binaries->writing->rpath,
						  .depth = depth_of(&binary->entry->member) };

	TRY(add_from_site(ctx, &view, "", &merge.sites));
	TRY(therock_list_add_all(ctx, &merge.needed, therock_list_items(&binary->outside)));
	if (binary->other_below && stays_rpath)
		TRY(therock_list_add(ctx, &merge.needed, binary->other_below));
	merge.inherited = stays_rpath && (binary->outside.count || binary->indirect);
	if (binary->direct)
		TRY(add_profile(ctx, binaries, &view, &merge));
	if (binary->direct || binary->other)
		TRY(add_added(ctx, &view, &merge));
	TRY(add_old(ctx, &view, &merge));
	TRY(add_own(ctx, &view, &merge));
	TRY(find_in_use(ctx, &view, &merge));
	return therock_merge_lists(ctx, &merge, list, dropped);
}
