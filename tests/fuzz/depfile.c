/* SPDX-License-Identifier: MIT */
/* Depfiles are written, never read: a path must be refused, or come back from make's escapes. */
#include "fuzz.h"

#include <libtherock/compile.h>

/* Undoes the escapes of one word, and moves past it. */
static void expect_word(const char **text, const char *path)
{
	for (; **text && !strchr(" :#\n", **text); ++*text, path++) {
		if (**text == '\\' || **text == '$')
			++*text;
		REQUIRE(**text == *path);
	}
	REQUIRE(!*path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	AUTO_FREE char *path = strndup(size ? (const char *)data : "", size);
	AUTO_FREE char *text = NULL;
	const char *const paths[] = { path, NULL };

	if (therock_depfile_text(ctx, paths, paths, &text) != THEROCK_OK)
		return 0;

	const char *rest = text;
	expect_word(&rest, path);
	REQUIRE(strncmp(rest, ": \\\n  ", 6) == 0);
	rest += 6;
	expect_word(&rest, path);
	REQUIRE(strcmp(rest, "\n") == 0);
	return 0;
}
