/* SPDX-License-Identifier: MIT */
/* HIP source, as it is scanned for its openings, its words and the macros that it names. */
#include "fuzz.h"

#include "rtc/macros.h"
#include "rtc/opening.h"
#include "rtc/words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct therock_words words;
	const struct therock_span source = { (const char *)data, size };
	struct therock_opening whole[THEROCK_MAX_OPENINGS];
	struct therock_opening part[THEROCK_MAX_OPENINGS];
	const size_t count = therock_openings_find(source, whole);
	AUTO_FREE char *text = strndup(size ? source.data : "", size);

	REQUIRE(count >= 1 && whole[0].size == 0 && whole[count - 1].size <= size);
	/* The longest opening, taken as a source, has the same openings. */
	REQUIRE(therock_openings_find((struct therock_span){ source.data, whole[count - 1].size },
				      part) == count);
	for (size_t i = 1; i < count; i++)
		REQUIRE(whole[i].size > whole[i - 1].size && part[i].lines == whole[i].lines &&
			therock_digest_same(&part[i].digest, &whole[i].digest));
	therock_words_add(&words, source);
	REQUIRE(text);
	therock_macro_role(text, "-DT=int");
	REQUIRE(!therock_macro_breaks(text, "-DT=int") || strchr(text, 'T'));
	return 0;
}
