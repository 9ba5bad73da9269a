/* SPDX-License-Identifier: MIT */
/*
 * An opening ends after an #include, or after a declaration every so many bytes. A wrong guess does
 * no harm, since text that ends inside a declaration fails to precompile.
 */
#include "rtc/opening.h"
#include "rtc/lexer.h"

enum {
	MAX_AFTER_INCLUDES = 20,
	MIN_STEP = 4 * KIB
};

struct scan {
	struct therock_lexer lexer;
	long brackets;
	bool in_declaration;
	bool new_include;
	size_t pragma_words;
	struct therock_opening next;
};

/*
 * Outside of a function, only "#pragma clang diagnostic" is known to outlast a precompiled header.
 */
static bool is_safe_pragma(struct scan *scan, struct therock_span word)
{
	switch (scan->brackets ? 0 : scan->pragma_words++) {
	case 1:
		return therock_span_is(word, "clang") || therock_span_is(word, "GCC");
	case 2:
		return therock_span_is(word, "diagnostic");
	default:
		return true;
	}
}

static bool follow_directive(struct scan *scan, const struct therock_token *token)
{
	static const char *const harmless[] = { "", "else", "endif", "undef", "error", "warning" };
	const struct therock_span name = token->directive;

	if (therock_span_is(name, "pragma"))
		return is_safe_pragma(scan, token->text);
	if (therock_span_is(name, "include")) {
		scan->next.has_quoted_include |= token->kind == THEROCK_TOKEN_QUOTED;
		return scan->new_include = true;
	}
	if (therock_span_is(name, "define"))
		return scan->next.has_definitions = true;
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		if (therock_span_is(name, harmless[i]))
			return true;
	return therock_is_condition(name);
}

/* False if no opening may hold the token. */
static bool follow(struct scan *scan, const struct therock_token *token)
{
	/* These would differ, since an opening is precompiled apart from its source. */
	static const char *const placed[] = { "__FILE__", "__FILE_NAME__", "__BASE_FILE__",
					      "_Pragma" };
	const char sign = (char)(token->kind == THEROCK_TOKEN_SIGN ? *token->text.data : '\0');

	if (scan->lexer.unsure || scan->lexer.conditions < 0)
		return false;
	if (token->directive.data)
		return follow_directive(scan, token);
	for (size_t i = 0; i < ARRAY_SIZE(placed); i++)
		if (therock_span_is(token->text, placed[i]))
			return false;
	scan->brackets += (sign == '{' || sign == '(') - (sign == '}' || sign == ')');
	/* What follows a '}' may still be the declarator of a struct. */
	scan->in_declaration = sign != ';' && sign != '}';
	scan->next.has_code = true;
	return true;
}

static bool may_end_here(const struct scan *scan, size_t count, size_t last_size)
{
	const size_t step = last_size / 16 > MIN_STEP ? last_size / 16 : MIN_STEP;

	if (scan->lexer.conditions || scan->brackets || scan->in_declaration)
		return false;
	return (scan->new_include && count <= MAX_AFTER_INCLUDES) ||
	       (scan->next.has_code && scan->next.size - last_size >= step);
}

size_t therock_openings_find(struct therock_span source,
			     struct therock_opening openings[THEROCK_MAX_OPENINGS])
{
	struct scan scan = { .lexer.rest = source };
	struct therock_token token;
	size_t count = 1;

	openings[0] = scan.next;
	while (count < THEROCK_MAX_OPENINGS && therock_lexer_next(&scan.lexer, &token)) {
		const struct therock_opening *const last = &openings[count - 1];
		struct sha256_ctx state;

		if (token.kind != THEROCK_TOKEN_LINE_END) {
			if (!follow(&scan, &token))
				break;
			continue;
		}
		scan.pragma_words = 0;
		scan.next.size = source.size - scan.lexer.rest.size;
		scan.next.lines = scan.lexer.lines;
		if (!may_end_here(&scan, count, last->size))
			continue;
		sha256_init(&state);
		therock_hash_digest(&state, &last->digest);
		sha256_update(&state, scan.next.size - last->size,
			      (const uint8_t *)source.data + last->size);
		scan.next.digest = therock_hash_finish(&state);
		scan.new_include = false;
		openings[count++] = scan.next;
	}
	return count;
}
