/* SPDX-License-Identifier: MIT */
#include "loader/mapping.h"
#include "elf/machine.h"

enum {
	SMALLEST_PAGE = 4096,
	LAST_GNU_ABI = 3, /* the highest EI_ABIVERSION that glibc takes */
};

/* The kernel, which maps a program, does not look at these. */
static const char *header_fault(const GElf_Ehdr *header)
{
	static const uint8_t zeros[EI_NIDENT - EI_PAD] = { 0 };
	const uint8_t system = header->e_ident[EI_OSABI];

	if (system != ELFOSABI_SYSV && system != ELFOSABI_GNU &&
	    (system != ELFOSABI_ARM_AEABI || header->e_machine != EM_ARM))
		return "is for another operating system";
	if (header->e_ident[EI_ABIVERSION] > (system == ELFOSABI_GNU ? LAST_GNU_ABI : 0) &&
	    header->e_machine != EM_MIPS)
		return "has an unknown ABI version in its ELF header";
	if (memcmp(header->e_ident + EI_PAD, zeros, sizeof zeros) != 0)
		return "has nonzero padding in its ELF header";
	return header->e_version != EV_CURRENT ? "has an unknown version in its ELF header" : NULL;
}

static const char *segment_fault(const struct therock_elf *elf, bool program)
{
	const bool native = therock_abi_is_native(therock_abi_of_header(&elf->header));
	const uint64_t mask = (native ? (uint64_t)sysconf(_SC_PAGESIZE) : SMALLEST_PAGE) - 1;
	const GElf_Phdr *first = NULL;
	const GElf_Phdr *last = NULL;
	bool holes = false;

	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *const segment = &elf->segments[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if ((segment->p_vaddr - segment->p_offset) & mask &&
		    (segment->p_filesz || !program))
			return "has a segment whose address and file offset are not page-aligned";
		holes |= last && ((last->p_vaddr + last->p_filesz + mask) & ~mask) !=
					 (segment->p_vaddr & ~mask);
		first = first ? first : segment;
		last = segment;
	}
	/* The loader reserves one range, from the first segment to the last. */
	if (!program && holes &&
	    (last->p_vaddr & ~mask) < ((first->p_vaddr + first->p_filesz + mask) & ~mask))
		return "has segments that overlap or are out of order";
	return NULL;
}

const char *therock_mapping_fault(const struct therock_elf *elf,
				  const struct therock_elf_links *links, bool program)
{
	const char *fault = program ? NULL : header_fault(&elf->header);

	if (!fault)
		fault = segment_fault(elf, program);
	if (!fault && links->segment && !therock_elf_tag(links, DT_STRTAB))
		fault = "has a dynamic segment with no string table";
	return fault;
}

enum therock_stack therock_mapping_stack(const struct therock_elf *elf)
{
	const GElf_Phdr *const stack = therock_elf_segment(elf, PT_GNU_STACK);

	if (stack)
		return stack->p_flags & PF_X ? THEROCK_STACK_EXECUTABLE : THEROCK_STACK_PLAIN;
	switch (elf->header.e_machine) {
	case EM_386:
	case EM_X86_64:
	case EM_ARM:
	case EM_PPC:
	case EM_S390:
		return THEROCK_STACK_UNMARKED;
	default:
		return THEROCK_STACK_PLAIN;
	}
}
