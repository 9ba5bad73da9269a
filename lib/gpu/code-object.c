/* SPDX-License-Identifier: MIT */
#include "gpu/code-object.h"
#include "elf/file.h"

therock_status therock_code_object_target(therock_ctx *ctx, const char *name, const void *bytes,
					  size_t size, struct therock_target *target)
{
	AUTO_ELF struct therock_elf elf = { 0 };
	const GElf_Ehdr *const header = &elf.header;

	*target = (struct therock_target){ 0 };
	TRY(therock_elf_open_memory(ctx, name, bytes, size, &elf));
	if (header->e_machine != EM_AMDGPU)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is an ELF file, but not an AMD GPU code object", name);
	TRY(therock_elf_check_whole(ctx, &elf));
	if (!therock_elf_holds(&elf, header->e_shoff,
			       (uint64_t)header->e_shnum * header->e_shentsize))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is truncated: it ends before its section headers do", name);
	return therock_target_from_elf(ctx, header->e_flags, header->e_ident[EI_ABIVERSION],
				       target);
}
