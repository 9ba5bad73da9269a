/* SPDX-License-Identifier: MIT */
#include "oom.h"

#include "core/file.h"
#include "core/output.h"

#include <stdio.h>

static void library(const char *flags)
{
	if (system("command -v cc readelf >/dev/null") != 0)
		tap_missing("cc or readelf");
	tap_write("lib.c", "int lib(void) { return 1; }\n");
	tap_shell(tap_format("cc -shared -fPIC lib.c -o lib.so %s", flags));
}

static therock_patch_options setting(const char *const *entries)
{
	return (therock_patch_options){ .size = sizeof(therock_patch_options),
					.entries = entries,
					.mode = THEROCK_PATCH_SET };
}

TEST(the_defaults_give_the_rocm_profile)
{
	therock_patch *patch;

	library("-Wl,--disable-new-dtags,-rpath,/build");
	CHECK_OK(therock_patch_file(ctx, "lib.so", NULL, &patch));
	CHECK(therock_patch_changed(patch));
	CHECK_LIST(therock_patch_old_entries(patch), "/build");
	CHECK(therock_list_count(therock_patch_new_entries(patch)) == 79);
	CHECK(therock_patch_dtags(patch) == THEROCK_DTAGS_RPATH);
	therock_patch_free(patch);
	tap_shell("readelf -d lib.so | grep -q '(RPATH).*_rocm_sdk_core'");
}

TEST(setting_no_entries_removes_the_list)
{
	const therock_patch_options options = setting(NULL);
	therock_patch *patch;

	library("-Wl,-rpath,/build");
	CHECK_OK(therock_patch_file(ctx, "lib.so", &options, &patch));
	CHECK(therock_patch_dtags(patch) == THEROCK_DTAGS_DEFAULT);
	therock_patch_free(patch);
	tap_shell("test -z \"$(readelf -d lib.so | grep PATH)\"");
}

TEST(wrong_options_are_refused)
{
	therock_patch_options options = setting((const char *[]){ "/a:/b", NULL });
	therock_patch *patch = (therock_patch *)&options;

	library("");
	CHECK_FAILS(therock_patch_file(ctx, "lib.so", &options, &patch), THEROCK_E_INVALID,
		    "colon");
	CHECK(!patch);
	options.mode = THEROCK_PATCH_PROFILE;
	CHECK_FAILS(therock_patch_file(ctx, "lib.so", &options, NULL), THEROCK_E_INVALID,
		    "THEROCK_PATCH_SET");
	options.flags = 2;
	CHECK_FAILS(therock_patch_file(ctx, "lib.so", &options, NULL), THEROCK_E_INVALID,
		    "unknown");
	CHECK_FAILS(therock_patch_file(ctx, "absent", NULL, NULL), THEROCK_E_NOT_FOUND, "absent");
}

static void random_entries(therock_ctx *ctx, unsigned *seed, therock_list *entries)
{
	for (int count = 1 + rand_r(seed) % (rand_r(seed) % 2 ? 2 : 60); count > 0; count--) {
		char entry[80] = "/";

		for (int i = 1, length = rand_r(seed) % (int)sizeof entry; i < length; i++)
			do
				entry[i] = (char)(1 + rand_r(seed) % 255);
			while (entry[i] == ':');
		CHECK_OK(therock_list_add(ctx, entries, entry));
	}
}

/* Each patch reads what the one before it set. The file must stay loadable, and small. */
static void patch_at_random(therock_ctx *ctx, unsigned seed)
{
	AUTO_FREE char *last = NULL;
	struct stat status;

	for (int round = 0; round < 40; round++) {
		AUTO_LIST therock_list entries = { 0 };
		AUTO_FREE char *read = NULL;
		therock_rpath_options rpath = { .size = sizeof rpath, .dtags = rand_r(&seed) % 3 };
		therock_patch *patch;

		if (rand_r(&seed) % 8)
			random_entries(ctx, &seed, &entries);

		therock_patch_options options = setting(therock_list_items(&entries));
		options.rpath = &rpath;
		CHECK_OK(therock_patch_file(ctx, "lib.so", &options, &patch));
		CHECK_OK(therock_list_join(ctx, therock_patch_old_entries(patch), ":", &read));
		therock_patch_free(patch);
		CHECK_TEXT(read, last ? last : read);
		CHECK_OK(therock_list_join(ctx, &entries, ":", &last));
	}
	CHECK(stat("lib.so", &status) == 0 && status.st_size < 32 * 1024);
	tap_write("main.c", "int lib(void); int main(void) { return lib() - 1; }\n");
	tap_shell("cc main.c ./lib.so -o main && ./main");
}

TEST(patch_then_read_gives_what_was_set)
{
	static const char *const flags[] = { "", "-Wl,-rpath,/opt/rocm/lib",
					     "-s -Wl,-rpath,/a/list/with/room/for/a/short/one" };

	for (unsigned i = 0; i < ARRAY_SIZE(flags); i++) {
		library(tap_format("-Wl,-z,max-page-size=4096 %s", flags[i]));
		patch_at_random(ctx, i);
	}
}

static therock_status patch_a_copy(therock_ctx *ctx, const void *data)
{
	const therock_rpath_options rpath = { .size = sizeof rpath,
					      .profile = "oneapi",
					      .depths = "1" };
	const therock_patch_options options = { .size = sizeof options, .rpath = &rpath };
	const struct therock_buffer *const original = data;
	therock_patch *patch;

	TRY(therock_file_write(ctx, "copy.so", original->data, original->size, 0644, 0));
	TRY(therock_patch_file(ctx, "copy.so", &options, &patch));
	CHECK_TEXT(therock_list_get(therock_patch_new_entries(patch), 1), "$ORIGIN/../../..");
	therock_patch_free(patch);
	return THEROCK_OK;
}

TEST(each_allocation_may_fail)
{
	AUTO_BUFFER struct therock_buffer original = { 0 };

	library("'-Wl,-rpath,$ORIGIN/own:/b'");
	CHECK_OK(therock_file_read(ctx, "lib.so", MIB, &original));
	oom_sweep(patch_a_copy, &original);
}
