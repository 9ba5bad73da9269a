/* SPDX-License-Identifier: MIT */
/* Merging a file's old search list with a profile's, so that what it found is still found. */
#ifndef THEROCK_PATCH_MERGE_H
#define THEROCK_PATCH_MERGE_H

#include "core/list.h"

#include <libtherock/check.h>

#define THEROCK_DEPTH_UNKNOWN (-1)

/* amdclang links it for -fopenmp. The distributions' own has a number in its name. */
#define THEROCK_OPENMP_LIBRARY "libomp.so"

/* What is known of the file. Zero it and declare it with AUTO_MERGE. */
struct therock_merge {
	const char *name;                   /* for notes on dropped entries; NULL for no notes */
	const therock_rpath_options *rpath; /* as the user gave them */
	int depth;                          /* below site-packages */
	therock_list sites;                 /* the entries that lead to its site-packages */
	therock_list old;
	therock_list profile; /* may be empty */
	therock_list added;   /* entries that follow the profile's */
	therock_list needed;  /* the libraries that neither its package nor the system has */
	bool inherited; /* the old list is a DT_RPATH, and may serve libraries of other packages */
	therock_list in_use; /* the old entries that are known to lead to its libraries */
};

#define AUTO_MERGE AUTO(therock_merge_clear)

void therock_merge_clear(struct therock_merge *merge);

/* Appends the new list to list, and the old entries whose directories it lacks to dropped. */
therock_status therock_merge_lists(therock_ctx *ctx, const struct therock_merge *merge,
				   therock_list *list, therock_list *dropped);

/* Whether an entry or a path, by its text, leads into one of ROCm's layouts. */
bool therock_leads_to_rocm(const char *entry);

/*
 * Sets *subdir if ROCm has a library in a directory below its core's lib, or else to NULL. Such a
 * library need not be ROCm's own: libomp.so is one.
 */
therock_status therock_core_subdir(therock_ctx *ctx, const char *library, const char **subdir);

/* The rest is for the files of lib/patch. */

/* Whether the loader searches a directory with no entry for it. */
bool therock_is_default_dir(const char *dir);

/* Whether the file needs a library that a profile for ROCm may not find. */
therock_status therock_merge_needs_unknown(therock_ctx *ctx, const struct therock_merge *merge,
					   bool *needs);

/* Appends the entries of merge->profile, each with those below it that the file needs. */
therock_status therock_merge_extend_profile(therock_ctx *ctx, const struct therock_merge *merge,
					    therock_list *entries);

/*
 * Appends the entries of each profile that the old list was made with, if the user names another.
 */
therock_status therock_merge_former_profiles(therock_ctx *ctx, const struct therock_merge *merge,
					     therock_list *entries);

/*
 * Fills in needed and in_use, once old and profile are there, from what the loader finds for the
 * file at path on this machine. *report is NULL if that could not be told.
 */
therock_status therock_merge_probe(therock_ctx *ctx, const char *path, struct therock_merge *merge,
				   therock_report **report);

/* Logs a note on each library of the report that a dropped entry led to, and list does not. */
therock_status therock_merge_note_lost(therock_ctx *ctx, const char *path,
				       const therock_report *report, const therock_list *list,
				       const therock_list *dropped);

#endif
