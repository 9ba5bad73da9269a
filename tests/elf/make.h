/* SPDX-License-Identifier: MIT */
#ifndef THEROCK_TESTS_ELF_MAKE_H
#define THEROCK_TESTS_ELF_MAKE_H

#include "oom.h"

/* Runs commands in bash, with the functions that the tests of the commands use. */
static inline void make(const char *commands)
{
	if (system("test -x /usr/bin/python3") != 0)
		tap_missing("Python");
	tap_write("make.bash",
		  tap_format("set -e\nBATS_FILE_TMPDIR=$PWD TEST_SOURCE='%s'\n"
			     "need() { :; }\n. \"$TEST_SOURCE/tests/elf/fixtures.bash\"\n%s\n",
			     tap_source("."), commands));
	tap_shell("bash make.bash");
}

#endif
