/* SPDX-License-Identifier: MIT */
/* The hipRTC of the ROCm that this process has loaded. */
#include "core/path.h"
#include "core/text.h"
#include "install/probe.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>

struct loaded {
	char hiprtc[PATH_MAX];
	char runtime[PATH_MAX];
};

/* auditwheel puts a hash before the ".so" of a library that it bundles. */
static bool is_library(const char *path, const char *stem)
{
	const char *const rest = therock_after(therock_path_base(path), stem);

	return rest && strstr(rest, ".so") &&
	       (*rest == '.' || (*rest == '-' && !therock_after(rest, "-builtins")));
}

bool therock_is_hiprtc_file(const char *path)
{
	return is_library(path, "libhiprtc") || is_library(path, "libamdhip64");
}

/* The loader's lock is held here, so this only copies. */
static int note_object(struct dl_phdr_info *object, size_t size, void *data)
{
	struct loaded *const loaded = data;

	(void)size;
	if (!*loaded->hiprtc && is_library(object->dlpi_name, "libhiprtc"))
		snprintf(loaded->hiprtc, sizeof loaded->hiprtc, "%s", object->dlpi_name);
	if (!*loaded->runtime && is_library(object->dlpi_name, "libamdhip64"))
		snprintf(loaded->runtime, sizeof loaded->runtime, "%s", object->dlpi_name);
	return 0;
}

therock_status therock_loaded_hiprtc(therock_ctx *ctx, char **path)
{
	struct loaded loaded;
	AUTO_FREE char *dir = NULL;
	AUTO_FREE char *name = NULL;

	*loaded.hiprtc = *loaded.runtime = '\0';
	dl_iterate_phdr(note_object, &loaded);
	if (*loaded.hiprtc || !*loaded.runtime)
		return therock_strdup(ctx, path, *loaded.hiprtc ? loaded.hiprtc : NULL);

	/* The runtime's own hipRTC is beside it, with the same major version. */
	const char *const suffix = strstr(therock_path_base(loaded.runtime), ".so");
	const size_t length = suffix[3] == '.' ? 4 + strspn(suffix + 4, DIGITS) : 3;
	TRY(therock_path_dir(ctx, loaded.runtime, &dir));
	TRY(therock_sprintf(ctx, &name, "libhiprtc%.*s", (int)length, suffix));
	TRY(therock_install_path(ctx, dir, name, path));
	return *path ? THEROCK_OK : therock_strdup(ctx, path, loaded.runtime);
}
