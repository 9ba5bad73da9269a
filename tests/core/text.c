/* SPDX-License-Identifier: MIT */
#include "core/text.h"
#include "tap.h"

TEST(a_byte_order_mark_is_skipped)
{
	const char *text = "\xef\xbb\xbfword";
	size_t size = strlen(text);

	CHECK_OK(therock_text_check(ctx, "f", &text, &size));
	CHECK_TEXT(text, "word");
	CHECK(size == 4);
}

TEST(other_encodings_are_named)
{
	static const struct {
		const char *bytes;
		const char *message;
	} cases[] = {
		{ "\xff\xfeg\0f\0x\0", "f is UTF-16" },
		{ "\xfe\xff\0g\0f\0x", "f is UTF-16" },
		{ "g\0f\0x\0y\0", "f is UTF-16" },
		{ "\xff\xfe\0\0g\0\0\0", "f is UTF-32" },
		{ "abcd\0fgh", "NUL byte" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *text = cases[i].bytes;
		size_t size = 8;

		CHECK_FAILS(therock_text_check(ctx, "f", &text, &size), THEROCK_E_FORMAT,
			    cases[i].message);
	}
}

TEST(a_number_is_wholly_digits_and_in_range)
{
	uint64_t number;

	CHECK(therock_parse_number("16", 16, &number) && number == 16);
	CHECK(!therock_parse_number("17", 16, &number));
	CHECK(!therock_parse_number("-1", 16, &number));
	CHECK(!therock_parse_number("", 16, &number));
	CHECK(!therock_parse_number("99999999999999999999", UINT64_MAX, &number));
}

TEST(an_unknown_name_gets_the_nearest_or_all)
{
	AUTO_LIST therock_list names = { 0 };
	size_t index;

	CHECK_OK(therock_list_split(ctx, &names, "rocm-portable,oneapi", ','));
	CHECK_OK(therock_list_find(ctx, &names, "profile", "ROCM_portable", &index));
	CHECK(index == 0);
	CHECK_FAILS(therock_list_find(ctx, &names, "profile", "oneap", &index), THEROCK_E_INVALID,
		    "did you mean oneapi?");
	CHECK_FAILS(therock_list_find(ctx, &names, "profile", "zzz", &index), THEROCK_E_INVALID,
		    "the choices are: rocm-portable, oneapi");
}

TEST(a_name_without_its_last_word_gets_the_whole_one)
{
	AUTO_LIST therock_list names = { 0 };
	size_t index;

	CHECK_OK(therock_list_split(ctx, &names, "gfx942,gfx90a,gfx94X-dcgpu", ','));
	CHECK_FAILS(therock_list_find(ctx, &names, "family", "gfx94x", &index), THEROCK_E_INVALID,
		    "did you mean gfx94X-dcgpu?");
	CHECK_FAILS(therock_list_find(ctx, &names, "family", "gfx94", &index), THEROCK_E_INVALID,
		    "did you mean gfx942?");
}
