/* SPDX-License-Identifier: MIT */
/* The tables of dynamic symbols in memory, as the reader and the lookup share them. */
#ifndef THEROCK_ELF_SYMBOLS_TABLE_H
#define THEROCK_ELF_SYMBOLS_TABLE_H

#include "core/map.h"
#include "elf/symbols.h"

#define THEROCK_VERSION_HIDDEN 0x8000

/* All numbers are in this machine's byte order. */
struct therock_symbols {
	Elf64_Sym *table;
	size_t count;
	char *strings; /* a NUL follows them */
	size_t strings_size;

	/*
	 * The hash table. A GNU chain holds hashes, from symbol first on; a plain one holds links.
	 */
	bool gnu;
	uint32_t *buckets;
	size_t bucket_count;
	uint32_t *chain;
	size_t first;
	size_t hashed_count; /* one past the last symbol that chain covers */

	struct therock_elf_versions versions;
	uint16_t *version_of; /* an index for each symbol; NULL in a file with no versions */
	const struct therock_elf_version **by_index;
	size_t index_count;
	struct therock_map defined_versions;

	struct therock_import *imports;
	size_t import_count;
};

static inline const char *therock_symbol_name(const therock_symbols *symbols, size_t index)
{
	const size_t at = symbols->table[index].st_name;

	return symbols->strings + (at < symbols->strings_size ? at : symbols->strings_size);
}

/* NULL if the symbol has none. */
static inline const struct therock_elf_version *
therock_symbol_version(const therock_symbols *symbols, size_t index)
{
	const size_t version =
		symbols->version_of ? symbols->version_of[index] & ~THEROCK_VERSION_HIDDEN : 0;

	return version < symbols->index_count ? symbols->by_index[version] : NULL;
}

#endif
