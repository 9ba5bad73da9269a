/* SPDX-License-Identifier: MIT */
#include "install/sdk.h"
#include "core/text.h"

static const struct {
	const char *dir;
	const char *stem; /* of the components' libraries in it, or NULL */
} subdirs[] = {
	{ "rocm_sysdeps/lib", "librocm_sysdeps_" },
	{ "host-math/lib", "librocm-openblas" },
	{ "llvm/lib", NULL },
	{ "opencl", "libamdocl64" },
};

const char *therock_sdk_find(const char *path)
{
	if (therock_after(path, THEROCK_SDK_PREFIX))
		return path;

	const char *const slash = strstr(path, "/" THEROCK_SDK_PREFIX);
	return slash ? slash + 1 : NULL;
}

enum therock_sdk_kind therock_sdk_kind(const char *path)
{
	const char *const name = therock_sdk_find(path);

	if (!name)
		return THEROCK_SDK_NONE;
	if (therock_after(name, THEROCK_SDK_CORE_DIR))
		return THEROCK_SDK_CORE;
	if (therock_after(name, THEROCK_SDK_LIBRARIES_DIR "_"))
		return THEROCK_SDK_FAMILY;
	if (therock_after(name, THEROCK_SDK_LIBRARIES_DIR))
		return THEROCK_SDK_LIBRARIES;
	return therock_after(name, THEROCK_SDK_DEVEL_DIR) ? THEROCK_SDK_DEVEL : THEROCK_SDK_OTHER;
}

therock_status therock_sdk_family_dir(therock_ctx *ctx, const char *family, char **name)
{
	TRY(therock_sprintf(ctx, name, THEROCK_SDK_LIBRARIES_DIR "_%s", family));
	for (char *at = *name; (at = strchr(at, '-'));)
		*at = '_';
	return THEROCK_OK;
}

const char *therock_sdk_subdir(size_t index)
{
	return index < ARRAY_SIZE(subdirs) ? subdirs[index].dir : NULL;
}

const char *therock_sdk_subdir_of(const char *file_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(subdirs); i++)
		if (subdirs[i].stem && therock_after(file_name, subdirs[i].stem))
			return subdirs[i].dir;
	return "";
}
