/* SPDX-License-Identifier: MIT */
#include "rtc/fallback.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/install.h"
#include "rtc/input.h"
#include "rtc/lexer.h"
#include "rtc/log.h"
#include "rtc/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

/* If an input is a header that was read as name, the length of its directory's path; else 0. */
static size_t read_as(const struct therock_input *input, const char *name)
{
	if (input->kind != THEROCK_INPUT_FILE || !input->header ||
	    !therock_ends_with(input->path, name))
		return 0;

	const size_t before = strlen(input->path) - strlen(name);
	return before && input->path[before - 1] == '/' ? before - 1 : 0;
}

static bool was_read(struct therock_span body, int cwd, const char *name, const struct stat *file)
{
	struct therock_input_walk walk = { .sets = body };
	struct stat status;

	for (struct therock_input input; therock_input_next(&walk, &input);)
		if (read_as(&input, name) && fstatat(cwd, input.path, &status, 0) == 0 &&
		    status.st_dev == file->st_dev && status.st_ino == file->st_ino)
			return true;
	return false;
}

/*
 * That a file was read does not show that every search for it succeeded: the source finds what is
 * beside it without a search, and so does an #include with a whole path.
 */
static bool may_have_missed(const struct therock_attempt *attempt, const char *dir,
			    const char *name)
{
	const char *const log = therock_record_text(attempt->body, THEROCK_TAG_LOG);

	return dir == attempt->program->source_dir || (log && therock_log_misses_header(log, name));
}

/* Whether dir has a header that the attempt sought, and did not get from there. */
static bool offers_more(const struct therock_attempt *attempt, const char *dir, const char *start)
{
	AUTO_CLOSE int cwd = therock_program_open_cwd(attempt->program);
	char path[PATH_MAX];
	struct stat status;

	EACH_RECORD(name, attempt->body, THEROCK_TAG_SOUGHT)
		if (therock_after(name.data, start) &&
		    snprintf(path, sizeof path, "%s/%s", dir, name.data) < PATH_MAX &&
		    fstatat(cwd, path, &status, 0) == 0 && !S_ISDIR(status.st_mode) &&
		    (may_have_missed(attempt, dir, name.data) ||
		     !was_read(attempt->body, cwd, name.data, &status)))
			return true;
	return false;
}

/* The answer would be another once the install has one of these, so they are inputs. */
static therock_status depend_on_lack(const struct therock_attempt *attempt,
				     const therock_list *include_dirs, const char *start)
{
	therock_ctx *const ctx = attempt->ctx;
	AUTO_LIST therock_list paths = { 0 };
	const therock_install *install;

	TRY(therock_install_get(ctx, &install));
	EACH_RECORD(name, attempt->body, THEROCK_TAG_SOUGHT) {
		if (!therock_after(name.data, start))
			continue;
		TRY(therock_list_addf(ctx, &paths, "%s/include/%s", therock_install_root(install),
				      name.data));
		EACH(dir, include_dirs)
			TRY(therock_list_addf(ctx, &paths, "%s/%s", dir, name.data));
	}
	TRY(therock_list_drop_repeats(ctx, &paths));
	return therock_inputs_probe(ctx, &paths, attempt->inputs);
}

static therock_status install_offers_more(const struct therock_attempt *attempt, const char *start,
					  bool *offers)
{
	const therock_list *dirs;

	*offers = false;
	TRY(therock_compiler_include_dirs(attempt->ctx, attempt->compiler, &dirs));
	EACH(dir, dirs)
		*offers = *offers || offers_more(attempt, dir, start);
	return *offers ? THEROCK_OK : depend_on_lack(attempt, dirs, start);
}

static therock_status has_device_libs(therock_ctx *ctx, bool *has)
{
	const therock_install *install;
	AUTO_FREE char *dir = NULL;

	TRY(therock_install_get(ctx, &install));
	TRY(therock_install_device_libs(ctx, install, &dir));
	*has = dir != NULL;
	return THEROCK_OK;
}

static therock_status choose(const struct therock_attempt *attempt, unsigned *more)
{
	const struct therock_program *const program = attempt->program;
	const struct therock_plan *const plan = attempt->plan;
	const char *const log = therock_record_text(attempt->body, THEROCK_TAG_LOG);
	const struct therock_span error = therock_log_first_error(log ? log : "");
	const unsigned late = plan->has_clashing_macros ? THEROCK_FALLBACK_LATE_MACROS : 0;
	bool helps = false;

	*more = THEROCK_FALLBACK_DEVICE_LIBS;
	if (!(plan->fallbacks & *more) && therock_span_has(error, "device library"))
		TRY(has_device_libs(attempt->ctx, &helps));
	if (helps)
		return THEROCK_OK;
	*more = late;
	if (late && therock_span_has(error, THEROCK_BUILT_IN_HEADER))
		return THEROCK_OK;
	*more = THEROCK_FALLBACK_INCLUDE_DIRS;
	if (!(plan->fallbacks & *more)) {
		TRY(install_offers_more(attempt, "", &helps));
		if (helps || (program->source_dir && offers_more(attempt, program->source_dir, "")))
			return THEROCK_OK;
	}
	/* Our headers complete hipRTC's built-in one, and are of no use without it. */
	*more = THEROCK_FALLBACK_STAND_INS | THEROCK_FALLBACK_INCLUDE_DIRS;
	if ((plan->fallbacks & THEROCK_FALLBACK_STAND_INS) || !plan->has_built_in_header ||
	    (program->flags & THEROCK_COMPILE_NO_STD_HEADERS) ||
	    !offers_more(attempt, attempt->compiler->stand_ins_dir, ""))
		*more = late;
	return THEROCK_OK;
}

therock_status therock_fallback_after_failure(const struct therock_attempt *attempt, unsigned *next)
{
	unsigned more = 0;

	if (!therock_program_is_verbatim(attempt->program))
		TRY(choose(attempt, &more));
	*next = attempt->plan->fallbacks | more;
	return THEROCK_OK;
}

static bool is_chosen(const struct therock_attempt *attempt, const therock_list *install_dirs,
		      const char *dir)
{
	if (*dir != '/' || therock_path_below(dir, attempt->compiler->stand_ins_dir))
		return true;
	EACH(own, install_dirs)
		if (therock_same_file(own, dir))
			return true;
	EACH(option, &attempt->program->after)
		if (therock_ends_with(option, dir))
			return true;
	EACH(option, &attempt->program->before)
		if (therock_ends_with(option, dir))
			return true;
	EACH(variable, &attempt->compiler->environment)
		if (strstr(variable, dir))
			return true;
	return false;
}

static therock_status find_foreign(const struct therock_attempt *attempt, const char *name,
				   char **note)
{
	struct therock_input_walk walk = { .sets = attempt->body };
	const therock_list *dirs;
	AUTO_FREE char *dir = NULL;

	TRY(therock_compiler_include_dirs(attempt->ctx, attempt->compiler, &dirs));
	for (struct therock_input input; !*note && therock_input_next(&walk, &input);) {
		const size_t length = read_as(&input, name);

		if (!length)
			continue;
		TRY(therock_sprintf(attempt->ctx, &dir, "%.*s", (int)length, input.path));
		if (!is_chosen(attempt, dirs, dir))
			TRY(therock_sprintf(
				attempt->ctx, note,
				"it uses %s, which belongs to another ROCm than the compiler; "
				"install the HIP headers of the compiler's ROCm",
				input.path));
	}
	return THEROCK_OK;
}

therock_status therock_fallback_after_success(const struct therock_attempt *attempt, unsigned *next,
					      char **note)
{
	bool helps = false;

	*next = attempt->plan->fallbacks;
	if (therock_program_is_verbatim(attempt->program))
		return THEROCK_OK;
	EACH_RECORD(name, attempt->body, THEROCK_TAG_SOUGHT)
		if (!*note && therock_after(name.data, "hip/"))
			TRY(find_foreign(attempt, name.data, note));
	if (*note)
		TRY(install_offers_more(attempt, "hip/", &helps));
	*next |= helps ? THEROCK_FALLBACK_INCLUDE_DIRS : 0;
	return THEROCK_OK;
}
