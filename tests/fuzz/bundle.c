/* SPDX-License-Identifier: MIT */
/* Offload bundles, plain and compressed. */
#include "binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (therock_bundle_magic(data, size))
		fuzz_parse(data, size);
	return 0;
}
