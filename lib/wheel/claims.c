/* SPDX-License-Identifier: MIT */
#include "wheel/claims.h"
#include "check/packages.h"
#include "core/file.h"
#include "core/text.h"
#include "wheel/needs.h"

#include <limits.h>

enum {
	MAX_NOTES = 8 /* on libraries that the tag does not allow */
};

/* The libraries whose SONAME has the major version of the platform. */
static const struct runtime {
	const char *platform;
	const char *start;
	unsigned long lasting; /* from this version on, later releases may keep the SONAME */
} runtimes[] = {
	{ "rocm", "libamdhip64.so.", 7 },
	{ "rocm", "libhiprtc.so.", 7 },
	{ "cuda", "libcudart.so.", ULONG_MAX },
};

struct release {
	unsigned long major;
	unsigned long minor;
	bool has_minor;
};

static therock_status open_source(therock_ctx *ctx, const void *data, size_t index, int *fd)
{
	const struct therock_contents *const contents = data;
	struct stat status;

	return therock_file_open(ctx, contents->entries[index].source, fd, &status);
}

static therock_status check_versions(therock_ctx *ctx, const struct therock_needs *needs,
				     const struct therock_manylinux *tag, const char *platform)
{
	const struct therock_need *need;
	AUTO_FREE char *true_tag = NULL;

	TRY(therock_needs_against(ctx, needs, tag, &need));
	if (!need)
		return THEROCK_OK;
	TRY(therock_needs_true_tag(ctx, needs, *tag, &true_tag));
	therock_log(ctx, THEROCK_LOG_NOTE,
		    "%s needs %s, which the tag %s does not allow\n"
		    "  use the correct tag, --platform-tag=%s, or build on an older system",
		    need->member, need->version ? need->version : need->library, platform,
		    true_tag);
	return THEROCK_OK;
}

/* Whether the system, a host package or the GPU platform has a library. */
static therock_status is_supplied(therock_ctx *ctx, const char *gpu_platform, const char *library,
				  bool *supplied)
{
	AUTO_LIST therock_list patterns = { 0 };
	const char *host;

	TRY(therock_host_of_library(ctx, library, &host, &patterns));
	TRY(therock_is_system_library(ctx, library, supplied));
	*supplied |= host != NULL;
	return *supplied ? THEROCK_OK
			 : therock_wheel_comes_with(ctx, gpu_platform, library, supplied);
}

static therock_status check_libraries(therock_ctx *ctx, const struct therock_needs *needs,
				      const struct therock_manylinux *tag, const char *platform,
				      const char *gpu_platform)
{
	for (size_t i = 0, notes = 0; i < needs->count && notes < MAX_NOTES; i++) {
		const struct therock_need *const need = &needs->items[i];
		const char *host;
		bool supplied = true;

		if (!need->version)
			TRY(is_supplied(ctx, gpu_platform, need->library, &supplied));
		if (supplied)
			continue;
		notes++;
		TRY(therock_library_is_host(ctx, need->library, &host));
		if (host) {
			therock_log(
				ctx, THEROCK_LOG_NOTE,
				"%s needs %s, which the tag %s does not allow\n"
				"  link it without that library: %s supplies those symbols to its extensions",
				need->member, need->library, platform, host);
			continue;
		}
		therock_log(
			ctx, THEROCK_LOG_NOTE,
			"%s needs %s, which is not in the wheel, and which the tag %s does not allow\n"
			"  unless another package supplies it, put it in the tree or give --platform-tag=linux_%s",
			need->member, need->library, platform, tag->cpu);
	}
	return THEROCK_OK;
}

static struct release parse_release(const char *text)
{
	struct release release = { 0 };
	char *end;

	release.major = strtoul(text, &end, 10);
	release.has_minor = *end == '.' && strspn(end + 1, DIGITS);
	release.minor = release.has_minor ? strtoul(end + 1, NULL, 10) : 0;
	return release;
}

/* Whether a need rules a release out. Sets *least to the first one that has it. */
static bool rules_out(const struct runtime *runtime, const struct therock_need *need,
		      struct release given, struct release *least)
{
	const char *const number = therock_after(need->library, runtime->start);
	const char *const node = need->version ? therock_after(need->version, "hip_") : NULL;

	if (!number || !strspn(number, DIGITS))
		return false;
	*least = (struct release){ .major = parse_release(number).major };
	if (node && parse_release(node).major >= least->major)
		*least = parse_release(node);
	if (given.major != least->major)
		return given.major < least->major || least->major < runtime->lasting;
	return given.has_minor && given.minor < least->minor;
}

static void check_release(therock_ctx *ctx, const struct therock_needs *needs,
			  const struct therock_wheel_packing *packing)
{
	const struct release given = parse_release(packing->platform_version);
	const struct therock_need *worst = NULL;
	struct release newest = { 0 };
	struct release least;

	for (size_t i = 0; i < needs->count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(runtimes); j++)
			if (strcmp(runtimes[j].platform, packing->gpu_platform) == 0 &&
			    rules_out(&runtimes[j], &needs->items[i], given, &least) &&
			    (!worst || least.major > newest.major ||
			     (least.major == newest.major && least.minor > newest.minor))) {
				worst = &needs->items[i];
				newest = least;
			}
	if (!worst)
		return;
	therock_log(ctx, THEROCK_LOG_NOTE,
		    "%s needs %s%s%s, which %s %s does not have\n"
		    "  use the correct version, --platform-version=%lu%s%.0lu",
		    worst->member, newest.minor ? worst->version : "", newest.minor ? " of " : "",
		    worst->library, packing->gpu_platform, packing->platform_version, newest.major,
		    newest.minor ? "." : "", newest.minor);
}

therock_status therock_claims_check(therock_ctx *ctx, const struct therock_contents *contents,
				    const struct therock_wheel_packing *packing,
				    const struct therock_wheel_id *id)
{
	AUTO_NEEDS struct therock_needs needs = { 0 };
	struct therock_manylinux tag;

	TRY(therock_manylinux_of(ctx, id->platform, &tag));
	if (!tag.glibc && !packing->gpu_platform)
		return THEROCK_OK;
	TRY(therock_needs_read(ctx, contents, open_source, contents, &needs));
	if (packing->gpu_platform)
		check_release(ctx, &needs, packing);
	if (!tag.glibc)
		return THEROCK_OK;
	TRY(check_versions(ctx, &needs, &tag, id->platform));
	return check_libraries(ctx, &needs, &tag, id->platform,
			       packing->gpu_platform ? packing->gpu_platform : "rocm");
}
