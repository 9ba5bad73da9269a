/* SPDX-License-Identifier: MIT */
#include "rtc/macros.h"
#include "core/text.h"
#include "rtc/lexer.h"

#include <stdio.h>

enum {
	MAX_SEARCHED = 128
};

struct therock_span therock_macro_name(const char *option)
{
	struct therock_span name = { option + 2, 0 };

	while (therock_is_word_char(name.data[name.size]))
		name.size++;
	return name;
}

static const char *find_word_from(const char *text, const char *from, struct therock_span name)
{
	char start[MAX_SEARCHED];

	/* strstr() is several times faster than memmem(). */
	snprintf(start, sizeof start, "%.*s", (int)name.size, name.data);
	for (const char *at = from; name.size && (at = strstr(at, start)); at++)
		if ((at == text || !therock_is_word_char(at[-1])) &&
		    strncmp(at, name.data, name.size) == 0 && !therock_is_word_char(at[name.size]))
			return at;
	return NULL;
}

const char *therock_find_word(const char *text, struct therock_span name)
{
	return find_word_from(text, text, name);
}

bool therock_macro_is_reserved(struct therock_span name)
{
	return !name.size || *name.data == '_' || therock_after(name.data, "HIP_VERSION") ||
	       therock_span_is(name, "linux") || therock_span_is(name, "unix") ||
	       therock_span_is(name, "defined") || therock_after(name.data, "FP_FAST_FMA");
}

static bool in_condition(const char *header, const char *at)
{
	while (at > header && (at[-1] != '\n' || (at - header > 1 && at[-2] == '\\')))
		at--;
	at += strspn(at, " \t");
	if (*at != '#')
		return false;
	at += 1 + strspn(at + 1, " \t");
	return therock_is_condition((struct therock_span){ at, strspn(at, LOWER_CASE) });
}

enum therock_macro_role therock_macro_role(const char *header, const char *option)
{
	const struct therock_span name = therock_macro_name(option);
	enum therock_macro_role role = THEROCK_MACRO_UNSEEN;

	if (!*header || therock_macro_is_reserved(name))
		return THEROCK_MACRO_SETTING;
	for (const char *at = header; (at = find_word_from(header, at, name)); at += name.size) {
		if (in_condition(header, at))
			return THEROCK_MACRO_SETTING;
		role = THEROCK_MACRO_CLASH;
	}
	return role;
}

/* No template's parameter can be called that. */
static bool is_number_or_type(const char *value)
{
	static const char *const types[] = { "bool",  "char",   "short",  "int",     "long",
					     "float", "double", "signed", "unsigned" };
	const struct therock_span word = { value, strspn(value, ALPHANUMERIC "_") };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (therock_span_is(word, types[i]))
			return true;
	return *value >= '0' && *value <= '9';
}

bool therock_macro_breaks(const char *header, const char *option)
{
	const struct therock_span name = therock_macro_name(option);
	const char *const after = name.data + name.size;
	struct therock_lexer lexer = { .rest = { header, strlen(header) } };
	bool follows_typename = false;

	if (option[1] != 'D' || (*after && (*after != '=' || !is_number_or_type(after + 1))))
		return false;
	for (struct therock_token token; therock_lexer_next(&lexer, &token);) {
		if (lexer.conditions || token.directive.data)
			continue;
		if (follows_typename && token.text.size == name.size &&
		    memcmp(token.text.data, name.data, name.size) == 0)
			return true;
		follows_typename = therock_span_is(token.text, "typename");
	}
	return false;
}

void therock_macro_put_directive(struct therock_buffer *text, const char *option)
{
	const char *const name = option + 2;
	const int length = (int)strcspn(name, "=");

	therock_buffer_puts(text, "#line 1 \"<command line>\"\n");
	if (option[1] == 'U')
		therock_buffer_printf(text, "#undef %s\n\n", name);
	else
		therock_buffer_printf(text, "#define %.*s %.*s\n\n", length, name,
				      name[length] ? (int)strcspn(name + length + 1, "\r\n") : 1,
				      name[length] ? name + length + 1 : "1");
}
