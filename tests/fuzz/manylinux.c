/* SPDX-License-Identifier: MIT */
/* The table manylinux. Whatever it holds, a later tag allows each library that an earlier does. */
#include "wheel/manylinux.h"
#include "fuzz.h"

#include <therock.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	struct therock_manylinux tag;
	bool allowed = false;

	fuzz_file("manylinux", data, size);
	REQUIRE(therock_ctx_setenv(ctx, "THEROCK_DATA_DIR", fuzz_dir()) == THEROCK_OK);
	if (therock_manylinux_of(ctx, "manylinux1_x86_64", &tag) != THEROCK_OK)
		return 0;
	for (int i = 0; i < 20 && therock_manylinux_next(&tag); i++) {
		const bool now = therock_manylinux_has_library(&tag, "libmvec.so.1");

		REQUIRE(now || !allowed);
		allowed = now;
		therock_manylinux_has_version(&tag, "GLIBCXX_3.4.26");
	}
	return 0;
}
