/* SPDX-License-Identifier: MIT */
/* An ELF file, read from memory and then checked as a file. */
#include "binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const therock_rpath_options rpath = { .size = sizeof rpath, .profile = "oneapi" };
	const therock_check_options options = {
		.size = sizeof options, .gpus = "gfx90a", .exports = "api_", .rpath = &rpath
	};
	therock_ctx *const ctx = fuzz_lasting_ctx();
	therock_report *report;

	/* An empty system keeps the loader's model from reading this machine's libraries. */
	if (!*therock_ctx_sysroot(ctx))
		REQUIRE(therock_ctx_set_sysroot(ctx, fuzz_dir()) == THEROCK_OK);
	fuzz_parse(data, size);
	therock_check_file(ctx, fuzz_file("libself.so", data, size), &options, &report);
	therock_report_free(report);
	return 0;
}
