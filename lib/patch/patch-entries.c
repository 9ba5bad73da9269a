/* SPDX-License-Identifier: MIT */
/* Which of a file's entries survive a profile. */
#include "core/path.h"
#include "core/text.h"
#include "patch/patch.h"
#include "rpath/entry.h"

#include <fnmatch.h>

/* How far the oneapi profile climbs, from the least of the default depths. */
enum {
	ENVIRONMENT_CLIMB = 3
};

bool therock_patch_is_rocm_entry(const char *entry)
{
	static const char *const patterns[] = {
		"*/_rocm_sdk_*",  "/opt/rocm*",           "$ORIGIN/rocm/lib*",
		"*/../rocm/lib*", "*-packages/rocm/lib*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], entry, 0) == 0)
			return true;
	return false;
}

static bool leaves_site(const char *dir, int depth)
{
	int climb = 0;

	for (const char *rest; (rest = therock_path_below(dir, "..")); climb++)
		dir = rest + (*rest == '/');
	if (depth == THEROCK_DEPTH_UNKNOWN)
		return !*dir && climb >= ENVIRONMENT_CLIMB;
	return climb > depth;
}

static therock_status stays(therock_ctx *ctx, const struct therock_standpoint *standpoint,
			    const char *entry, bool *stay)
{
	AUTO_FREE char *dir = NULL;

	*stay = therock_entry_kind(entry) == THEROCK_ENTRY_ORIGIN;
	if (!*stay)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &dir, ".%s", entry + therock_entry_token(entry, "ORIGIN")));
	therock_path_tidy(dir);
	if (!therock_patch_is_rocm_entry(entry) && !leaves_site(dir, standpoint->depth))
		return THEROCK_OK;
	return standpoint->is_own(ctx, standpoint->data, dir, stay);
}

therock_status therock_patch_keep(therock_ctx *ctx, const struct therock_standpoint *standpoint,
				  const therock_list *old, const therock_list *profile,
				  therock_list *kept)
{
	EACH(entry, old) {
		bool stay = false;

		if (!therock_list_has(profile, entry))
			TRY(stays(ctx, standpoint, entry, &stay));
		if (stay)
			TRY(therock_list_add(ctx, kept, entry));
	}
	return therock_list_drop_repeats(ctx, kept);
}
