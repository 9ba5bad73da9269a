/* SPDX-License-Identifier: MIT */
#include "rtc/compiler.h"
#include "cache/entry.h"
#include "cache/input.h"
#include "core/context.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/install.h"
#include "rtc/pch.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * Part of every key. Raise it when the same job would give other bytes, as by a change to late
 * macros or to the worker's own options; so caches and the store survive every other upgrade of
 * ours.
 */
#define REVISION 1

/*
 * A worker gets no variable but these, so that there is no input that the key lacks. ROCM_PATH and
 * its kin are left out, since comgr would take headers from the install that they name.
 */
static const struct {
	const char *start;
	bool keyed;
} passed_variables[] = {
	{ "CPATH=", true },
	{ "CPLUS_INCLUDE_PATH=", true },
	{ "HIPRTC_", true },
	{ "AMD_COMGR_DRIVER_OPTIONS_APPEND=", true },
	{ "SOURCE_DATE_EPOCH=", true },
	{ "LD_LIBRARY_PATH=", false }, /* see hash_library_path() */
	{ "TZ=", false },              /* what uses the time is not cached */
	{ "ASAN_OPTIONS=", false },
};

void therock_compiler_dismiss(struct therock_compiler *compiler, size_t slot)
{
	if (compiler->owner == getpid())
		therock_worker_end(compiler->workers[slot]);
	therock_worker_free(TAKE(compiler->workers[slot]));
}

static void drop_warm(struct therock_compiler *compiler)
{
	/* All are killed first, so that they go side by side. */
	for (size_t i = 0; i < THEROCK_MAX_WORKERS; i++)
		if (compiler->workers[i] && compiler->owner == getpid())
			therock_worker_kill(compiler->workers[i]);
	for (size_t i = 0; i < THEROCK_MAX_WORKERS; i++)
		if (compiler->workers[i])
			therock_compiler_dismiss(compiler, i);
	therock_pch_drop(compiler, 0);
	therock_buffer_clear(&compiler->libraries);
	free(TAKE(compiler->built_in_header));
	compiler->owner = getpid();
}

static void compiler_free(void *state)
{
	struct therock_compiler *const compiler = state;

	drop_warm(compiler);
	therock_batch_free(compiler->failure);
	therock_list_clear(&compiler->include_dirs);
	therock_list_clear(&compiler->environment);
	free(compiler->headers_dir);
	free(compiler->hiprtc);
	free(compiler->comgr);
	free(compiler);
}

DEFINE_AUTO(struct therock_compiler, compiler_free)

/*
 * LD_LIBRARY_PATH differs from shell to shell, so only what it could put in the compiler's place
 * goes into the key.
 */
static therock_status hash_library_path(therock_ctx *ctx, struct sha256_ctx *state)
{
	const char *const value = therock_ctx_getenv(ctx, "LD_LIBRARY_PATH");
	AUTO_LIST therock_list libraries = { 0 };
	AUTO_LIST therock_list dirs = { 0 };

	if (value)
		TRY(therock_list_split(ctx, &dirs, value, ':'));
	EACH(dir, &dirs)
		TRY(therock_dir_match(ctx, *dir ? dir : ".", "lib[Lcl]*.so*", &libraries));
	EACH(library, &libraries)
		if (therock_is_compiler_library(therock_path_base(library)))
			therock_hash_text(state, library);
	return THEROCK_OK;
}

static therock_status choose_environment(therock_ctx *ctx, struct therock_compiler *compiler)
{
	/* comgr's own cache would hide from the trace the headers that a compile reads. */
	static const char *const fixed[] = { "AMD_COMGR_CACHE=0", "PATH=/usr/bin:/bin", NULL };
	AUTO_LIST therock_list keyed = { 0 };
	struct sha256_ctx state;

	TRY(therock_list_add_all(ctx, &compiler->environment, fixed));
	EACH(variable, therock_ctx_environment(ctx))
		for (size_t i = 0; i < ARRAY_SIZE(passed_variables); i++) {
			const char *const equals = strchr(variable, '=');

			if (!therock_after(variable, passed_variables[i].start) || !equals ||
			    !equals[1])
				continue;
			TRY(therock_list_add(ctx, &compiler->environment, variable));
			if (passed_variables[i].keyed)
				TRY(therock_list_add(ctx, &keyed, variable));
			compiler->appended_options |= strstr(variable, "_OPTIONS_APPEND=") != NULL;
		}
	therock_list_sort(&keyed, strcmp);
	sha256_init(&state);
	therock_hash_list(&state, &keyed);
	TRY(hash_library_path(ctx, &state));
	compiler->environment_digest = therock_hash_finish(&state);
	return THEROCK_OK;
}

/* The install's headers, and then those of its newest clang. */
static therock_status find_include_dirs(therock_ctx *ctx, const therock_install *install,
					therock_list *dirs)
{
	static const char *const homes[] = { "lib/llvm/lib/clang", "llvm/lib/clang", "lib/clang" };
	AUTO_FREE char *path = NULL;

	TRY(therock_list_add_all(ctx, dirs, therock_list_items(&install->includedirs)));
	/* A distribution's comgr knows which of the system's clangs is its own. */
	for (size_t i = 0; i < ARRAY_SIZE(homes) && strcmp(install->kind, "distro") != 0; i++) {
		AUTO_LIST therock_list versions = { 0 };

		TRY(therock_sprintf(ctx, &path, "%s/%s", install->root, homes[i]));
		TRY(therock_dir_match(ctx, path, "[0-9]*", &versions));
		therock_list_sort(&versions, strverscmp);
		while (versions.count) {
			TRY(therock_sprintf(ctx, &path, "%s/include",
					    versions.items[versions.count - 1]));
			if (therock_is_dir(path))
				return therock_list_add(ctx, dirs, path);
			therock_list_remove(&versions, versions.count - 1);
		}
	}
	return THEROCK_OK;
}

therock_status therock_compiler_get(therock_ctx *ctx, struct therock_compiler **compiler)
{
	AUTO(compiler_freep) struct therock_compiler *fresh = NULL;
	const therock_install *install;
	const char *data;

	*compiler = therock_ctx_slot(ctx, THEROCK_SLOT_RTC);
	if (*compiler)
		return THEROCK_OK;
	TRY(therock_install_get(ctx, &install));
	TRY(therock_own_dir(ctx, THEROCK_DIR_DATA, &data));
	fresh = calloc(1, sizeof *fresh);
	if (!fresh)
		return FAIL_MEMORY(ctx);
	fresh->owner = getpid();
	TRY(therock_sprintf(ctx, &fresh->headers_dir, "%s/include", data));
	TRY(find_include_dirs(ctx, install, &fresh->include_dirs));
	TRY(choose_environment(ctx, fresh));
	*compiler = TAKE(fresh);
	therock_ctx_fill_slot(ctx, THEROCK_SLOT_RTC, *compiler, compiler_free);
	return THEROCK_OK;
}

static therock_status find_library(therock_ctx *ctx, const char *name, const char *or_else,
				   char **path)
{
	const char *const sysroot = therock_ctx_sysroot(ctx);
	const therock_install *install;
	AUTO_FREE char *dirs = NULL;

	free(TAKE(*path));
	TRY(therock_install_get(ctx, &install));
	TRY(therock_library_find(ctx, &install->libdirs, name, path));
	if (!*path && or_else)
		TRY(therock_library_find(ctx, &install->libdirs, or_else, path));
	if (*path)
		return *sysroot ? therock_path_resolve(ctx, sysroot, *path, path) : THEROCK_OK;
	TRY(therock_list_join(ctx, &install->libdirs, ", ", &dirs));
	return FAIL(ctx, THEROCK_E_NO_ROCM,
		    "the ROCm in %s cannot compile: there is no lib%s in %s\n"
		    "  install its hipRTC and comgr, or choose another with --rocm=DIR",
		    install->root, name, *dirs ? dirs : "it");
}

/* False if a library is gone. Every entry also records the libraries that these two bring in. */
static bool hash_identity(const struct therock_compiler *compiler, struct therock_digest *identity)
{
	const char *const paths[] = { compiler->hiprtc, compiler->comgr };
	struct sha256_ctx state;
	struct stat status;

	sha256_init(&state);
	therock_hash_number(&state, REVISION);
	therock_hash_number(&state, THEROCK_RTC_FORMAT);
	sha256_update(&state, sizeof compiler->environment_digest,
		      compiler->environment_digest.bytes);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!paths[i] || stat(paths[i], &status) != 0)
			return false;
		therock_hash_text(&state, paths[i]);
		therock_hash_number(&state, (uint64_t)status.st_size);
		therock_hash_number(&state, therock_modified(&status));
	}
	*identity = therock_hash_finish(&state);
	return true;
}

therock_status therock_compiler_identify(therock_ctx *ctx, struct therock_compiler *compiler)
{
	struct therock_digest now;

	if (hash_identity(compiler, &now) && memcmp(&now, &compiler->identity, sizeof now) == 0)
		return THEROCK_OK;
	drop_warm(compiler);
	/* Before HIP 6 the runtime itself may hold hipRTC. */
	TRY(find_library(ctx, "hiprtc", "amdhip64", &compiler->hiprtc));
	TRY(find_library(ctx, "amd_comgr", NULL, &compiler->comgr));
	if (hash_identity(compiler, &compiler->identity))
		return THEROCK_OK;
	return FAIL(ctx, THEROCK_E_NO_ROCM, "cannot read %s or %s: %m", compiler->hiprtc,
		    compiler->comgr);
}

void therock_compiler_check_warm(struct therock_compiler *compiler)
{
	if (compiler->owner != getpid() || compiler->libraries.failed ||
	    therock_inputs_hold(NULL, therock_span_of(&compiler->libraries)) != THEROCK_ENTRY_FRESH)
		drop_warm(compiler);
}

void therock_compiler_note_reply(struct therock_compiler *compiler, struct therock_span reply)
{
	struct therock_input input;

	/* The first worker's libraries are the oldest, so no other's can change unnoticed. */
	if (compiler->libraries.size)
		return;
	while (therock_input_next(&reply, &input))
		if (input.kind == THEROCK_INPUT_LIBRARY)
			therock_input_add(&compiler->libraries, &input);
}

enum therock_verdict therock_inputs_hold(void *unused, struct therock_span body)
{
	struct therock_input input;

	(void)unused;
	while (therock_input_next(&body, &input))
		if (!therock_input_holds(&input))
			return input.kind == THEROCK_INPUT_LIBRARY ? THEROCK_ENTRY_OLD_COMPILER
								   : THEROCK_ENTRY_OLD_HEADER;
	return THEROCK_ENTRY_FRESH;
}
