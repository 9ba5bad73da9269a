/* SPDX-License-Identifier: MIT */
/*
 * What becomes of each old entry. The new list has the package's own entries, the profile's
 * relative ones, old entries into ROCm's wheels, the profile's absolute ones, the added ones, and
 * last the old absolute ones. So a wheel's ROCm still beats the system's.
 */
#include "patch/merge.h"
#include "check/checker.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"
#include "install/sdk.h"

#include <fnmatch.h>

enum {
	ENVIRONMENT_CLIMB = 3, /* of the oneapi profile, from the least of the default depths */
	MAX_NAMED = 8,         /* entries in one note */
};

enum outcome {
	KEEP_FIRST,
	KEEP_AMONG,
	KEEP_LAST,
	DROP_BROKEN,
	DROP_BUILD,
	DROP_MOVED,
	DROP_FORMER,
	DROP_REPLACED,
	DROP_WRONG_DEPTH,
	DROP_DEVEL,
	DROP_UNUSED,
	OUTCOME_COUNT,
};

static const char *const reasons[OUTCOME_COUNT] = {
	[DROP_BROKEN] = "empty, relative to the working directory, or a damaged $ORIGIN",
	[DROP_BUILD] = "only the build machine has such a directory",
	[DROP_MOVED] = "it is replaced by an entry relative to $ORIGIN",
	[DROP_FORMER] = "it belongs to the previous profile",
	[DROP_REPLACED] = "the profile's entries find ROCm instead",
	[DROP_WRONG_DEPTH] = "it has the wrong number of '..' for the file's depth",
	[DROP_DEVEL] = "the devel wheel would load second copies of ROCm's libraries",
	[DROP_UNUSED] = "the file is not known to need a library from there",
};

struct work {
	const struct therock_merge *merge;
	therock_list profile; /* extended */
	therock_list covered; /* its directories, and those of the added entries */
	therock_list former;
	bool relative;      /* the profile has entries that start with $ORIGIN */
	bool needs_unknown; /* the file needs a library that the profile may not find */
	therock_list outcomes[OUTCOME_COUNT];
};

static void clear_work(struct work *work)
{
	therock_list_clear(&work->profile);
	therock_list_clear(&work->covered);
	therock_list_clear(&work->former);
	for (size_t i = 0; i < OUTCOME_COUNT; i++)
		therock_list_clear(&work->outcomes[i]);
}

void therock_merge_clear(struct therock_merge *merge)
{
	therock_list_clear(&merge->sites);
	therock_list_clear(&merge->old);
	therock_list_clear(&merge->profile);
	therock_list_clear(&merge->added);
	therock_list_clear(&merge->needed);
	therock_list_clear(&merge->in_use);
}

static size_t origin_length(const char *entry)
{
	return therock_runpath_token(entry, "ORIGIN");
}

/* Sets *dir to the tidy form of entry and rest, which is relative if entry starts with $ORIGIN. */
static therock_status dir_of(therock_ctx *ctx, const char *entry, const char *rest, char **dir)
{
	TRY(therock_sprintf(ctx, dir, "%s%s%s", origin_length(entry) ? "." : "",
			    entry + origin_length(entry), rest));
	therock_path_tidy(*dir);
	return THEROCK_OK;
}

/* Whether dir is one of the patterns, each of which starts from the file's site-packages. */
static therock_status is_near_site(therock_ctx *ctx, const struct therock_merge *merge,
				   const char *dir, const char *const *patterns, bool *near)
{
	AUTO_FREE char *pattern = NULL;

	*near = false;
	for (; *patterns; patterns++)
		EACH(site, &merge->sites) {
			TRY(dir_of(ctx, site, *patterns, &pattern));
			*near |= fnmatch(pattern, dir, FNM_PATHNAME) == 0;
		}
	return THEROCK_OK;
}

/* Whether dir, which is in ROCm, is in the file's site-packages or another of its environment. */
static therock_status is_in_a_site(therock_ctx *ctx, const struct therock_merge *merge,
				   const char *dir, bool *in_site)
{
	static const char *const sites[] = { "", "/../*-packages", "/../../python3*/*-packages",
					     "/../../../lib*/python3*/*-packages", NULL };
	const char *const rocm =
		therock_sdk_find(dir) ? therock_sdk_find(dir) : strstr(dir, "rocm/lib");
	AUTO_FREE char *site = NULL;

	*in_site = true;
	if (merge->depth == THEROCK_DEPTH_UNKNOWN || !rocm)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &site, "./%.*s", (int)(rocm - dir), dir));
	therock_path_tidy(site);
	return is_near_site(ctx, merge, site, sites, in_site);
}

/* Whether the old list may have served a library that the profile does not find. */
static bool may_need_more(const struct work *work)
{
	return work->needs_unknown || work->merge->inherited;
}

static bool is_devel(const char *entry)
{
	return therock_sdk_kind(entry) == THEROCK_SDK_DEVEL;
}

/* The file may open any library there by name, so it stays whatever the file is linked with. */
static therock_status decide_relative_rocm(therock_ctx *ctx, const struct work *work,
					   const char *entry, const char *dir,
					   enum outcome *outcome)
{
	bool in_site;

	TRY(is_in_a_site(ctx, work->merge, dir, &in_site));
	if (therock_list_has(&work->former, entry))
		*outcome = DROP_FORMER;
	else if (!in_site)
		*outcome = DROP_WRONG_DEPTH;
	else
		*outcome = is_devel(entry) && !may_need_more(work) ? DROP_DEVEL : KEEP_AMONG;
	return THEROCK_OK;
}

/* An entry that leaves site-packages may lead to the environment's libraries, such as MKL. */
static therock_status decide_relative(therock_ctx *ctx, const struct work *work, const char *entry,
				      const char *dir, enum outcome *outcome)
{
	const int depth = work->merge->depth;
	const char *rest = dir;
	bool plausible = true;
	int climb = 0;

	for (const char *next; (next = therock_path_below(rest, "..")); climb++)
		rest = next + (*next == '/');
	*outcome = KEEP_FIRST;
	if (depth == THEROCK_DEPTH_UNKNOWN ? *rest || climb < ENVIRONMENT_CLIMB : climb <= depth)
		return THEROCK_OK;
	if (!*rest && depth != THEROCK_DEPTH_UNKNOWN)
		TRY(is_near_site(ctx, work->merge, dir, (const char *[]){ "/../..", NULL },
				 &plausible));
	if (therock_runpath_in_build_dir(entry))
		*outcome = DROP_BUILD;
	else if (!may_need_more(work) || !plausible)
		*outcome = DROP_UNUSED;
	return THEROCK_OK;
}

/* What follows the site-packages or dist-packages in an absolute entry, or NULL. */
static const char *below_site(const char *entry)
{
	const char *const site = strstr(entry, "/site-packages/");
	const char *const found = site ? site : strstr(entry, "/dist-packages/");

	return found && *entry == '/' ? found + strlen("/site-packages") : NULL;
}

bool therock_is_default_dir(const char *dir)
{
	static const char *const patterns[] = { "/lib", "/lib64", "/lib/*-linux-*" };
	const char *const rest = therock_path_below(dir, "/usr");

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], rest ? rest : dir, FNM_PATHNAME) == 0)
			return true;
	return false;
}

static enum outcome decide_absolute(const struct work *work, const char *entry, const char *dir,
				    bool in_use)
{
	const bool of_system = therock_path_below(dir, "/usr");

	if (therock_runpath_in_build_dir(entry))
		return DROP_BUILD;
	if (therock_is_default_dir(dir))
		return DROP_UNUSED;
	if (in_use)
		return KEEP_LAST;
	if (therock_list_has(&work->former, entry))
		return DROP_FORMER;
	if (is_devel(entry))
		return DROP_DEVEL;
	if (of_system && therock_sdk_find(entry))
		return KEEP_AMONG;
	if (therock_runpath_kind(entry) == THEROCK_RUNPATH_TRANSIENT ||
	    therock_path_below(dir, "/home") || therock_path_below(dir, "/root") ||
	    (below_site(entry) && !of_system))
		return DROP_BUILD;
	if (work->needs_unknown || therock_path_below(dir, "/opt/rocm"))
		return KEEP_LAST;
	return therock_leads_to_rocm(entry) ? DROP_REPLACED : DROP_UNUSED;
}

/* Sets *outcome, which is OUTCOME_COUNT if the new list has the entry's directory anyway. */
static therock_status decide(therock_ctx *ctx, const struct work *work, const char *entry,
			     enum outcome *outcome)
{
	const enum therock_runpath_kind kind = therock_runpath_kind(entry);
	const bool in_use = therock_list_has(&work->merge->in_use, entry);
	AUTO_FREE char *dir = NULL;

	TRY(dir_of(ctx, entry, "", &dir));
	if (kind == THEROCK_RUNPATH_MANGLED || kind == THEROCK_RUNPATH_UNSAFE)
		*outcome = DROP_BROKEN;
	else if (therock_list_has(&work->covered, dir))
		*outcome = OUTCOME_COUNT;
	else if (in_use && origin_length(entry))
		*outcome = is_devel(entry) ? KEEP_AMONG : KEEP_FIRST;
	else if (kind == THEROCK_RUNPATH_SANDBOX)
		*outcome = DROP_BUILD;
	else if (!origin_length(entry))
		*outcome = decide_absolute(work, entry, dir, in_use);
	else if (therock_leads_to_rocm(entry))
		return decide_relative_rocm(ctx, work, entry, dir, outcome);
	else
		return decide_relative(ctx, work, entry, dir, outcome);
	return THEROCK_OK;
}

/* A package in the build's site-packages, such as torch, will be in the file's own. */
static therock_status add_moved(therock_ctx *ctx, struct work *work, const char *entry,
				enum outcome *outcome)
{
	const char *const rest = below_site(entry);
	AUTO_FREE char *moved = NULL;
	enum outcome its;

	if (!rest || !work->relative || *outcome == DROP_FORMER ||
	    !(therock_leads_to_rocm(entry) || may_need_more(work) ||
	      therock_list_has(&work->merge->in_use, entry)))
		return THEROCK_OK;
	EACH(site, &work->merge->sites) {
		TRY(therock_sprintf(ctx, &moved, "%s%s", site, rest));
		TRY(decide(ctx, work, moved, &its));
		if (its <= KEEP_LAST)
			TRY(therock_list_add(ctx, &work->outcomes[its], moved));
		if (*outcome > KEEP_LAST && (its <= KEEP_LAST || its == OUTCOME_COUNT))
			*outcome = DROP_MOVED;
	}
	return THEROCK_OK;
}

static therock_status cover(therock_ctx *ctx, struct work *work, const therock_list *entries)
{
	AUTO_FREE char *dir = NULL;

	EACH(entry, entries) {
		TRY(dir_of(ctx, entry, "", &dir));
		TRY(therock_list_add(ctx, &work->covered, dir));
	}
	return THEROCK_OK;
}

static therock_status start(therock_ctx *ctx, struct work *work)
{
	const struct therock_merge *const merge = work->merge;

	TRY(therock_merge_extend_profile(ctx, merge, &work->profile));
	TRY(therock_merge_former_profiles(ctx, merge, &work->former));
	TRY(cover(ctx, work, &work->profile));
	TRY(cover(ctx, work, &merge->added));
	work->relative = !merge->profile.count;
	EACH(entry, &merge->profile)
		work->relative |= origin_length(entry) > 0;
	return therock_merge_needs_unknown(ctx, merge, &work->needs_unknown);
}

static therock_status assemble(therock_ctx *ctx, const struct work *work, therock_list *list)
{
	const therock_list *const profile = &work->profile;
	size_t split = profile->count;

	while (work->relative && split && !origin_length(profile->items[split - 1]))
		split--;
	TRY(therock_list_add_all(ctx, list, therock_list_items(&work->outcomes[KEEP_FIRST])));
	for (size_t i = 0; i < split; i++)
		TRY(therock_list_add(ctx, list, profile->items[i]));
	TRY(therock_list_add_all(ctx, list, therock_list_items(&work->outcomes[KEEP_AMONG])));
	TRY(therock_list_add_all(ctx, list, therock_list_items(profile) + split));
	TRY(therock_list_add_all(ctx, list, therock_list_items(&work->merge->added)));
	TRY(therock_list_add_all(ctx, list, therock_list_items(&work->outcomes[KEEP_LAST])));
	return therock_list_drop_repeats(ctx, list);
}

static therock_status report(therock_ctx *ctx, struct work *work, therock_list *dropped)
{
	AUTO_FREE char *some = NULL;

	for (size_t outcome = KEEP_LAST + 1; outcome < OUTCOME_COUNT; outcome++) {
		therock_list *const entries = &work->outcomes[outcome];

		TRY(therock_list_drop_repeats(ctx, entries));
		TRY(therock_list_add_all(ctx, dropped, therock_list_items(entries)));
		if (!entries->count || !work->merge->name)
			continue;
		TRY(therock_list_some(ctx, entries, MAX_NAMED, "'", &some));
		therock_log(ctx, THEROCK_LOG_NOTE, "%s: dropped %s (%s)", work->merge->name, some,
			    reasons[outcome]);
	}
	return THEROCK_OK;
}

therock_status therock_merge_lists(therock_ctx *ctx, const struct therock_merge *merge,
				   therock_list *list, therock_list *dropped)
{
	AUTO(clear_work) struct work work = { .merge = merge };

	TRY(start(ctx, &work));
	EACH(entry, &merge->old) {
		enum outcome outcome;

		TRY(decide(ctx, &work, entry, &outcome));
		if (outcome == OUTCOME_COUNT)
			continue;
		TRY(add_moved(ctx, &work, entry, &outcome));
		TRY(therock_list_add(ctx, &work.outcomes[outcome], entry));
	}
	TRY(assemble(ctx, &work, list));
	return report(ctx, &work, dropped);
}
