/* SPDX-License-Identifier: MIT */
/* Patching any ELF file: it is refused and unchanged, or it reads back as what was set. */
#include "fuzz.h"

#include <therock.h>

#include "core/file.h"
#include "core/list.h"

static bool patch(therock_ctx *ctx, const char *path, const char *entry)
{
	const char *const entries[] = { entry, NULL };
	const therock_patch_options options = { .size = sizeof options,
						.entries = entries,
						.mode = THEROCK_PATCH_SET };
	therock_patch *again;

	if (therock_patch_file(ctx, path, &options, NULL) != THEROCK_OK)
		return false;
	REQUIRE(therock_patch_file(ctx, path, &options, &again) == THEROCK_OK);
	REQUIRE(!therock_patch_changed(again));
	therock_patch_free(again);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	AUTO_BUFFER struct therock_buffer content = { 0 };
	const char *const path = fuzz_file("file", data, size);

	if (patch(ctx, path, "/short")) {
		patch(ctx, path, "$ORIGIN/a/list/that/is/longer/than/that/of/any/of/the/seeds");
		patch(ctx, path, NULL);
		return 0;
	}
	REQUIRE(therock_file_read(ctx, path, size, &content) == THEROCK_OK);
	REQUIRE(content.size == size && memcmp(content.data, data, size) == 0);
	return 0;
}
