/* SPDX-License-Identifier: MIT */
/* What the headers of a sound ELF file mean for mapping it. */
#ifndef THEROCK_LOADER_MAPPING_H
#define THEROCK_LOADER_MAPPING_H

#include "elf/file.h"

/* Why the file cannot be mapped, as words that follow its name, or NULL. */
const char *therock_mapping_fault(const struct therock_elf *elf,
				  const struct therock_elf_links *links, bool program);

/* From glibc 2.41 on, dlopen does not make the stack executable. */
#define THEROCK_STRICT_STACK_GLIBC 41

enum therock_stack {
	THEROCK_STACK_PLAIN,
	THEROCK_STACK_EXECUTABLE,
	THEROCK_STACK_UNMARKED, /* no PT_GNU_STACK, on a machine where that means executable */
};

enum therock_stack therock_mapping_stack(const struct therock_elf *elf);

#endif
