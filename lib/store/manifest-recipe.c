/* SPDX-License-Identifier: MIT */
/* The values of a manifest's keys arch, dialect and options. */
#include "core/buffer.h"
#include "core/path.h"
#include "core/text.h"
#include "store/manifest.h"

#include <libtherock/target.h>

void therock_recipe_clear(struct therock_recipe *recipe)
{
	free(recipe->name);
	free(recipe->manifest);
	free(recipe->source);
	free(recipe->optimization);
	therock_list_clear(&recipe->targets);
	therock_list_clear(&recipe->defines);
	therock_list_clear(&recipe->include_dirs);
	therock_list_clear(&recipe->raw_options);
	*recipe = (struct therock_recipe){ 0 };
}

static therock_status check_count(therock_ctx *ctx, const char *key, size_t count)
{
	if (count <= THEROCK_MANIFEST_MAX_WORDS)
		return THEROCK_OK;
	return FAIL(ctx, THEROCK_E_LIMIT, "%s has more words than the limit of %d", key,
		    THEROCK_MANIFEST_MAX_WORDS);
}

therock_status therock_recipe_set_arch(therock_ctx *ctx, struct therock_recipe *recipe,
				       const char *text)
{
	AUTO_LIST therock_list words = { 0 };

	TRY(therock_list_split_words(ctx, &words, text));
	TRY(check_count(ctx, "arch", words.count));
	if (!words.count)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "arch is empty\n  list targets, families or native");
	EACH(word, &words) {
		AUTO(therock_list_freep) therock_list *targets = NULL;

		if (therock_same_name(word, "native")) {
			recipe->native = true;
			continue;
		}
		TRY(therock_target_expand(ctx, word, THEROCK_TARGET_UNLISTED, &targets));
		EACH(target, targets)
			TRY(therock_list_add_unique(ctx, &recipe->targets, target));
	}
	return THEROCK_OK;
}

therock_status therock_recipe_set_dialect(therock_ctx *ctx, struct therock_recipe *recipe,
					  const char *text)
{
	static const char *const dialects[] = {
		[THEROCK_DIALECT_HIPRTC] = "hiprtc", [THEROCK_DIALECT_HIPCC] = "hipcc", NULL
	};
	AUTO_LIST therock_list names = { 0 };
	size_t index;

	TRY(therock_list_add_all(ctx, &names, dialects));
	TRY(therock_list_find(ctx, &names, "dialect", text, &index));
	recipe->dialect = (therock_dialect)index;
	return THEROCK_OK;
}

/* Takes the first word of *text, with quotes and backslashes as in sh. Nothing is expanded. */
static therock_status take_word(therock_ctx *ctx, const char **text, therock_list *words)
{
	AUTO_BUFFER struct therock_buffer word = { 0 };
	const char *at = *text;
	char quote = '\0';

	for (; *at && (quote || !strchr(" \t", *at)); at++) {
		if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
			therock_buffer_add(&word, ++at, 1);
		else if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else
			therock_buffer_add(&word, at, 1);
	}
	if (quote)
		return FAIL(ctx, THEROCK_E_FORMAT, "options has a %c that is never closed", quote);
	*text = at;
	TRY(therock_buffer_check(ctx, &word));
	TRY(check_count(ctx, "options", words->count + 1));
	return therock_list_add(ctx, words, word.data);
}

static therock_status add_valued(therock_ctx *ctx, struct therock_recipe *recipe, const char *dir,
				 char letter, const char *value)
{
	AUTO_FREE char *path = NULL;

	if (!value || !*value)
		return FAIL(ctx, THEROCK_E_FORMAT, "the option -%c needs a value", letter);
	if (letter == 'D')
		return therock_list_add(ctx, &recipe->defines, value);
	if (letter == 'O')
		return therock_strdup(ctx, &recipe->optimization, value);
	TRY(therock_sprintf(ctx, &path, "%s/%s", *value == '/' ? "" : dir, value));
	TRY(therock_path_absolute(ctx, path, &path));
	return therock_list_add(ctx, &recipe->include_dirs, path);
}

therock_status therock_recipe_set_options(therock_ctx *ctx, struct therock_recipe *recipe,
					  const char *dir, const char *text)
{
	const bool quoted = *text == '"' || *text == '\'';
	AUTO_LIST therock_list words = { 0 };

	while (*(text += strspn(text, " \t")))
		TRY(take_word(ctx, &text, &words));
	if (quoted && words.count == 1 && strstr(words.items[0], " -"))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "the quotes make all of options one word\n"
			    "  remove them, or quote only a value, as in -DNAME='a -b'");
	for (size_t i = 0; i < words.count; i++) {
		const char *const word = words.items[i];

		if (strcmp(word, "--") == 0)
			return therock_list_add_all(ctx, &recipe->raw_options,
						    therock_list_items(&words) + i + 1);
		if (word[0] == '-' && word[1] && strchr("DIO", word[1]))
			TRY(add_valued(ctx, recipe, dir, word[1],
				       word[2] ? word + 2 : words.items[++i]));
		else if (strcmp(word, "--fast-math") == 0)
			recipe->fast_math = THEROCK_FAST_MATH_ON;
		else if (strcmp(word, "--no-fast-math") == 0)
			recipe->fast_math = THEROCK_FAST_MATH_OFF;
		else if (therock_after(word, "--dialect="))
			TRY(therock_recipe_set_dialect(ctx, recipe, strchr(word, '=') + 1));
		else
			TRY(therock_list_add(ctx, &recipe->raw_options, word));
	}
	return THEROCK_OK;
}

therock_compile_options therock_recipe_options(const struct therock_recipe *recipe)
{
	return (therock_compile_options){
		.size = sizeof(therock_compile_options),
		.optimization = recipe->optimization,
		.defines = therock_list_items(&recipe->defines),
		.include_dirs = therock_list_items(&recipe->include_dirs),
		.raw_options = therock_list_items(&recipe->raw_options),
		.fast_math = recipe->fast_math,
		.dialect = recipe->dialect,
	};
}
