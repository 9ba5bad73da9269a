/* SPDX-License-Identifier: MIT */
/* The symbol versions that a file needs and defines, found by the dynamic tags. */
#ifndef THEROCK_ELF_VERSIONS_H
#define THEROCK_ELF_VERSIONS_H

#include "elf/file.h"

#define THEROCK_ELF_MAX_VERSIONS 32768

struct therock_elf_version {
	char *name;     /* such as "GLIBC_2.34" */
	char *library;  /* that it is needed from; NULL for one that the file defines */
	uint16_t index; /* by which symbols refer to it */
	bool weak;      /* the file loads without it */
	bool base;      /* it is only the file's own name */
};

/* Zero it and declare it with AUTO_VERSIONS. */
struct therock_elf_versions {
	struct therock_elf_version *items;
	size_t count;
};

#define AUTO_VERSIONS AUTO(therock_elf_versions_clear)

/* These append the entries of DT_VERNEED, and of DT_VERDEF. */
therock_status therock_elf_needed_versions(therock_ctx *ctx, const struct therock_elf *elf,
					   const struct therock_elf_links *links,
					   struct therock_elf_versions *versions);
therock_status therock_elf_defined_versions(therock_ctx *ctx, const struct therock_elf *elf,
					    const struct therock_elf_links *links,
					    struct therock_elf_versions *versions);
void therock_elf_versions_clear(struct therock_elf_versions *versions);

#endif
