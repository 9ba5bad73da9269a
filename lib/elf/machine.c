/* SPDX-License-Identifier: MIT */
#include "elf/machine.h"

#include <stdio.h>

#define LITTLE_32(machine)                       \
	{                                        \
		machine, ELFCLASS32, ELFDATA2LSB \
	}
#define LITTLE_64(machine)                       \
	{                                        \
		machine, ELFCLASS64, ELFDATA2LSB \
	}
#define BIG_32(machine)                          \
	{                                        \
		machine, ELFCLASS32, ELFDATA2MSB \
	}
#define BIG_64(machine)                          \
	{                                        \
		machine, ELFCLASS64, ELFDATA2MSB \
	}

enum {
	LOONGARCH = 258, /* older copies of <elf.h> lack these */
	LOONGARCH_COPY = 4,
};

static const struct therock_machine machines[] = {
	{ LITTLE_64(EM_X86_64), 0x303, "x86_64", "x86_64-linux-gnu", "/lib64/ld-linux-x86-64.so.2",
	  R_X86_64_COPY },
	{ LITTLE_32(EM_X86_64), 0x803, "x32", "x86_64-linux-gnux32", "/libx32/ld-linux-x32.so.2",
	  R_X86_64_COPY },
	{ LITTLE_32(EM_386), 0x003, "i386", "i386-linux-gnu", "/lib/ld-linux.so.2", R_386_COPY },
	{ LITTLE_64(EM_AARCH64), 0xa03, "aarch64", "aarch64-linux-gnu",
	  "/lib/ld-linux-aarch64.so.1", R_AARCH64_COPY },
	{ LITTLE_32(EM_ARM), 0x903, "arm", "arm-linux-gnueabihf", "/lib/ld-linux-armhf.so.3",
	  R_ARM_COPY },
	{ LITTLE_64(EM_PPC64), 0x503, "ppc64le", "powerpc64le-linux-gnu", "/lib64/ld64.so.2",
	  R_PPC64_COPY },
	{ BIG_64(EM_PPC64), 0x503, "ppc64", "powerpc64-linux-gnu", "/lib64/ld64.so.1",
	  R_PPC64_COPY },
	{ BIG_32(EM_PPC), 0x003, "ppc", "powerpc-linux-gnu", "/lib/ld.so.1", R_PPC_COPY },
	{ BIG_64(EM_S390), 0x403, "s390x", "s390x-linux-gnu", "/lib/ld64.so.1", R_390_COPY },
	{ LITTLE_64(EM_RISCV), 0x1003, "riscv64", "riscv64-linux-gnu",
	  "/lib/ld-linux-riscv64-lp64d.so.1", R_RISCV_COPY },
	{ LITTLE_64(LOONGARCH), 0x1203, "loongarch64", "loongarch64-linux-gnu",
	  "/lib64/ld-linux-loongarch-lp64d.so.1", LOONGARCH_COPY },
};

struct therock_abi therock_abi_of(const uint8_t *bytes)
{
	const uint64_t machine = therock_number_at(bytes + offsetof(Elf32_Ehdr, e_machine), 2,
						   bytes[EI_DATA] == ELFDATA2MSB);

	return (struct therock_abi){ (uint16_t)machine, bytes[EI_CLASS], bytes[EI_DATA] };
}

struct therock_abi therock_abi_of_header(const GElf_Ehdr *header)
{
	return (struct therock_abi){ header->e_machine, header->e_ident[EI_CLASS],
				     header->e_ident[EI_DATA] };
}

bool therock_abi_same(struct therock_abi a, struct therock_abi b)
{
	return a.machine == b.machine && a.class == b.class && a.data == b.data;
}

const struct therock_machine *therock_machine_find(struct therock_abi abi)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (therock_abi_same(machines[i].abi, abi))
			return &machines[i];
	return NULL;
}

bool therock_abi_is_native(struct therock_abi abi)
{
	/* Linkers define this as the ELF header of the file that they make. */
	extern const uint8_t __ehdr_start[] __attribute__((visibility("hidden")));

	return therock_abi_same(abi, therock_abi_of(__ehdr_start));
}

struct therock_machine_name therock_machine_name(struct therock_abi abi)
{
	const struct therock_machine *const machine = therock_machine_find(abi);
	struct therock_machine_name name;

	if (machine || abi.machine == EM_AMDGPU)
		snprintf(name.text, sizeof name.text, "%s", machine ? machine->name : "amdgcn");
	else
		snprintf(name.text, sizeof name.text, "machine-%u", abi.machine);
	return name;
}
