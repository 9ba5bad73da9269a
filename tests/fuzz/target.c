/* SPDX-License-Identifier: MIT */
/* Target IDs and lists of them. A canonical ID must parse to itself. */
#include "core/list.h"
#include "fuzz.h"

#include <therock.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static therock_ctx *ctx;
	AUTO(therock_list_freep) therock_list *targets = NULL;
	AUTO_FREE char *text = strndup((const char *)data, size);

	ctx = ctx ? ctx : fuzz_ctx();
	therock_target_expand(ctx, text, size % 2, &targets);
	EACH(target, targets) {
		AUTO_FREE char *again = NULL;

		REQUIRE(therock_target_parse(ctx, target, THEROCK_TARGET_UNLISTED, &again) ==
			THEROCK_OK);
		REQUIRE(strcmp(again, target) == 0);
	}
	return 0;
}
