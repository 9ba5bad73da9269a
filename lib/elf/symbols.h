/* SPDX-License-Identifier: MIT */
/* The dynamic symbols of a file, found by the dynamic tags and looked up as the loader does. */
#ifndef THEROCK_ELF_SYMBOLS_H
#define THEROCK_ELF_SYMBOLS_H

#include "elf/versions.h"

#define THEROCK_ELF_MAX_SYMBOLS (1 << 21)
#define THEROCK_ELF_MAX_NAMES (256 * MIB) /* of all symbols together; two may share a tail */

/* A symbol that a relocation asks of the other files. A weak one is listed only with a version. */
struct therock_import {
	const char *name;
	const struct therock_elf_version *version; /* NULL for any */
	uint32_t hash;                             /* of name, for DT_GNU_HASH */
	uint32_t length;                           /* of name */
	bool weak;
};

typedef struct therock_symbols therock_symbols;

/* The result holds copies of the tables, so it may outlive the file. */
therock_status therock_symbols_read(therock_ctx *ctx, const struct therock_elf *elf,
				    const struct therock_elf_links *links,
				    therock_symbols **result);
void therock_symbols_free(therock_symbols *symbols);
DEFINE_AUTO(therock_symbols, therock_symbols_free)

/* NULL past the end. */
const struct therock_import *therock_symbols_import(const therock_symbols *symbols, size_t index);

/* The versions that it needs, and then those that it defines. */
const struct therock_elf_versions *therock_symbols_versions(const therock_symbols *symbols);

/* Whether it defines a version; with a NULL name, any version. */
bool therock_symbols_define_version(const therock_symbols *symbols, const char *name);

/* Whether the loader would bind import to this file. Adds the work that this took to *steps. */
bool therock_symbols_define(const therock_symbols *symbols, const struct therock_import *import,
			    uint64_t *steps);

/*
 * The name of the first exported symbol from *index on, which moves past it; NULL after the last.
 */
const char *therock_symbols_next_export(const therock_symbols *symbols, size_t *index);

#endif
