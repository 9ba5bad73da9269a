/* SPDX-License-Identifier: MIT */
/* From a caller's source and options to what hipRTC is given. */
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "rtc/job.h"

#define DEFAULT_NAME "source.hip"
#define KNOWN_FLAGS \
	(THEROCK_COMPILE_NO_CACHE | THEROCK_COMPILE_NO_PCH | THEROCK_COMPILE_NO_STD_HEADERS)

enum {
	DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
	MAX_ITEMS = 4096
};

DEFINE_AUTO(struct therock_program, therock_program_free)

void therock_program_free(struct therock_program *program)
{
	free(program->name);
	therock_buffer_clear(&program->records);
	therock_list_clear(&program->expressions);
	therock_list_clear(&program->before);
	therock_list_clear(&program->after);
	free(program);
}

static size_t count_of(const char *const *items)
{
	size_t count = 0;

	while (items && items[count])
		count++;
	return count;
}

static therock_status check_items(therock_ctx *ctx, const char *what, const char *const *items)
{
	if (count_of(items) > MAX_ITEMS)
		return FAIL(ctx, THEROCK_E_LIMIT, "there are more than the limit of %d %s",
			    MAX_ITEMS, what);
	for (; items && *items; items++)
		if (!**items)
			return FAIL(ctx, THEROCK_E_INVALID, "one of the %s is empty text", what);
	return THEROCK_OK;
}

static therock_status check_options(therock_ctx *ctx, const therock_compile_options *options)
{
	if ((options->flags & ~(uint32_t)KNOWN_FLAGS) || options->reserved ||
	    (unsigned)options->fast_math > THEROCK_FAST_MATH_OFF)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "the options have an unknown flag or fast_math, or set reserved");
	if (options->optimization &&
	    (strlen(options->optimization) != 1 || !strchr("0123sz", *options->optimization)))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "unknown optimisation level '%s'\n  the levels are 0, 1, 2, 3, s and z",
			    options->optimization);
	TRY(check_items(ctx, "defines", options->defines));
	TRY(check_items(ctx, "include directories", options->include_dirs));
	TRY(check_items(ctx, "raw options", options->raw_options));
	TRY(check_items(ctx, "header names", options->header_names));
	TRY(check_items(ctx, "name expressions", options->name_expressions));
	if (count_of(options->header_names) != count_of(options->header_texts))
		return FAIL(ctx, THEROCK_E_INVALID, "there are %zu header names but %zu texts",
			    count_of(options->header_names), count_of(options->header_texts));
	return THEROCK_OK;
}

/* The #line keeps temporary paths out of the log and __FILE__, and an empty text from refusal. */
static therock_status add_text(therock_ctx *ctx, struct therock_program *program,
			       enum therock_tag tag, const char *name, struct therock_span text)
{
	AUTO_BUFFER struct therock_buffer whole = { 0 };

	if (text.size > THEROCK_MAX_SOURCE)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s is larger than the limit of %zu MiB", name,
			    THEROCK_MAX_SOURCE / MIB);
	TRY(therock_text_check(ctx, name, &text.data, &text.size));
	therock_buffer_puts(&whole, "#line 1 \"");
	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		if (*at == '"' || *at == '\\' || *at == '?')
			therock_buffer_puts(&whole, "\\");
		/* Clang 18 and later take no numeric escape here. */
		if (*at == '\n' || *at == '\r')
			therock_buffer_puts(&whole, *at == '\n' ? "\\n" : "\\r");
		else
			therock_buffer_add(&whole, at, 1);
	}
	therock_buffer_puts(&whole, "\"\n");
	therock_buffer_add(&whole, text.data, text.size);
	TRY(therock_buffer_check(ctx, &whole));
	therock_record_add(&program->records, tag, whole.data, whole.size);
	return THEROCK_OK;
}

/* comgr writes each header to a file of its name, below a temporary directory. */
static therock_status check_header_name(therock_ctx *ctx, const char *const *names, size_t index)
{
	const char *const name = names[index];
	AUTO_LIST therock_list parts = { 0 };

	TRY(therock_list_split(ctx, &parts, name, '/'));
	if (therock_list_has(&parts, "") || therock_list_has(&parts, "..") ||
	    therock_list_has(&parts, ".") || strcmp(name, THEROCK_BUILT_IN_HEADER) == 0)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "a header in memory cannot be called '%s'\n"
			    "  give it a relative name of its own, with no '.' or '..'",
			    name);
	for (size_t i = 0; i < index; i++)
		if (strcmp(names[i], name) == 0)
			return FAIL(ctx, THEROCK_E_INVALID, "two headers in memory are called '%s'",
				    name);
	return THEROCK_OK;
}

static therock_status add_records(therock_ctx *ctx, struct therock_program *program,
				  struct therock_span source,
				  const therock_compile_options *options)
{
	TRY(add_text(ctx, program, THEROCK_TAG_SOURCE, program->name, source));
	for (size_t i = 0; options->header_names && options->header_names[i]; i++) {
		const char *const text = options->header_texts[i];

		TRY(check_header_name(ctx, options->header_names, i));
		therock_record_puts(&program->records, THEROCK_TAG_HEADER_NAME,
				    options->header_names[i]);
		TRY(add_text(ctx, program, THEROCK_TAG_HEADER_TEXT, options->header_names[i],
			     (struct therock_span){ text, strlen(text) }));
	}
	TRY(therock_list_add_all(ctx, &program->expressions, options->name_expressions));
	TRY(therock_list_drop_repeats(ctx, &program->expressions));
	EACH(expression, &program->expressions)
		therock_record_puts(&program->records, THEROCK_TAG_EXPRESSION, expression);
	TRY(therock_buffer_check(ctx, &program->records));
	program->digest = therock_hash(program->records.data, program->records.size);
	return THEROCK_OK;
}

static therock_status add_define(therock_ctx *ctx, therock_list *list, const char *define)
{
	const size_t length = strspn(define, ALPHANUMERIC "_$");

	if (!length || strchr(DIGITS, *define) || !strchr("=(", define[length]) ||
	    strpbrk(define, "\r\n"))
		return FAIL(ctx, THEROCK_E_INVALID,
			    "'%s' is not a define\n  write NAME or NAME=VALUE, on one line",
			    define);
	return therock_list_addf(ctx, list, "-D%s", define);
}

static bool names_dir(const therock_list *options, const char *dir)
{
	for (size_t i = 0; i < options->count; i++) {
		const char *given = therock_after(options->items[i], "-I");

		if (given && !*given)
			given = options->items[i + 1];
		if (given && (strcmp(given, dir) == 0 || therock_same_file(given, dir)))
			return true;
	}
	return false;
}

static bool has_prefix(const therock_list *options, const char *prefix)
{
	EACH(option, options)
		if (therock_after(option, prefix))
			return true;
	return false;
}

/* Adds a directory of our own choosing to list, unless the program has it already. */
static therock_status add_dir(therock_ctx *ctx, struct therock_program *program, therock_list *list,
			      const char *dir)
{
	if (names_dir(&program->before, dir) || names_dir(&program->after, dir))
		return THEROCK_OK;
	return therock_list_addf(ctx, list, "-I%s", dir);
}

static therock_status add_source_dir(therock_ctx *ctx, struct therock_program *program,
				     const char *path, const therock_compile_options *options)
{
	AUTO_FREE char *dir = NULL;

	TRY(therock_path_dir(ctx, path, &dir));
	/* As with any compiler, #include "x.h" looks beside the source before it follows a -I. */
	if (count_of(options->include_dirs) && !count_of(options->header_names))
		TRY(therock_list_addf(ctx, &program->before, "-iquote%s", dir));
	return add_dir(ctx, program, &program->before, dir);
}

static therock_status add_include_dirs(therock_ctx *ctx, struct therock_program *program,
				       const char *path, const therock_compile_options *options)
{
	/* A -I among the raw options is the user's too, and so must come before ours. */
	therock_list *const last =
		has_prefix(&program->after, "-I") ? &program->after : &program->before;
	struct therock_compiler *compiler;

	TRY(therock_compiler_get(ctx, &compiler));
	for (const char *const *dir = options->include_dirs; dir && *dir; dir++)
		TRY(therock_list_addf(ctx, &program->before, "-I%s%s",
				      strchr("-=", **dir) ? "./" : "", *dir));
	if (path)
		TRY(add_source_dir(ctx, program, path, options));
	/* Our headers complete hipRTC's built-in one, and are of no use without it. */
	if (!(options->flags & THEROCK_COMPILE_NO_STD_HEADERS) &&
	    !has_prefix(&program->after, "--hiprtc-no-builtin-header"))
		TRY(therock_list_addf(ctx, last, "-I%s", compiler->headers_dir));
	EACH(dir, &compiler->include_dirs)
		TRY(add_dir(ctx, program, last, dir));
	return THEROCK_OK;
}

static therock_status add_options(therock_ctx *ctx, struct therock_program *program,
				  const char *path, const therock_compile_options *options)
{
	therock_list *const before = &program->before;

	for (const char *const *raw = options->raw_options; raw && *raw; raw++) {
		/* hipRTC does not split "-I DIR" that comes as one argument. */
		const bool spaced = therock_after(*raw, "-I ") || therock_after(*raw, "-D ");

		TRY(therock_list_addf(ctx, &program->after, "%.*s%s", spaced ? 2 : 0, *raw,
				      spaced ? *raw + 2 + strspn(*raw + 2, " ") : *raw));
	}
	if (options->optimization)
		TRY(therock_list_addf(ctx, before, "-O%s", options->optimization));
	if (options->fast_math)
		TRY(therock_list_add(ctx, before,
				     options->fast_math == THEROCK_FAST_MATH_ON
					     ? "-ffast-math"
					     : "-fno-fast-math"));
	for (const char *const *define = options->defines; define && *define; define++)
		TRY(add_define(ctx, before, *define));
	TRY(add_include_dirs(ctx, program, path, options));
	/* Otherwise each object gets a random ID; or from comgr 3, a hash of the source's text. */
	TRY(therock_list_add(ctx, before, "-fuse-cuid=none"));
	return therock_list_add(ctx, before, "-cuid=");
}

therock_status therock_program_new(therock_ctx *ctx, struct therock_span source, const char *path,
				   const therock_compile_options *options,
				   struct therock_program **program)
{
	AUTO(therock_program_freep) struct therock_program *fresh = calloc(1, sizeof *fresh);
	const char *const name = options->name && *options->name ? options->name : path;

	if (!fresh)
		return FAIL_MEMORY(ctx);
	TRY(check_options(ctx, options));
	fresh->flags = options->flags;
	fresh->timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
	TRY(therock_strdup(ctx, &fresh->name, name ? name : DEFAULT_NAME));
	TRY(add_records(ctx, fresh, source, options));
	TRY(add_options(ctx, fresh, path, options));
	*program = TAKE(fresh);
	return THEROCK_OK;
}
