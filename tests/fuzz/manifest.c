/* SPDX-License-Identifier: MIT */
/* A kernel manifest. */
#include "store/manifest.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_manifests_clear) struct therock_manifests found = { 0 };
	const char *const path = fuzz_file("a.conf", data, size);
	static therock_ctx *ctx;

	ctx = ctx ? ctx : fuzz_ctx();
	if (therock_manifest_read(ctx, path, &found) != THEROCK_OK) {
		REQUIRE(strstr(therock_error_message(ctx), path));
		return 0;
	}
	for (size_t i = 0; i < found.count; i++) {
		const struct therock_recipe *const recipe = &found.recipes[i];

		REQUIRE(therock_kernel_name_valid(recipe->name) && !strstr(recipe->name, "/."));
		REQUIRE(recipe->source[0] == '/' && (recipe->native || recipe->targets.count));
	}
	return 0;
}
