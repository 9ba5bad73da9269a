/* SPDX-License-Identifier: MIT */
/*
 * One manifest, by inih. inih cuts long lines and names without a word, tells nothing of an empty
 * section, and treats comments differently from one release to the next. Its settings are global,
 * so a library may not change them. We therefore hand it each line already checked.
 */
#include "store/manifest.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"

#include <ini.h>

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NAME_PART DIGITS LOWER_CASE "_"

enum key {
	SOURCE,
	ARCH,
	OPTIONS,
	KEYS
};

static const char *const key_names[KEYS + 1] = { "source", "arch", "options", NULL };

struct parser {
	therock_ctx *ctx;
	const char *path;
	char *dir;
	struct therock_manifests *manifests;
	char *rest; /* of the text; NULL at its end */
	unsigned line;
	bool continues; /* this line goes on with the last key's value */
	therock_status status;
	/* The open section's. */
	struct therock_buffer values[KEYS];
	unsigned lines[KEYS];
	bool has_key;
};

static void forget_values(struct parser *parser)
{
	for (size_t i = 0; i < KEYS; i++) {
		therock_buffer_clear(&parser->values[i]);
		parser->lines[i] = 0;
	}
	parser->has_key = false;
}

static void parser_clear(struct parser *parser)
{
	forget_values(parser);
	free(parser->dir);
}

/* Puts file and line before the message of a failure. */
static therock_status at_line(const struct parser *parser, unsigned line, therock_status status)
{
	if (status == THEROCK_OK || status == THEROCK_E_NO_MEMORY)
		return status;
	return FAIL(parser->ctx, status == THEROCK_E_LIMIT ? status : THEROCK_E_FORMAT, "%s:%u: %s",
		    parser->path, line, therock_error_message(parser->ctx));
}

#define FAIL_LINE(parser, status, ...) \
	at_line(parser, (parser)->line, FAIL((parser)->ctx, status, __VA_ARGS__))

bool therock_kernel_name_valid(const char *name)
{
	if (strlen(name) > THEROCK_KERNEL_MAX_NAME || !therock_made_of(name, NAME_PART "-./"))
		return false;
	for (const char *part = name; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL)
		if (strspn(part, NAME_PART) == 0)
			return false;
	return true;
}

static char *unquoted(char *value)
{
	char *const text = therock_trim(value);
	const size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static therock_status close_section(struct parser *parser)
{
	therock_ctx *const ctx = parser->ctx;
	struct therock_buffer *const values = parser->values;

	if (!parser->manifests->count)
		return THEROCK_OK;
	for (size_t i = 0; i < KEYS; i++)
		TRY(therock_buffer_check(ctx, &values[i]));

	struct therock_recipe *const recipe =
		&parser->manifests->recipes[parser->manifests->count - 1];
	const char *const source = unquoted(values[SOURCE].data);
	if (!*source)
		return at_line(parser, recipe->line,
			       FAIL(ctx, THEROCK_E_FORMAT,
				    "[%s] has no source\n  add a line such as: source = saxpy.hip",
				    recipe->name));
	TRY(therock_sprintf(ctx, &recipe->source, "%s/%s", *source == '/' ? "" : parser->dir,
			    source));
	TRY(at_line(parser, parser->lines[SOURCE],
		    therock_path_absolute(ctx, recipe->source, &recipe->source)));
	TRY(at_line(parser, parser->lines[ARCH],
		    therock_recipe_set_arch(ctx, recipe,
					    parser->lines[ARCH] ? unquoted(values[ARCH].data)
								: "native")));
	TRY(at_line(parser, parser->lines[OPTIONS],
		    therock_recipe_set_options(ctx, recipe, parser->dir, values[OPTIONS].data)));
	forget_values(parser);
	return THEROCK_OK;
}

static therock_status open_section(struct parser *parser, char *text)
{
	struct therock_manifests *const all = parser->manifests;

	TRY(close_section(parser));
	if (!therock_ends_with(text, "]"))
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "expected [NAME] alone on its line, found '%.80s'", text);
	text[strlen(text) - 1] = '\0';

	char *const name = therock_trim(text + 1);
	therock_lower(name);
	if (!therock_kernel_name_valid(name))
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "'%.200s' cannot be a kernel's name\n"
				 "  use up to %d letters, digits and _ - . / as in acme/saxpy; "
				 "no part starts with - or .",
				 name, THEROCK_KERNEL_MAX_NAME);
	if (all->count == THEROCK_MANIFEST_MAX_KERNELS)
		return FAIL_LINE(parser, THEROCK_E_LIMIT,
				 "more kernels than the limit of %d\n  split the manifest",
				 THEROCK_MANIFEST_MAX_KERNELS);
	for (size_t i = 0; i < all->count; i++)
		if (strcmp(all->recipes[i].name, name) == 0)
			return FAIL_LINE(parser, THEROCK_E_FORMAT, "[%s] is already on line %u",
					 name, all->recipes[i].line);
	TRY(GROW(parser->ctx, all->recipes, all->count));

	struct therock_recipe *const recipe = &all->recipes[all->count++];
	recipe->line = parser->line;
	TRY(therock_strdup(parser->ctx, &recipe->name, name));
	return therock_strdup(parser->ctx, &recipe->manifest, parser->path);
}

static therock_status cut_comment(const struct parser *parser, char *line)
{
	char quote = '\0';

	for (char *at = line; *at; at++) {
		const bool starts_word = at == line || strchr(BLANKS "\f\v", at[-1]);

		if (starts_word && !quote && (*at == ';' || *at == '#')) {
			*at = '\0';
			break;
		}
		if (starts_word && *at == ';')
			return FAIL_LINE(parser, THEROCK_E_FORMAT,
					 "a ';' after a blank starts a comment, even in quotes\n"
					 "  to keep it, write \\; outside the quotes");
		if (*at == '\\' && at[1] && quote != '\'')
			at++;
		else if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return THEROCK_OK;
}

/* People indent keys too, which inih would take for more of the value before. */
static bool is_key_line(const char *text)
{
	const size_t word = strspn(text, ALPHANUMERIC "_");
	const char mark = text[word + strspn(text + word, BLANKS)];

	return word && (mark == '=' || (mark == ':' && strncasecmp(text, "gfx", 3) != 0));
}

static therock_status prepare_line(struct parser *parser, char *line, char *out, size_t size)
{
	const bool indented = strspn(line, BLANKS) > 0;

	TRY(cut_comment(parser, line));

	char *const text = therock_trim(line);
	*out = '\0';
	if (!*text)
		return THEROCK_OK;
	if (strstr(text, NO_BREAK_SPACE))
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "the line has a no-break space, as text from a web page may\n"
				 "  type a plain space in its place");
	if (*text == '[')
		return open_section(parser, text);
	parser->continues = indented && parser->has_key && !is_key_line(text);
	if (!parser->continues && !is_key_line(text))
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "expected [NAME] or KEY = VALUE, found '%.80s'\n"
				 "  indent a line that goes on with a value",
				 text);
	if (therock_ends_with(text, " \\"))
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "a backslash does not join lines\n"
				 "  remove it, and indent the next line");
	/* inih wants room for a line end and a NUL; one more goes to the indent. */
	if (strlen(text) + 4 > size)
		return FAIL_LINE(parser, THEROCK_E_LIMIT,
				 "the line is longer than the limit of %zu bytes\n"
				 "  go on with the value on an indented line",
				 size - 4);
	stpcpy(stpcpy(stpcpy(out, parser->continues ? " " : ""), text), "\n");
	return THEROCK_OK;
}

static char *give_line(char *out, int size, void *data)
{
	struct parser *const parser = data;
	char *const line = parser->rest;

	if (!line || parser->status != THEROCK_OK)
		return NULL;

	char *const end = line + strcspn(line, "\r\n");
	parser->rest = *end ? end + (therock_after(end, "\r\n") ? 2 : 1) : NULL;
	parser->line++;
	*end = '\0';
	parser->status = prepare_line(parser, line, out, (size_t)size);
	return parser->status == THEROCK_OK ? out : NULL;
}

static therock_status add_value(struct parser *parser, const char *name, const char *value)
{
	AUTO_LIST therock_list names = { 0 };
	size_t key;

	if (!parser->manifests->count)
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "'%s' comes before any kernel\n"
				 "  start with a line such as [acme/saxpy]",
				 name);
	TRY(therock_list_add_all(parser->ctx, &names, key_names));
	TRY(at_line(parser, parser->line,
		    therock_list_find(parser->ctx, &names, "key", name, &key)));
	if (parser->lines[key] && !parser->continues)
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "%s is already on line %u\n"
				 "  to add to it, indent the rest on the lines below that one",
				 key_names[key], parser->lines[key]);
	if (key == SOURCE && parser->values[SOURCE].size)
		return FAIL_LINE(parser, THEROCK_E_FORMAT,
				 "a kernel has one source, so '%s' cannot follow it", value);
	if (!parser->continues)
		parser->lines[key] = parser->line;
	parser->has_key = true;
	therock_buffer_puts(&parser->values[key], parser->values[key].size ? " " : "");
	therock_buffer_puts(&parser->values[key], value);
	return THEROCK_OK;
}

static int take_value(void *data, const char *section, const char *name, const char *value)
{
	struct parser *const parser = data;

	(void)section;
	parser->status = add_value(parser, name, value);
	return parser->status == THEROCK_OK;
}

therock_status therock_manifest_read(therock_ctx *ctx, const char *path,
				     struct therock_manifests *manifests)
{
	AUTO(parser_clear) struct parser parser = { ctx, path, .manifests = manifests };
	AUTO_BUFFER struct therock_buffer content = { 0 };

	TRY(therock_file_read(ctx, path, THEROCK_MANIFEST_MAX_SIZE, &content));

	const char *text = content.data;
	size_t size = content.size;
	TRY(therock_text_check(ctx, path, &text, &size));
	TRY(therock_path_dir(ctx, path, &parser.dir));
	parser.rest = content.data + (text - content.data);

	const int bad_line = ini_parse_stream(give_line, &parser, take_value, &parser);
	TRY(parser.status);
	if (bad_line < 0)
		return FAIL_MEMORY(ctx);
	if (bad_line)
		return at_line(&parser, (unsigned)bad_line,
			       FAIL(ctx, THEROCK_E_FORMAT, "expected [NAME] or KEY = VALUE"));
	return close_section(&parser);
}
