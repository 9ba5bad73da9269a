/* SPDX-License-Identifier: MIT */
#include "elf/runpath.h"
#include "core/path.h"
#include "core/text.h"

size_t therock_runpath_token(const char *text, const char *name)
{
	if (*text != '$')
		return 0;

	const bool braced = text[1] == '{';
	const char *const rest = therock_after(text + 1 + braced, name);
	if (!rest || (braced ? *rest != '}' : *rest && strchr(ALPHANUMERIC "_", *rest)))
		return 0;
	return (size_t)(rest - text) + braced;
}

/* Whether a directory of path starts with one of the names. A last slash asks for a whole one. */
static bool passes_through(const char *path, const char *const *names)
{
	for (; (path = strchr(path, '/')); path++)
		for (const char *const *name = names; *name; name++) {
			const size_t length = strcspn(*name, "/");

			if (strncmp(path + 1, *name, length) == 0 &&
			    (!(*name)[length] || path[1 + length] == '/' || !path[1 + length]))
				return true;
		}
	return false;
}

static bool is_sandbox(const char *entry)
{
	static const char *const names[] = {
		"_solib_",          "_bazel_",          "bazel-out/",
		"execroot/",        "pip-build-env-",   "pip-req-build-",
		"pip-install-",     "pip-wheel-",       "build-env-",
		"build-via-sdist-", ".mesonpy-",        "_skbuild/",
		"conda-bld/",       "_h_env_placehold", "BUILDROOT/",
		"builds-v0/",       "spack-stage",      NULL,
	};

	return passes_through(entry, names) || strstr(entry, ".runfiles/");
}

bool therock_runpath_in_build_dir(const char *entry)
{
	static const char *const names[] = {
		"build/",     "_build/", "build-",    "builddir/", "cmake-build-",
		"lib.linux-", ".libs/",  "rpmbuild/", "venv/",     ".venv/",
		".tox/",      ".nox/",   NULL,
	};

	return passes_through(entry, names);
}

static bool is_transient(const char *entry)
{
	static const char *const roots[] = { "/tmp", "/var/tmp", "/dev/shm", "/__w" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (therock_path_below(entry, roots[i]))
			return true;
	return therock_runpath_in_build_dir(entry);
}

static bool is_mangled(const char *entry)
{
	const char *const word = strstr(entry, "RIGIN");

	/* A shell expands $ORIGIN to nothing, which leaves "/../lib". */
	if (*entry == '/')
		return therock_path_below(entry, "/..") || therock_path_below(entry, "/.");
	return therock_after(entry, "\\/") || therock_after(entry, "$origin") ||
	       (word && word < strchrnul(entry, '/'));
}

enum therock_runpath_kind therock_runpath_kind(const char *entry)
{
	if (therock_runpath_token(entry, "ORIGIN"))
		return is_sandbox(entry) ? THEROCK_RUNPATH_SANDBOX : THEROCK_RUNPATH_ORIGIN;
	if (is_mangled(entry))
		return THEROCK_RUNPATH_MANGLED;
	if (*entry != '/')
		return THEROCK_RUNPATH_UNSAFE;
	if (is_sandbox(entry))
		return THEROCK_RUNPATH_SANDBOX;
	return is_transient(entry) ? THEROCK_RUNPATH_TRANSIENT : THEROCK_RUNPATH_ABSOLUTE;
}
