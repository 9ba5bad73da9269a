/* SPDX-License-Identifier: MIT */
/* The list of one binary. Directories here are those of a venv, such as "/bin" or "/lib". */
#include "core/path.h"
#include "core/text.h"
#include "patch/patch.h"
#include "rpath/entry.h"
#include "wheel/mend.h"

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
	therock_rpath_options options = *binaries->rpath;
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

/* Appends the entry that leads from a binary to dir. */
static therock_status add_way(therock_ctx *ctx, const struct therock_wheel_binary *binary,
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

static therock_status holds_needed(therock_ctx *ctx, const void *data, const char *dir, bool *own)
{
	const struct view *const view = data;

	*own = false;
	EACH(needed, &view->binary->needed)
		TRY(leads_to_name(ctx, view, dir, needed, own));
	return THEROCK_OK;
}

static therock_status list_reaches(therock_ctx *ctx, const struct view *view,
				   const therock_list *list, const char *file_name, bool *reaches)
{
	EACH(entry, list) {
		const size_t token = therock_entry_token(entry, "ORIGIN");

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
 * DT_RPATH of another file, which a binary with a DT_RUNPATH of its own no longer inherits.
 */
static therock_status add_own(therock_ctx *ctx, const struct view *view,
			      const therock_list *profile, therock_list *list)
{
	AUTO_FREE char *dir = NULL;

	EACH(needed, &view->binary->needed) {
		const struct therock_wheel_binary *const first =
			therock_wheel_binaries_find(view->binaries, needed);
		bool reached = false;

		if (!first)
			continue;
		TRY(list_reaches(ctx, view, list, needed, &reached));
		TRY(list_reaches(ctx, view, profile, needed, &reached));
		if (reached)
			continue;
		EACH(python, &view->binaries->pythons) {
			TRY(locate(ctx, nearest(view, first), python, ".", &dir));
			TRY(add_way(ctx, view->binary, python, dir, list));
		}
	}
	return THEROCK_OK;
}

/* A binary outside site-packages gets the list of depth 0, by way of each Python's directory. */
static therock_status add_from_outside(therock_ctx *ctx, const struct view *view,
				       therock_list *list)
{
	AUTO_FREE char *dir = NULL;

	EACH(entry, view->binaries->profile) {
		const char *const rest = therock_after(entry, "$ORIGIN");

		if (!rest) {
			TRY(therock_list_add(ctx, list, entry));
			continue;
		}
		EACH(python, &view->binaries->pythons) {
			TRY(therock_sprintf(ctx, &dir, ROOT SITE_FORMAT "%s", python, rest));
			therock_path_tidy(dir);
			TRY(add_way(ctx, view->binary, python, dir, list));
		}
	}
	return THEROCK_OK;
}

therock_status therock_wheel_binary_new_list(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries,
					     const struct therock_wheel_binary *binary,
					     therock_list *list)
{
	const struct therock_wheel_member *const member = &binary->entry->member;
	const bool in_site = member->scheme == THEROCK_WHEEL_SITE;
	const struct view view = { binaries, binary };
	const struct therock_standpoint standpoint = { depth_of(member), holds_needed, &view };
	AUTO_LIST therock_list profile = { 0 };

	if (binary->direct) {
		TRY(therock_wheel_binaries_profile(ctx, binaries, in_site ? standpoint.depth : 0));
		TRY(in_site ? therock_list_add_all(ctx, &profile,
						   therock_list_items(binaries->profile))
			    : add_from_outside(ctx, &view, &profile));
	}
	TRY(therock_patch_keep(ctx, &standpoint, &binary->entries, &profile, list));
	TRY(add_own(ctx, &view, &profile, list));
	return therock_list_add_all(ctx, list, therock_list_items(&profile));
}
