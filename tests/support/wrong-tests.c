/* SPDX-License-Identifier: MIT */
/* Tests that must not pass, and two that must. support.bats reads the results. */
#include "tap.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(exits_early)
{
	exit(EXIT_SUCCESS);
}

TEST(is_killed)
{
	raise(SIGKILL);
}

TEST(fails_in_a_child)
{
	if (fork() == 0)
		CHECK(!"a check in the child");
	wait(NULL);
}

TEST(looks_for_no_text)
{
	CHECK_HAS("anything", "");
}

TEST(skips)
{
	tap_skip("a reason");
}

TEST(passes)
{
	CHECK(ctx);
}
