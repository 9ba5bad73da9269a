/* SPDX-License-Identifier: MIT */
/* What the headers of a sound ELF file mean for mapping it. */
#ifndef THEROCK_LOADER_MAPPING_H
#define THEROCK_LOADER_MAPPING_H

#include "elf/file.h"

/* Why the file cannot be mapped, as words that follow its name, or NULL. */
const char *therock_mapping_fault(const struct therock_elf *elf, bool program);

enum therock_stack {
	THEROCK_STACK_PLAIN,
	THEROCK_STACK_EXECUTABLE,
	THEROCK_STACK_UNMARKED, /* no PT_GNU_STACK, on a machine where that means executable */
};

enum therock_stack therock_mapping_stack(const struct therock_elf *elf);

#endif
