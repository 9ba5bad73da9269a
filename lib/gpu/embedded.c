/* SPDX-License-Identifier: MIT */
#include "gpu/embedded.h"

therock_status therock_embedded_add_targets(therock_ctx *ctx, const char *name,
					    const therock_list *set, therock_binary *binary)
{
	AUTO_FREE char *text = NULL;

	EACH(target, set)
		TRY(therock_list_add_unique(ctx, &binary->targets, target));
	TRY(therock_list_join(ctx, set, " ", &text));
	if (set->count)
		TRY(therock_list_add_unique(ctx, &binary->target_sets, text));
	if (binary->targets.count > THEROCK_MAX_TARGETS ||
	    binary->target_sets.count > THEROCK_MAX_TARGETS)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s has more than the limit of %d GPU targets, or sets of them", name,
			    THEROCK_MAX_TARGETS);
	return THEROCK_OK;
}

therock_status therock_embedded_read_kernels(therock_ctx *ctx, struct therock_stream *stream,
					     uint64_t size, const char *target,
					     therock_binary *binary)
{
	const size_t wanted = size < THEROCK_MAX_METADATA ? (size_t)size : THEROCK_MAX_METADATA;
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *bytes = malloc(wanted + 1);
	AUTO_ELF struct therock_elf code = { 0 };

	if (!bytes)
		return FAIL_MEMORY(ctx);
	TRY(therock_stream_read(ctx, stream, bytes, wanted));
	/* Bitcode and SPIR-V have no registers yet. */
	if (!therock_elf_magic(bytes, wanted))
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &name, "the %s code in %s", target, stream->file->name));
	TRY(therock_elf_open_memory(ctx, name, bytes, wanted, &code));
	return therock_kernels_read(ctx, &code, target, binary);
}
