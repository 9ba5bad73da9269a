/* SPDX-License-Identifier: MIT */
#include "rtc/lexer.h"

enum {
	MAX_RAW_DELIMITER = 16
};

bool therock_is_word_char(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

bool therock_span_is(struct therock_span span, const char *text)
{
	return span.data && span.size == strlen(text) && memcmp(span.data, text, span.size) == 0;
}

bool therock_span_has(struct therock_span span, const char *text)
{
	return span.size && memmem(span.data, span.size, text, strlen(text));
}

static bool starts_with(struct therock_span span, const char *text)
{
	return span.size >= strlen(text) && memcmp(span.data, text, strlen(text)) == 0;
}

bool therock_is_condition(struct therock_span directive)
{
	return starts_with(directive, "if") || starts_with(directive, "elif");
}

static char peek(const struct therock_lexer *lexer, size_t offset)
{
	return (char)(offset < lexer->rest.size ? lexer->rest.data[offset] : '\0');
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

/* How long the line end at offset is, or 0. */
static size_t line_end_at(const struct therock_lexer *lexer, size_t offset)
{
	const char c = peek(lexer, offset);

	return c == '\r' ? 1 + (size_t)(peek(lexer, offset + 1) == '\n') : (size_t)(c == '\n');
}

/* The same for a backslash that continues the line. */
static size_t continuation_at(const struct therock_lexer *lexer, size_t offset)
{
	size_t length = 1;

	if (peek(lexer, offset) != '\\')
		return 0;
	while (is_blank(peek(lexer, offset + length)))
		length++;

	const size_t end = line_end_at(lexer, offset + length);
	return end ? length + end : 0;
}

static struct therock_span take(struct therock_lexer *lexer, size_t size)
{
	const struct therock_span taken = { lexer->rest.data,
					    size < lexer->rest.size ? size : lexer->rest.size };

	for (size_t i = 0; i < taken.size; i++) {
		lexer->lines += line_end_at(lexer, i) == 1;
		lexer->unsure |= taken.data[i] == '?' && peek(lexer, i + 1) == '?' &&
				 peek(lexer, i + 2) == '/';
	}
	lexer->rest.data += taken.size;
	lexer->rest.size -= taken.size;
	return taken;
}

/* Up to the end of the line, or past quote if that comes first. */
static size_t run_length(const struct therock_lexer *lexer, char quote)
{
	size_t at = 1;

	while (at < lexer->rest.size && !line_end_at(lexer, at)) {
		const size_t continued = continuation_at(lexer, at);

		if (quote && peek(lexer, at) == quote)
			return at + 1;
		if (continued)
			at += continued;
		else
			at += quote && peek(lexer, at) == '\\' ? 2 : 1;
	}
	return at;
}

/* Up to and with the first end from offset on; or all that is left. */
static size_t length_through(const struct therock_lexer *lexer, size_t offset, const char *end,
			     size_t end_size)
{
	const char *const found =
		memmem(lexer->rest.data + offset, lexer->rest.size - offset, end, end_size);

	return found ? (size_t)(found - lexer->rest.data) + end_size : lexer->rest.size;
}

/* Of a raw string whose prefix is a word of that length, or 0. */
static size_t raw_length(const struct therock_lexer *lexer, size_t word)
{
	static const char *const prefixes[] = { "R", "LR", "uR", "UR", "u8R" };
	char end[MAX_RAW_DELIMITER + 2] = ")";
	size_t size = 1;
	bool raw = false;

	for (size_t i = 0; peek(lexer, word) == '"' && i < ARRAY_SIZE(prefixes); i++)
		raw |= therock_span_is((struct therock_span){ lexer->rest.data, word },
				       prefixes[i]);
	for (; raw && size <= MAX_RAW_DELIMITER && peek(lexer, word + size) != '('; size++)
		end[size] = peek(lexer, word + size);
	if (!raw || peek(lexer, word + size) != '(')
		return 0;
	end[size] = '"';
	return length_through(lexer, word + size, end, size + 1);
}

static size_t word_length(const struct therock_lexer *lexer)
{
	const bool number = peek(lexer, 0) >= '0' && peek(lexer, 0) <= '9';
	size_t length = 0;

	while (therock_is_word_char(peek(lexer, length)) ||
	       (number && peek(lexer, length) == '\'' &&
		therock_is_word_char(peek(lexer, length + 1))))
		length++;
	return length;
}

static size_t space_length(struct therock_lexer *lexer)
{
	const size_t continued = continuation_at(lexer, 0);

	if (is_blank(peek(lexer, 0)))
		return 1;
	if (starts_with(lexer->rest, "//"))
		return run_length(lexer, '\0');
	if (starts_with(lexer->rest, "/*"))
		return length_through(lexer, 2, "*/", 2);
	return continued;
}

/* A continued line can join two halves of a word, or of the start of a comment. */
static bool is_split(const struct therock_lexer *lexer, const struct therock_token *token)
{
	const size_t continued = continuation_at(lexer, 0);
	const char next = peek(lexer, continued);

	if (!continued)
		return false;
	return token->kind == THEROCK_TOKEN_WORD
		       ? therock_is_word_char(next)
		       : therock_span_is(token->text, "/") && (next == '/' || next == '*');
}

static void follow_directives(struct therock_lexer *lexer, struct therock_token *token)
{
	if (token->kind == THEROCK_TOKEN_LINE_END) {
		lexer->directive = (struct therock_span){ 0 };
	} else if (!lexer->in_line && therock_span_is(token->text, "#")) {
		lexer->directive = (struct therock_span){ "", 0 };
	} else if (lexer->directive.data && !lexer->directive.size) {
		lexer->directive = token->text;
		lexer->conditions += starts_with(token->text, "if");
		lexer->conditions -= therock_span_is(token->text, "endif");
	}
	lexer->in_line = token->kind != THEROCK_TOKEN_LINE_END;
	token->directive = lexer->directive;
}

bool therock_lexer_next(struct therock_lexer *lexer, struct therock_token *token)
{
	size_t length;

	while (lexer->rest.size && (length = space_length(lexer)))
		take(lexer, length);
	if (!lexer->rest.size)
		return false;

	const char first = peek(lexer, 0);
	const size_t word = word_length(lexer);
	if ((length = line_end_at(lexer, 0))) {
		token->kind = THEROCK_TOKEN_LINE_END;
	} else if (word) {
		length = raw_length(lexer, word);
		token->kind = length ? THEROCK_TOKEN_QUOTED : THEROCK_TOKEN_WORD;
		length = length ? length : word;
	} else if (first == '"' || first == '\'') {
		token->kind = THEROCK_TOKEN_QUOTED;
		length = run_length(lexer, first);
	} else {
		token->kind = THEROCK_TOKEN_SIGN;
		length = 1;
		lexer->unsure |= starts_with(lexer->rest, "?\?=") || starts_with(lexer->rest, "%:");
	}
	token->text = take(lexer, length);
	lexer->unsure |= is_split(lexer, token);
	follow_directives(lexer, token);
	return true;
}
