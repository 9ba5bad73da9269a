/* SPDX-License-Identifier: MIT */
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "tap.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

TEST(a_path_is_tidied_as_text)
{
	static const char *const cases[][2] = {
		{ "/a//b/./c/", "/a/b/c" },    { "/a/../../b", "/b" }, { "a/..", "." },
		{ "../a/../../b", "../../b" }, { "/", "/" },           { "a/b/../c", "a/c" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *path = strdup(cases[i][0]);

		therock_path_tidy(path);
		CHECK_TEXT(path, cases[i][1]);
	}
}

TEST(links_stay_inside_a_root)
{
	AUTO_FREE char *real = NULL;

	tap_shell(
		"mkdir -p r/usr/lib && ln -s /usr r/a && ln -s ../../../a/lib r/b && ln -s /c r/c");
	CHECK_OK(therock_path_resolve(ctx, tap_path("r"), tap_path("r/b/../lib"), &real));
	CHECK_TEXT(real, tap_path("r/usr/lib"));
	CHECK_FAILS(therock_path_resolve(ctx, tap_path("r"), tap_path("r/c"), &real), THEROCK_E_IO,
		    "symbolic links");
}

TEST(a_fifo_and_an_oversized_file_are_refused)
{
	AUTO_BUFFER struct therock_buffer content = { 0 };

	tap_shell("mkfifo fifo && truncate -s 1G big");
	CHECK_FAILS(therock_file_read(ctx, "fifo", MIB, &content), THEROCK_E_FORMAT,
		    "not a regular file");
	CHECK_FAILS(therock_file_read(ctx, "big", MIB, &content), THEROCK_E_LIMIT, "1 MiB");
}

TEST(a_write_follows_a_link_that_the_user_named)
{
	tap_shell("echo old >file && ln -s file link");
	CHECK_OK(therock_file_write(ctx, "link", "new\n", 4, 0666, THEROCK_OUTPUT_FOLLOW));
	tap_shell("test -L link && test $(cat file) = new");
}

TEST(a_write_that_runs_out_of_room_leaves_the_old_file_and_nothing_else)
{
	struct rlimit limit;

	tap_write("d/file", "old");
	CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &limit) == 0);
	CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, limit.rlim_max }) == 0);

	const therock_status status = therock_file_write(ctx, "d/file", "much longer", 11, 0666, 0);
	CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
	CHECK_FAILS(status, THEROCK_E_IO, "cannot write d/file");
	tap_shell("test $(cat d/file) = old && test $(ls -A d) = file");
}

TEST(a_killed_writer_leaves_the_old_file)
{
	int status;

	tap_write("file", "old");
	if (fork() == 0) {
		AUTO_OUTPUT struct therock_output output = { 0 };

		CHECK_OK(therock_output_open(ctx, &output, "file", 0666, 0));
		CHECK_OK(therock_output_write(ctx, &output, "ne", 2));
		raise(SIGKILL);
	}
	CHECK(wait(&status) > 0 && WIFSIGNALED(status));
	tap_shell("test $(cat file) = old");
}
