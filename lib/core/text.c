/* SPDX-License-Identifier: MIT */
#include "core/text.h"

enum {
	LONGEST_COMPARED = 64
};

const char *therock_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool therock_ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text);
	const size_t wanted = strlen(suffix);

	return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

bool therock_made_of(const char *text, const char *set)
{
	return *text && !text[strspn(text, set)];
}

char *therock_trim(char *text)
{
	static const char blanks[] = " \t\r\n\f\v";
	char *const start = text + strspn(text, blanks);
	size_t length = strlen(start);

	while (length && strchr(blanks, start[length - 1]))
		start[--length] = '\0';
	return start;
}

static int lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

void therock_lower(char *text)
{
	for (; *text; text++)
		*text = (char)lower(*text);
}

static int fold(char c)
{
	return c == '_' ? '-' : lower(c);
}

bool therock_same_name(const char *a, const char *b)
{
	for (; fold(*a) == fold(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

bool therock_parse_number(const char *text, uint64_t max, uint64_t *number)
{
	if (!therock_made_of(text, DIGITS))
		return false;
	errno = 0;
	*number = strtoull(text, NULL, 10);
	return errno == 0 && *number <= max;
}

static bool starts(const char *text, size_t size, const char *bytes, size_t count)
{
	return size >= count && memcmp(text, bytes, count) == 0;
}

therock_status therock_text_check(therock_ctx *ctx, const char *name, const char **text,
				  size_t *size)
{
	const char *const at = *text;
	const char *encoding = NULL;

	if (starts(at, *size, "\xff\xfe\0\0", 4) || starts(at, *size, "\0\0\xfe\xff", 4))
		encoding = "UTF-32";
	else if (starts(at, *size, "\xff\xfe", 2) || starts(at, *size, "\xfe\xff", 2) ||
		 (*size >= 4 && !at[0] != !at[1] && !at[0] == !at[2] && !at[1] == !at[3]))
		encoding = "UTF-16";
	if (encoding)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is %s text\n  save it as UTF-8", name,
			    encoding);
	if (*size && memchr(at, '\0', *size))
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is not text: it holds a NUL byte", name);
	while (starts(*text, *size, "\xef\xbb\xbf", 3)) {
		*text += 3;
		*size -= 3;
	}
	return THEROCK_OK;
}

/* Levenshtein's distance. */
static size_t distance(const char *a, const char *b)
{
	const size_t length = strlen(b);
	size_t row[LONGEST_COMPARED + 1];

	if (length > LONGEST_COMPARED || strlen(a) > LONGEST_COMPARED)
		return SIZE_MAX;
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			const size_t replaced = diagonal + (fold(*a) != fold(b[j - 1]));
			const size_t moved = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

			diagonal = row[j];
			row[j] = replaced < moved ? replaced : moved;
		}
	}
	return row[length];
}

/* People say gfx94X for gfx94X-dcgpu, though by distance another GPU's name is nearer. */
static bool is_short_for(const char *name, const char *other)
{
	const size_t length = strlen(name);

	return strncasecmp(name, other, length) == 0 && other[length] == '-';
}

void therock_error_set_unknown(therock_ctx *ctx, const char *what, const char *name,
			       const therock_list *valid)
{
	AUTO_FREE char *all = NULL;
	const char *nearest = NULL;
	size_t best = strlen(name) / 3 + 2;

	EACH(other, valid) {
		const size_t apart = is_short_for(name, other) ? 0 : distance(name, other);

		if (apart < best) {
			best = apart;
			nearest = other;
		}
	}
	if (therock_list_join(ctx, valid, ", ", &all) != THEROCK_OK)
		return;
	if (!nearest)
		therock_error_set(ctx, "unknown %s '%s'\n  the choices are: %s", what, name, all);
	else if (valid->count > 8)
		therock_error_set(ctx, "unknown %s '%s'\n  did you mean %s?", what, name, nearest);
	else
		therock_error_set(ctx, "unknown %s '%s'\n  did you mean %s? The choices are: %s",
				  what, name, nearest, all);
}

therock_status therock_list_find(therock_ctx *ctx, const therock_list *list, const char *what,
				 const char *name, size_t *index)
{
	for (*index = 0; *index < therock_list_count(list); ++*index)
		if (therock_same_name(list->items[*index], name))
			return THEROCK_OK;
	return FAIL_UNKNOWN(ctx, what, name, list);
}

void therock_put_quoted(struct therock_buffer *text, const char *word, bool for_make)
{
	/* Neither a shell nor make gives these a meaning. */
	if (therock_made_of(word, ALPHANUMERIC "_-+=/.,:@%")) {
		therock_buffer_puts(text, word);
		return;
	}
	therock_buffer_puts(text, "'");
	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			therock_buffer_puts(text, "'\\''");
		else if (for_make && *at == '$')
			therock_buffer_puts(text, "$$");
		else if (for_make && *at == '#') /* the quotes keep a backslash before it apart */
			therock_buffer_puts(text, at > word && at[-1] == '\\' ? "''\\#" : "\\#");
		else
			therock_buffer_add(text, at, 1);
	}
	therock_buffer_puts(text, "'");
}
