/* SPDX-License-Identifier: MIT */
#include "rtc/words.h"
#include "cache/checksum.h"
#include "rtc/lexer.h"

/* Stands for the operator among the words. */
#define PASTE "##"

enum {
	BITS_FOR_EACH = 4,
	MAX_PASTED_LENGTH = 256
};

static size_t bit_of(const struct therock_checksum *sum, size_t which)
{
	const size_t width = sizeof sum->bytes / BITS_FOR_EACH;

	return therock_little_at(sum->bytes + which * width, width) %
	       (8 * sizeof(struct therock_words));
}

static void add_word(struct therock_words *words, const char *word, size_t size)
{
	const struct therock_checksum sum = therock_checksum(word, size);

	for (size_t i = 0; i < BITS_FOR_EACH; i++)
		words->bits[bit_of(&sum, i) / 8] |= (uint8_t)(1 << bit_of(&sum, i) % 8);
}

static bool has_word(struct therock_span words, const char *word, size_t size)
{
	const struct therock_checksum sum = therock_checksum(word, size);

	for (size_t i = 0; i < BITS_FOR_EACH; i++)
		if (!((uint8_t)words.data[bit_of(&sum, i) / 8] >> bit_of(&sum, i) % 8 & 1))
			return false;
	return true;
}

/* Strings count too, since #pragma push_macro and _Pragma name a macro in one. */
static void add_runs(struct therock_words *words, struct therock_span text)
{
	for (size_t start = 0, end = 0; end <= text.size; end++) {
		if (end < text.size && therock_is_word_char(text.data[end]))
			continue;
		if (end > start)
			add_word(words, text.data + start, end - start);
		start = end + 1;
	}
}

void therock_words_add(struct therock_words *words, struct therock_span text)
{
	struct therock_lexer lexer = { .rest = text };

	for (struct therock_token token; therock_lexer_next(&lexer, &token);)
		add_runs(words, token.text);
	if (therock_span_has(text, PASTE))
		add_word(words, PASTE, strlen(PASTE));
	if (lexer.unsure)
		memset(words->bits, 0xff, sizeof words->bits);
}

static bool has_pair(struct therock_span words, const char *name, size_t size)
{
	for (size_t first = 1; first < size; first++)
		if (has_word(words, name, first) && has_word(words, name + first, size - first))
			return true;
	return false;
}

bool therock_words_may_spell(struct therock_span words, struct therock_span name)
{
	if (words.size != sizeof(struct therock_words) || has_word(words, name.data, name.size))
		return true;
	if (!has_word(words, PASTE, strlen(PASTE)))
		return false;
	if (name.size > MAX_PASTED_LENGTH || has_pair(words, name.data, name.size))
		return true;
	for (size_t first = 1; first < name.size; first++)
		if (has_word(words, name.data, first) &&
		    has_pair(words, name.data + first, name.size - first))
			return true;
	return false;
}
