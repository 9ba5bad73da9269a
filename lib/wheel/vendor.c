/* SPDX-License-Identifier: MIT */
/* Which libraries are a GPU vendor's. ROCm's are those of the data file "components". */
#include "loader/names.h"
#include "patch/merge.h"
#include "wheel/wheel.h"

#include <fnmatch.h>

static const struct {
	const char *platform;
	const char *stems[20]; /* patterns for what precedes ".so" */
} vendors[] = {
	{ "oneapi",
	  { "libsycl", "libur_loader", "libur_adapter_*", "libpi_*", "libze_loader", "libmkl_*",
	    "libccl", "libumf", "libsvml", "libimf", "libintlc", "libirng", "libiomp5" } },
	{ "cuda",
	  { "libcuda", "libcudart", "libcublas", "libcublasLt", "libcudnn*", "libcufft*",
	    "libcufile", "libcupti", "libcurand", "libcusolver*", "libcusparse*", "libnccl",
	    "libnvJitLink", "libnvrtc*", "libnvshmem*", "libnvToolsExt" } },
};

therock_status therock_wheel_is_vendor_library(therock_ctx *ctx, const char *platform,
					       const char *file_name, bool *is_vendor)
{
	const int length = (int)therock_library_stem_length(file_name);
	AUTO_FREE char *name = NULL;

	*is_vendor = false;
	if (strcmp(platform, "rocm") == 0) {
		TRY(therock_rocm_stem(ctx, file_name, &name));
		*is_vendor = name != NULL;
		return THEROCK_OK;
	}
	TRY(therock_sprintf(ctx, &name, "%.*s", length, file_name));
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		for (const char *const *stem = vendors[i].stems; *stem; stem++)
			if (strcmp(vendors[i].platform, platform) == 0 &&
			    fnmatch(*stem, name, 0) == 0)
				*is_vendor = true;
	return THEROCK_OK;
}

therock_status therock_wheel_comes_with(therock_ctx *ctx, const char *platform,
					const char *file_name, bool *comes)
{
	TRY(therock_wheel_is_vendor_library(ctx, platform, file_name, comes));
	*comes |= strcmp(platform, "rocm") == 0 && strcmp(file_name, THEROCK_OPENMP_LIBRARY) == 0;
	return THEROCK_OK;
}
