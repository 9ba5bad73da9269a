/* SPDX-License-Identifier: MIT */
/* Where a source may be cut for precompiling, and which macros a header may use. */
#include "tap.h"

#include "rtc/opening.h"
#include "rtc/words.h"

/* The number of lines in each opening but the empty one. */
static const char *cuts(const char *source)
{
	struct therock_opening openings[THEROCK_MAX_OPENINGS];
	const size_t count =
		therock_openings_find((struct therock_span){ source, strlen(source) }, openings);
	const char *text = "cuts:";

	for (size_t i = 1; i < count; i++)
		text = tap_format("%s %zu", text, openings[i].lines);
	return text;
}

TEST(an_opening_ends_after_an_include_outside_of_any_condition_or_declaration)
{
	CHECK_TEXT(cuts("#include <a>\n#if A\n#include <b>\n#endif\nint x;\n # include \"c\"\n"),
		   "cuts: 1 4 6");
	CHECK_TEXT(cuts("namespace n {\n#include <a>\n}\nint x =\n#include <b>\n;\n"), "cuts: 3 6");
	CHECK_TEXT(
		cuts("/*\n#include <a>\n*/ // \\\n#include <b>\nauto s = R\"x(\n#include <c>\n)\")x\";\n"),
		"cuts:");
}

TEST(lines_are_counted_as_clang_counts_them)
{
	CHECK_TEXT(cuts("// a\r\n#define A \\  \r\n 1\r#include <a> /*\n*/\r\n"), "cuts: 5");
}

TEST(no_opening_holds_what_depends_on_its_place)
{
	CHECK_TEXT(cuts("#include <a>\n#line 9\n#include <b>\n"), "cuts: 1");
	CHECK_TEXT(cuts("#pragma pack(1)\n#include <a>\n"), "cuts:");
	CHECK_TEXT(cuts("auto f = __FILE__;\n#include <a>\n"), "cuts:");
	CHECK_TEXT(cuts("#pragma clang diagnostic ignored \"-Wx\"\n#include <a>\n"), "cuts: 2");
}

TEST(long_text_is_cut_between_declarations)
{
	CHECK_TEXT(cuts(tap_format("void f() {\n//%05000d\n}\nint x;\n", 0)), "cuts: 3");
}

static bool may_spell(const char *text, const char *name)
{
	static struct therock_words words;

	memset(&words, 0, sizeof words);
	therock_words_add(&words, (struct therock_span){ text, strlen(text) });
	return therock_words_may_spell((struct therock_span){ (const char *)&words, sizeof words },
				       (struct therock_span){ name, strlen(name) });
}

TEST(a_header_may_use_a_macro_by_name_in_a_string_by_pasting_or_across_lines)
{
	CHECK(may_spell("#if TILE\n", "TILE") && may_spell("#pragma push_macro(\"TILE\")", "TILE"));
	CHECK(may_spell("#define J(a) USE_##a##_X\nJ(16)", "USE_16_X") &&
	      may_spell("TI\\\nLE", "TILE"));
	CHECK(!may_spell("// TILE\nint TILES, TI, LE;", "TILE"));
}
