/* SPDX-License-Identifier: MIT */
/* The machines that glibc runs on. */
#ifndef THEROCK_ELF_MACHINE_H
#define THEROCK_ELF_MACHINE_H

#include "elf/file.h"

/* What must be equal in two files for one to load the other. */
struct therock_abi {
	uint16_t machine;
	uint8_t class;
	uint8_t data;
};

struct therock_machine {
	struct therock_abi abi;
	uint32_t cache_flags; /* of its entries in ld.so.cache */
	const char *name;
	const char *triplet;
	const char *interpreter;
	uint32_t copy_relocation;
};

/* From the first bytes of an ELF file, of which there must be 20. */
struct therock_abi therock_abi_of(const uint8_t *bytes);
struct therock_abi therock_abi_of_header(const GElf_Ehdr *header);
bool therock_abi_same(struct therock_abi a, struct therock_abi b);

/* NULL for one that is not known. */
const struct therock_machine *therock_machine_find(struct therock_abi abi);

/* Whether files of this ABI are those of the running program. */
bool therock_abi_is_native(struct therock_abi abi);

struct therock_machine_name {
	char text[24];
};

struct therock_machine_name therock_machine_name(struct therock_abi abi);

#endif
