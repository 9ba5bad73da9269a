/* SPDX-License-Identifier: MIT */
#include "core/list.h"
#include "tap.h"

TEST(the_headers_and_the_library_have_one_version)
{
	CHECK_TEXT(therock_version(), tap_format("%d.%d.%d", THEROCK_VERSION_MAJOR,
						 THEROCK_VERSION_MINOR, THEROCK_VERSION_PATCH));
}

TEST(every_status_has_its_own_text)
{
	AUTO_LIST therock_list texts = { 0 };

	for (int status = THEROCK_OK; status <= THEROCK_E_CANCELLED + 1; status++)
		CHECK_OK(therock_list_add_unique(ctx, &texts, therock_status_text(status)));
	CHECK(texts.count == THEROCK_E_CANCELLED + 2);
	CHECK_TEXT(therock_error_message(NULL), "out of memory");
}

TEST(a_context_has_its_own_environment)
{
	CHECK_TEXT(therock_ctx_getenv(ctx, "HOME"), getenv("HOME"));
	CHECK_OK(therock_ctx_setenv(ctx, "HOME", "/elsewhere"));
	CHECK_TEXT(therock_ctx_getenv(ctx, "HOME"), "/elsewhere");
	CHECK_HAS(getenv("HOME"), "/therock-test-");
	CHECK_OK(therock_ctx_setenv(ctx, "HOME", NULL));
	CHECK(!therock_ctx_getenv(ctx, "HOME"));
	CHECK_FAILS(therock_ctx_setenv(ctx, "A=B", "c"), THEROCK_E_INVALID, "A=B");
	therock_ctx_clearenv(ctx);
	CHECK(!therock_ctx_getenv(ctx, "TMPDIR"));
}

TEST(a_sysroot_must_be_a_directory)
{
	tap_write("file", "");
	CHECK_FAILS(therock_ctx_set_sysroot(ctx, "absent"), THEROCK_E_NOT_FOUND, "absent");
	CHECK_FAILS(therock_ctx_set_sysroot(ctx, "file"), THEROCK_E_NOT_FOUND, "not a directory");
}

static void count(void *data, therock_log_level level, const char *message)
{
	CHECK_TEXT(message, "n=1");
	((int *)data)[level]++;
}

TEST(the_log_gets_messages_up_to_its_level)
{
	int counts[3] = { 0 };

	therock_ctx_set_log(ctx, THEROCK_LOG_NOTE, count, counts);
	therock_log(ctx, THEROCK_LOG_NOTE, "n=%d", 1);
	therock_log(ctx, THEROCK_LOG_DEBUG, "n=%d", 1);
	CHECK(counts[THEROCK_LOG_NOTE] == 1 && counts[THEROCK_LOG_DEBUG] == 0);
}

TEST(options_may_be_older_or_newer_than_the_library)
{
	size_t theirs[3] = { sizeof(size_t), 7, 0 };
	size_t ours[2];

	CHECK_OK(therock_options_read(ctx, ours, sizeof ours, theirs));
	CHECK(ours[1] == 0);
	theirs[0] = sizeof theirs;
	CHECK_OK(therock_options_read(ctx, ours, sizeof ours, theirs));
	CHECK(ours[1] == 7);
	theirs[2] = 1;
	CHECK_FAILS(therock_options_read(ctx, ours, sizeof ours, theirs), THEROCK_E_UNSUPPORTED,
		    "an option is set");
	theirs[0] = 0;
	CHECK_FAILS(therock_options_read(ctx, ours, sizeof ours, theirs), THEROCK_E_INVALID,
		    "sizeof");
}

TEST(a_list_grows_and_ends_in_NULL)
{
	AUTO(therock_list_freep) therock_list *list = NULL;

	CHECK(therock_list_count(NULL) == 0 && !therock_list_items(NULL)[0]);
	CHECK_OK(therock_list_new(ctx, &list));
	for (size_t i = 0; i < 100; i++) {
		CHECK_OK(therock_list_add(ctx, list, tap_format("%zu", (100 - i) % 3)));
		CHECK(therock_list_items(list)[i] && !therock_list_items(list)[i + 1]);
	}
	CHECK(!therock_list_get(list, 100));
	CHECK_OK(therock_list_drop_repeats(ctx, list));
	CHECK_LIST(list, "1 0 2");
}
