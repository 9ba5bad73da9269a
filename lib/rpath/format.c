/* SPDX-License-Identifier: MIT */
/* Flags and RUNPATH entries as text for each consumer. */
#include "core/dirs.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"
#include "rpath/profile.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static therock_status check_fits(therock_ctx *ctx, const char *word, therock_format format)
{
	if (strpbrk(word, "\r\n"))
		return FAIL(ctx, THEROCK_E_UNSUPPORTED,
			    "'%s' has a line break, which build systems cannot pass on\n"
			    "  rename the directory, or reach it through a symbolic link",
			    word);
	if (format == THEROCK_FORMAT_FLAGS && strpbrk(word, " \t"))
		return FAIL(ctx, THEROCK_E_UNSUPPORTED,
			    "'%s' has a space or a tab, which unquoted flags cannot hold\n"
			    "  use the format rsp or shell",
			    word);
	/* Whether Bazel quotes a word in the linker's parameter file depends on its toolchain. */
	if (format == THEROCK_FORMAT_BAZEL && strpbrk(word, " \t\f\v'\"\\"))
		return FAIL(ctx, THEROCK_E_UNSUPPORTED,
			    "'%s' has a space, a quote or a backslash, which Bazel cannot pass on\n"
			    "  rename the directory, or reach it through a symbolic link",
			    word);
	if (format == THEROCK_FORMAT_COLON && strchr(word, ':'))
		return FAIL(ctx, THEROCK_E_UNSUPPORTED,
			    "'%s' has a colon, which a list joined by colons cannot hold", word);
	return THEROCK_OK;
}

static therock_status bazel_list(therock_ctx *ctx, const therock_list *flags, char **text)
{
	AUTO_BUFFER struct therock_buffer list = { 0 };

	therock_buffer_puts(&list, "[\n");
	for (size_t i = 0; i < therock_list_count(flags); i++) {
		TRY(check_fits(ctx, flags->items[i], THEROCK_FORMAT_BAZEL));
		therock_buffer_puts(&list, "    \"");
		/* Bazel expands "Make" variables in linkopts. */
		for (const char *at = flags->items[i]; *at; at++)
			therock_buffer_printf(&list, "%s%c", *at == '$' ? "$" : "", *at);
		therock_buffer_puts(&list, "\",\n");
	}
	therock_buffer_puts(&list, "]");
	return therock_buffer_finish(ctx, &list, text);
}

therock_status therock_flags_text(therock_ctx *ctx, const therock_list *flags,
				  therock_format format, char **text)
{
	AUTO_BUFFER struct therock_buffer joined = { 0 };
	const char *const separator = format == THEROCK_FORMAT_LIST    ? "\n"
				      : format == THEROCK_FORMAT_COLON ? ":"
								       : " ";

	*text = NULL;
	if ((unsigned)format > THEROCK_FORMAT_BAZEL)
		return FAIL(ctx, THEROCK_E_INVALID, "unknown format %u", (unsigned)format);
	if (format == THEROCK_FORMAT_BAZEL)
		return bazel_list(ctx, flags, text);
	for (size_t i = 0; i < therock_list_count(flags); i++) {
		TRY(check_fits(ctx, flags->items[i], format));
		therock_buffer_puts(&joined, i ? separator : "");
		if (*separator == ' ' && format != THEROCK_FORMAT_FLAGS)
			therock_put_quoted(&joined, flags->items[i], format == THEROCK_FORMAT_MAKE);
		else
			therock_buffer_puts(&joined, flags->items[i]);
	}
	return therock_buffer_finish(ctx, &joined, text);
}

static const char *dtags_flag(const therock_rpath_options *options)
{
	return options->dtags == THEROCK_DTAGS_RPATH ? "--disable-new-dtags" : "--enable-new-dtags";
}

static therock_status response_content(therock_ctx *ctx, const therock_rpath_options *options,
				       const therock_list *entries, char **content)
{
	AUTO_BUFFER struct therock_buffer text = { 0 };

	therock_buffer_printf(&text, "%s\n", dtags_flag(options));
	EACH(entry, entries) {
		/* Only a whole word in double quotes suits all four linkers. */
		const bool quoted = strpbrk(entry, " \t\f\v'\"\\") != NULL;

		TRY(check_fits(ctx, entry, THEROCK_FORMAT_RSP));
		therock_buffer_puts(&text, quoted ? "\"-rpath=" : "-rpath=");
		for (const char *at = entry; *at;) {
			const size_t run = 1 + strcspn(at + 1, "\"\\");

			therock_buffer_puts(&text, *at == '"' || *at == '\\' ? "\\" : "");
			therock_buffer_add(&text, at, run);
			at += run;
		}
		therock_buffer_puts(&text, quoted ? "\"\n" : "\n");
	}
	return therock_buffer_finish(ctx, &text, content);
}

static therock_status holds(therock_ctx *ctx, const char *path, const char *content, bool *same)
{
	AUTO_BUFFER struct therock_buffer found = { 0 };
	const therock_status status = therock_file_read(ctx, path, strlen(content), &found);

	*same = status == THEROCK_OK && strcmp(found.data, content) == 0;
	return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
}

/* Leaves a file that is already right alone, so that nothing that depends on it is built again. */
static therock_status update(therock_ctx *ctx, const char *path, const char *content,
			     unsigned flags)
{
	bool same;

	TRY(holds(ctx, path, content, &same));
	return same ? THEROCK_OK
		    : therock_file_write(ctx, path, content, strlen(content), 0666, flags);
}

static therock_status find_installed(therock_ctx *ctx, const therock_rpath_options *options,
				     const char *content, char **path)
{
	const char *dir;
	bool same;

	TRY(therock_own_dir(ctx, THEROCK_DIR_RSP, &dir));
	TRY(therock_sprintf(ctx, path, "%s/%s.rsp", dir,
			    options->profile ? therock_path_base(options->profile)
					     : THEROCK_DEFAULT_PROFILE));
	TRY(holds(ctx, *path, content, &same));
	if (!same)
		free(TAKE(*path));
	return THEROCK_OK;
}

/*
 * The name comes from the content, so a new list changes the command line and Ninja links again.
 * The hash is xxHash because therock-config would spend a tenth of its time on loading nettle.
 */
static therock_status write_cached(therock_ctx *ctx, const char *content, char **path)
{
	TRY(therock_cache_dir(ctx, path));
	TRY(therock_dir_make(ctx, *path, 0700));
	TRY(therock_sprintf(ctx, path, "%s/rsp", *path));
	TRY(therock_dir_make(ctx, *path, 0777));
	TRY(therock_sprintf(ctx, path, "%s/%016" PRIx64 ".rsp", *path,
			    (uint64_t)XXH64(content, strlen(content), 0)));
	return update(ctx, *path, content, 0);
}

static bool survives_unquoted(const char *path)
{
	return therock_made_of(path, ALPHANUMERIC "_-+=/.:@%");
}

static therock_status response_path(therock_ctx *ctx, const therock_rpath_options *options,
				    const char *content, char **path)
{
	AUTO_FREE char *cached = NULL;

	if (options->response_file)
		return therock_path_absolute(ctx, options->response_file, path);
	TRY(find_installed(ctx, options, content, path));
	if (*path && survives_unquoted(*path))
		return THEROCK_OK;

	/* Backticks cannot pass on a prefix with a space in it, so a copy may serve better. */
	const therock_status status = write_cached(ctx, content, &cached);
	if (status == THEROCK_OK && (!*path || survives_unquoted(cached)))
		return therock_strdup(ctx, path, cached);
	if (status == THEROCK_E_NO_MEMORY || *path)
		return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
	return FAIL(ctx, status,
		    "this list needs a response file of its own: %s\n"
		    "  or give a path for the response file, or choose another format",
		    therock_error_message(ctx));
}

static therock_status response_flag(therock_ctx *ctx, const therock_rpath_options *options,
				    const therock_list *entries, therock_list *flags)
{
	AUTO_FREE char *content = NULL;
	AUTO_FREE char *path = NULL;

	TRY(response_content(ctx, options, entries, &content));
	TRY(response_path(ctx, options, content, &path));
	if (strchr(path, ','))
		return FAIL(
			ctx, THEROCK_E_UNSUPPORTED,
			"the path of the response file %s has a comma, where -Wl, would split it\n"
			"  give another path for the response file",
			path);
	TRY(check_fits(ctx, path, THEROCK_FORMAT_RSP));
	if (options->response_file)
		TRY(update(ctx, path, content, THEROCK_OUTPUT_FOLLOW));
	return therock_list_addf(ctx, flags, "-Wl,@%s", path);
}

static therock_status inline_flags(therock_ctx *ctx, const therock_rpath_options *options,
				   const therock_list *entries, therock_list *flags)
{
	TRY(therock_list_addf(ctx, flags, "-Wl,%s", dtags_flag(options)));
	EACH(entry, entries) {
		if (strchr(entry, ','))
			TRY(therock_list_add(ctx, flags, "-Xlinker"));
		TRY(therock_list_addf(ctx, flags, "%s%s",
				      strchr(entry, ',') ? "-rpath=" : "-Wl,-rpath,", entry));
	}
	return THEROCK_OK;
}

therock_status therock_rpath_text(therock_ctx *ctx, const therock_rpath_options *options,
				  therock_format format, char **text)
{
	AUTO(therock_list_freep) therock_list *entries = NULL;
	AUTO_LIST therock_list flags = { 0 };
	therock_rpath_options own;

	*text = NULL;
	TRY(therock_options_read(ctx, &own, sizeof own, options));
	if (own.response_file && format != THEROCK_FORMAT_RSP)
		return FAIL(ctx, THEROCK_E_INVALID, "only the format rsp writes a response file");
	TRY(therock_rpath_entries(ctx, &own, &entries));
	if (format == THEROCK_FORMAT_LIST || format == THEROCK_FORMAT_COLON)
		return therock_flags_text(ctx, entries, format, text);
	if (format == THEROCK_FORMAT_RSP)
		TRY(response_flag(ctx, &own, entries, &flags));
	else
		TRY(inline_flags(ctx, &own, entries, &flags));
	return therock_flags_text(ctx, &flags, format, text);
}
