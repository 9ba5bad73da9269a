/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. */
#ifndef THEROCK_TESTS_FUZZ_H
#define THEROCK_TESTS_FUZZ_H

#include "core/context.h"
#include "core/output.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target's own check on a result. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static char fuzz_directory[] = "/tmp/therock-fuzz-XXXXXX";

static inline void fuzz_clean_up(void)
{
	therock_remove_tree(fuzz_directory);
}

/* A directory that is removed at exit. */
static inline const char *fuzz_dir(void)
{
	static bool made;

	REQUIRE(made || (mkdtemp(fuzz_directory) && atexit(fuzz_clean_up) == 0));
	made = true;
	return fuzz_directory;
}

/* A new context with an empty environment. */
static inline therock_ctx *fuzz_ctx(void)
{
	therock_ctx *ctx;

	REQUIRE(therock_ctx_new(&ctx) == THEROCK_OK);
	therock_ctx_clearenv(ctx);
	return ctx;
}

/* Writes data as name in fuzz_dir(). The path lasts until the next call. */
static inline const char *fuzz_file(const char *name, const void *data, size_t size)
{
	static char path[256];

	snprintf(path, sizeof path, "%s/%s", fuzz_dir(), name);

	FILE *const file = fopen(path, "wb");
	REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
	return path;
}

#endif
