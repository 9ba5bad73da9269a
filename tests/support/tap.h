/* SPDX-License-Identifier: MIT */
/*
 * TAP for C tests. TEST(name) { ... } defines one, and its name states the behaviour. Each runs in
 * a child process, in an empty directory of its own, with none of the user's ROCm variables. It
 * gets a fresh context as ctx; HOME, TMPDIR and THEROCK_CACHE_DIR are below that directory.
 */
#ifndef THEROCK_TESTS_TAP_H
#define THEROCK_TESTS_TAP_H

#include <therock.h>

#include <stdlib.h>
#include <string.h>

#define TEST(name)                                                \
	static void name(therock_ctx *ctx);                       \
	static __attribute__((constructor)) void add_##name(void) \
	{                                                         \
		tap_add(#name, name);                             \
	}                                                         \
	static void name(therock_ctx *ctx __attribute__((unused)))

/* A failed check ends its test. */
#define CHECK(condition) ((condition) ? (void)0 : tap_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_TEXT(got, wanted) tap_text(__FILE__, __LINE__, got, wanted, true)
#define CHECK_HAS(got, part) tap_text(__FILE__, __LINE__, got, part, false)
/* Compares the items, joined by spaces. */
#define CHECK_LIST(list, wanted) tap_list(__FILE__, __LINE__, list, wanted)
#define CHECK_OK(call) tap_status(__FILE__, __LINE__, ctx, call, THEROCK_OK, "")
/* The call fails with status, and its message holds part. */
#define CHECK_FAILS(call, status, part) tap_status(__FILE__, __LINE__, ctx, call, status, part)

void tap_add(const char *name, void (*run)(therock_ctx *ctx));
_Noreturn void tap_fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void tap_text(const char *file, int line, const char *got, const char *wanted, bool whole);
void tap_list(const char *file, int line, const therock_list *list, const char *wanted);
void tap_status(const char *file, int line, const therock_ctx *ctx, therock_status got,
		therock_status wanted, const char *part);

/* Skips the test because a tool is missing; in CI that fails it. */
_Noreturn void tap_missing(const char *what);

/* Skips the test because it cannot apply to this build or machine. */
_Noreturn void tap_skip(const char *reason);

/* A string that lasts until the test ends. */
const char *tap_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The absolute path of name in the test's directory, or in the source tree. */
const char *tap_path(const char *name);
const char *tap_source(const char *name);

/* Writes a file, making its directories. */
void tap_write(const char *path, const char *text);

/* Runs a shell command, which must succeed. */
void tap_shell(const char *command);

/* The real installs to compile with, Debian's and then conda's; tap_missing() if it is absent. */
enum tap_rocm {
	TAP_DEBIAN,
	TAP_CONDA
};
const char *tap_rocm(enum tap_rocm which);

#endif
