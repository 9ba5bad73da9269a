/* SPDX-License-Identifier: MIT */
/* What the targets for the parts of a binary share. */
#ifndef THEROCK_TESTS_FUZZ_BINARY_H
#define THEROCK_TESTS_FUZZ_BINARY_H

#include "fuzz.h"
#include "gpu/binary.h"

#include <therock.h>

/* One context keeps the data tables from being read for each input. */
static inline therock_ctx *fuzz_lasting_ctx(void)
{
	static therock_ctx *ctx;

	if (!ctx)
		ctx = fuzz_ctx();
	return ctx;
}

/* Reads all that the accessors give. */
static inline void fuzz_visit(const therock_binary *binary)
{
	const therock_gpu_kernel *kernel;
	const therock_argument *argument;

	for (size_t i = 0; (kernel = therock_binary_kernel(binary, i)); i++) {
		REQUIRE(therock_list_has(therock_binary_targets(binary),
					 therock_gpu_kernel_target(kernel)));
		REQUIRE(strlen(therock_gpu_kernel_name(kernel)) < THEROCK_MAX_METADATA);
		for (size_t j = 0; (argument = therock_gpu_kernel_argument(kernel, j)); j++)
			REQUIRE(strlen(therock_argument_kind(argument)) < THEROCK_MAX_METADATA);
	}
}

static inline void fuzz_parse(const void *data, size_t size)
{
	AUTO(therock_binary_freep) therock_binary *binary = NULL;
	const unsigned flags = THEROCK_BINARY_KERNELS | THEROCK_BINARY_EMBEDDED_KERNELS;

	if (therock_binary_parse(fuzz_lasting_ctx(), data, size, flags, &binary) == THEROCK_OK)
		fuzz_visit(binary);
}

#endif
