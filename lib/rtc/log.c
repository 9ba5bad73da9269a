/* SPDX-License-Identifier: MIT */
#include "rtc/log.h"
#include "core/path.h"
#include "core/text.h"
#include "rtc/input.h"
#include "rtc/lexer.h"
#include "rtc/protocol.h"

#include <limits.h>

#define INCLUDED "In file included from "
#define GENERATED " generated when compiling for "

enum {
	FATAL_BADNESS = 1000
};

/* Takes a line off the front of *rest, without its end. */
static bool next_line(const char **rest, struct therock_span *line)
{
	if (!**rest)
		return false;
	*line = (struct therock_span){ *rest, strcspn(*rest, "\n") };
	*rest += line->size + (line->data[line->size] != '\0');
	return true;
}

/* Where ": KIND: " or a first "KIND: " is in a line; a quoted line of source has a '|' before. */
static const char *find_kind(struct therock_span line, const char *kind)
{
	const char *const at = memmem(line.data, line.size, kind, strlen(kind));

	if (!at || *line.data == ' ')
		return NULL;
	return at == line.data || (at - line.data >= 2 && at[-1] == ' ' &&
				   (at[-2] == ':' || at[-2] == 'l'))
		       ? at
		       : NULL;
}

struct therock_span therock_log_first_error(const char *log)
{
	for (struct therock_span line; next_line(&log, &line);)
		if (find_kind(line, "error: "))
			return line;
	return (struct therock_span){ 0 };
}

bool therock_log_has_place(struct therock_span line)
{
	for (size_t i = 0; i + 2 < line.size; i++)
		if (line.data[i] >= '0' && line.data[i] <= '9' && line.data[i + 1] == ':' &&
		    line.data[i + 2] >= '0' && line.data[i + 2] <= '9')
			return true;
	return false;
}

size_t therock_log_badness(const char *log)
{
	size_t badness = 0;

	for (struct therock_span line; next_line(&log, &line);)
		if (find_kind(line, "error: "))
			badness += therock_span_has(line, "fatal error: ") ? FATAL_BADNESS : 1;
	return badness;
}

bool therock_log_misses_header(const char *log, const char *name)
{
	for (struct therock_span line; next_line(&log, &line);) {
		const char *rest = find_kind(line, "error: '");

		rest = rest ? therock_after(rest + strlen("error: '"), name) : NULL;
		if (rest && therock_after(rest, "' file not found"))
			return true;
	}
	return false;
}

bool therock_log_refuses_options(const char *log)
{
	return therock_after(log, "error: ") != NULL;
}

bool therock_log_blames_pch(const char *log, bool has_files)
{
	const struct therock_span error = therock_log_first_error(log);

	if (therock_span_has(error, "PCH") || therock_span_has(error, "precompiled") ||
	    therock_span_has(error, "AST file"))
		return true;
	/*
	 * It may know a file by another name. It keeps neither what pragmas have pushed, nor the
	 * errors that wait for a function to be used on the device, which the linker then meets. It
	 * may have instantiated a template that the source goes on to specialize.
	 */
	return has_files && (therock_span_has(error, "redefinition of") ||
			     therock_span_has(error, "after instantiation") ||
			     strstr(log, "could not pop") || strstr(log, "error: undefined "));
}

/* The line that counts clang's warnings and errors, or the end. */
static const char *find_summary(const char *log)
{
	for (struct therock_span line; next_line(&log, &line);)
		if (*line.data >= '1' && *line.data <= '9' && therock_span_has(line, GENERATED))
			return line.data;
	return log;
}

/* Past the warnings about options, which come first and are repeated by every compile. */
static const char *skip_option_warnings(const char *log)
{
	struct therock_span line;

	for (const char *rest = log; next_line(&rest, &line); log = rest)
		if (!therock_after(line.data, "warning: ") &&
		    !therock_after(line.data, "clang: warning: "))
			break;
	return log;
}

static size_t count_warnings(const char *log, const char *end)
{
	size_t count = 0;

	for (struct therock_span line; log < end && next_line(&log, &line);)
		count += find_kind(line, "warning: ") && therock_log_has_place(line);
	return count;
}

/* Puts the warnings of the precompiled header where they would have come, and counts them in. */
static void merge(const char *own, const char *earlier, struct therock_buffer *log)
{
	const char *const first = skip_option_warnings(earlier);
	const char *const last = find_summary(first);
	const char *const start = skip_option_warnings(own);
	const char *const summary = find_summary(start);
	size_t warnings = *last ? count_warnings(first, last) : 0;
	char *rest;

	if (!warnings) {
		therock_buffer_puts(log, own);
		return;
	}
	therock_buffer_add(log, own, (size_t)(start - own));
	therock_buffer_add(log, first, (size_t)(last - first));
	if (!*summary) {
		therock_buffer_add(log, last, strcspn(last, "\n"));
		therock_buffer_printf(log, "\n%s", start);
		return;
	}
	therock_buffer_add(log, start, (size_t)(summary - start));

	const size_t number = strtoul(summary, &rest, 10);
	const bool has_warnings = therock_after(rest, " warning") != NULL;
	warnings += has_warnings ? number : 0;
	therock_buffer_printf(log, "%zu warning%s%s%s", warnings, warnings > 1 ? "s" : "",
			      has_warnings ? "" : " and ",
			      has_warnings ? rest + 1 + strcspn(rest + 1, " ") : summary);
}

/* Drops the lines about an #include of ours. source is the path of the source's file. */
static void drop_our_includes(const char *source, struct therock_buffer *log)
{
	const char *rest = log->data;
	char *out = log->data;

	for (struct therock_span line; next_line(&rest, &line);) {
		const char *const from = therock_after(line.data, INCLUDED);
		const char *const after_source =
			from && source ? therock_after(from, source) : NULL;
		const struct therock_span next = { rest, strcspn(rest, "\n") };

		if (from && therock_after(from, THEROCK_FORWARDER))
			continue;
		/* Clang takes a precompiled opening to be included at the start of the source. */
		if (after_source && therock_after(after_source, ":1:\n") &&
		    (therock_span_has(next, THEROCK_OPENING_NAME) ||
		     therock_span_has(next, "<built-in>") ||
		     therock_span_has(next, "<command line>")))
			continue;
		memmove(out, line.data, (size_t)(rest - line.data));
		out += rest - line.data;
	}
	*out = '\0';
	log->size = (size_t)(out - log->data);
}

static bool same_text(struct therock_span a, struct therock_span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* Clang says where a file was included only once for a run of messages, which merge() has cut. */
static void drop_repeated_includes(struct therock_buffer *log)
{
	struct therock_span last = { 0 }; /* those lines, and the name of the file that follows */
	const char *rest = log->data;
	char *out = log->data;
	char *start = out;

	for (struct therock_span line; next_line(&rest, &line);) {
		const size_t size = (size_t)(rest - line.data);
		const bool has_place = *line.data != ' ' && therock_log_has_place(line);
		const size_t name = strcspn(line.data, ":\n");
		const bool goes_on = therock_after(line.data, INCLUDED) != NULL;
		const struct therock_span these = { start, (size_t)(out - start) + name };

		memmove(out, line.data, size);
		if (!goes_on && out > start && same_text(last, these))
			out = memmove(start, out, size);
		else if (!goes_on && out > start)
			last = these;
		else if (!goes_on && has_place && last.data &&
			 (last.size < name || memcmp(last.data + last.size - name, out, name) != 0))
			last.size = 0;
		out += size;
		start = goes_on ? start : out;
	}
	*out = '\0';
	log->size = (size_t)(out - log->data);
}

static therock_status replace(therock_ctx *ctx, struct therock_buffer *log, const char *from,
			      const char *to)
{
	AUTO_BUFFER struct therock_buffer changed = { 0 };
	const char *rest = log->data;

	if (!strstr(rest, from))
		return THEROCK_OK;
	for (const char *at; (at = strstr(rest, from)); rest = at + strlen(from)) {
		therock_buffer_add(&changed, rest, (size_t)(at - rest));
		therock_buffer_puts(&changed, to);
	}
	therock_buffer_puts(&changed, rest);
	TRY(therock_buffer_check(ctx, &changed));

	const struct therock_buffer old = *log;
	*log = changed;
	changed = old;
	return THEROCK_OK;
}

/* A precompiled header knows each file by an absolute path with no "." in it. */
static therock_status restore_name(therock_ctx *ctx, const struct therock_program *program,
				   const char *name, struct therock_buffer *log)
{
	const char *const starts[] = { program->cwd, THEROCK_PROC_CWD };
	AUTO_LIST therock_list parts = { 0 };
	AUTO_FREE char *plain = NULL;
	AUTO_FREE char *from = NULL;
	AUTO_FREE char *to = NULL;

	if (!strstr(log->data, therock_path_base(name)))
		return THEROCK_OK;
	TRY(therock_strdup(ctx, &plain, ""));
	TRY(therock_list_split(ctx, &parts, name, '/'));
	EACH(part, &parts)
		if (*part && strcmp(part, ".") != 0)
			TRY(therock_sprintf(ctx, &plain, "%s/%s", plain, part));
	TRY(therock_sprintf(ctx, &to, "%s:", name));
	for (size_t i = 0; i < (*name == '/' ? 1 : ARRAY_SIZE(starts)); i++) {
		const char *const start = *name == '/' ? "" : starts[i];

		TRY(therock_sprintf(ctx, &from,
				    "%.*s%s:", (int)strlen(start) - therock_ends_with(start, "/"),
				    start, plain));
		if (strcmp(from, to) != 0)
			TRY(replace(ctx, log, from, to));
	}
	return THEROCK_OK;
}

/* What stands for SCRATCH/comgr-X/PART/ in the log. source is below SCRATCH. */
static void put_scratch_dir(therock_ctx *ctx, const struct therock_program *program,
			    const char *source, const char **rest, struct therock_buffer *log)
{
	const char *const tmp = therock_ctx_getenv(ctx, "TMPDIR");
	const bool in_step = therock_after(*rest, "/comgr-") != NULL;
	const char *const step = source && in_step ? source : *rest;

	if (therock_program_is_verbatim(program)) {
		therock_buffer_printf(
			log, "%.*s%.*s",
			tmp ? (int)strlen(tmp) - therock_ends_with(tmp, "/") : INT_MAX,
			tmp ? tmp : "/tmp", in_step ? 1 + (int)strcspn(step + 1, "/") : 0, step);
		*rest += in_step ? 1 + strcspn(*rest + 1, "/\n") : 0;
		return;
	}
	*rest += in_step ? 1 + strcspn(*rest + 1, "/\n") : 0;
	if (program->source_dir && in_step && therock_after(*rest, "/input/"))
		therock_buffer_printf(log, "%s/", program->source_dir);
	*rest += in_step && **rest == '/' ? 1 + strcspn(*rest + 1, "/\n") : 0;
	*rest += **rest == '/';
}

therock_status therock_log_restore(therock_ctx *ctx, const struct therock_program *program,
				   struct therock_span reply, struct therock_span pch,
				   struct therock_buffer *log)
{
	const char *const own = therock_record_text(reply, THEROCK_TAG_LOG);
	const char *const earlier = therock_record_text(pch, THEROCK_TAG_LOG);
	const char *const scratch = therock_record_text(reply, THEROCK_TAG_SCRATCH_PATH);
	const char *const cwd = therock_record_text(reply, THEROCK_TAG_CWD_PATH);
	const char *const source = therock_record_text(reply, THEROCK_TAG_NAME);
	const bool verbatim = therock_program_is_verbatim(program);
	AUTO_BUFFER struct therock_buffer raw = { 0 };
	struct therock_input_walk walk = { .sets = pch };

	merge(own ? own : "", earlier ? earlier : "", &raw);
	TRY(therock_buffer_check(ctx, &raw));
	TRY(restore_name(ctx, program, THEROCK_FORWARDER, &raw));
	TRY(restore_name(ctx, program, THEROCK_OPENING_NAME, &raw));
	drop_our_includes(pch.size ? source : NULL, &raw);
	for (struct therock_input input; raw.size && therock_input_next(&walk, &input);)
		if (input.kind == THEROCK_INPUT_FILE && input.header)
			TRY(restore_name(ctx, program, input.path, &raw));
	if (source && *source && !verbatim)
		TRY(replace(ctx, &raw, source, program->name));
	TRY(replace(ctx, &raw, THEROCK_OPENING_NAME, verbatim && source ? source : program->name));
	if (cwd && *cwd && !verbatim)
		TRY(replace(ctx, &raw, cwd, ""));
	if (earlier && *earlier)
		drop_repeated_includes(&raw);

	const char *rest = raw.data;
	for (const char *at; scratch && *scratch && (at = strstr(rest, scratch));) {
		therock_buffer_add(log, rest, (size_t)(at - rest));
		rest = at + strlen(scratch);
		put_scratch_dir(ctx, program, source ? therock_after(source, scratch) : NULL, &rest,
				log);
	}
	therock_buffer_puts(log, rest);
	if (log->size > THEROCK_MAX_LOG && !verbatim) {
		log->size = THEROCK_MAX_LOG;
		therock_buffer_puts(log, "\n[the rest of the log is left out]\n");
	}
	return therock_buffer_check(ctx, log);
}
