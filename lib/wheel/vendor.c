/* SPDX-License-Identifier: MIT */
/* Which libraries are a GPU vendor's. ROCm's are those of the data file "components". */
#include "core/text.h"
#include "install/install.h"
#include "wheel/wheel.h"

#include <fnmatch.h>

enum {
	HASH_LENGTH = sizeof "-1a2b3c4d" - 1
};

static const struct {
	const char *platform;
	const char *stems[20]; /* patterns for what precedes ".so" */
} vendors[] = {
	{ "rocm", { "librocm_sysdeps_*" } },
	{ "oneapi",
	  { "libsycl", "libur_loader", "libur_adapter_*", "libpi_*", "libze_loader", "libmkl_*",
	    "libccl", "libumf", "libsvml", "libimf", "libintlc", "libirng", "libiomp5" } },
	{ "cuda",
	  { "libcuda", "libcudart", "libcublas", "libcublasLt", "libcudnn*", "libcufft*",
	    "libcufile", "libcupti", "libcurand", "libcusolver*", "libcusparse*", "libnccl",
	    "libnvJitLink", "libnvrtc*", "libnvshmem*", "libnvToolsExt" } },
};

static bool has_hash_before(const char *name, const char *end)
{
	return end - name > HASH_LENGTH && end[-HASH_LENGTH] == '-' &&
	       strspn(end - HASH_LENGTH + 1, DIGITS "abcdef") == HASH_LENGTH - 1;
}

therock_status therock_wheel_is_vendor_library(therock_ctx *ctx, const char *platform,
					       const char *file_name, bool *is_vendor)
{
	const char *const suffix = strstr(file_name, ".so");
	AUTO_FREE char *name = NULL;
	const char *end = suffix;

	*is_vendor = false;
	if (!suffix)
		return THEROCK_OK;
	while (has_hash_before(file_name, end))
		end -= HASH_LENGTH;
	TRY(therock_sprintf(ctx, &name, "%.*s", (int)(end - file_name), file_name));
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		for (const char *const *stem = vendors[i].stems; *stem; stem++)
			if (strcmp(vendors[i].platform, platform) == 0 &&
			    fnmatch(*stem, name, 0) == 0)
				*is_vendor = true;
	if (*is_vendor || strcmp(platform, "rocm") != 0)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &name, "%s%s", name, suffix));
	return therock_library_is_rocm(ctx, name, is_vendor);
}
