/* SPDX-License-Identifier: MIT */
/* Looking symbols up, by the rules of glibc's loader. */
#include "elf/symbols-table.h"

void therock_symbols_free(therock_symbols *symbols)
{
	if (!symbols)
		return;
	free(symbols->table);
	free(symbols->strings);
	free(symbols->buckets);
	free(symbols->chain);
	therock_elf_versions_clear(&symbols->versions);
	free(symbols->version_of);
	free(symbols->by_index);
	therock_map_clear(&symbols->defined_versions, NULL);
	free(symbols->imports);
	free(symbols);
}

const struct therock_import *therock_symbols_import(const therock_symbols *symbols, size_t index)
{
	return index < symbols->import_count ? &symbols->imports[index] : NULL;
}

const struct therock_elf_versions *therock_symbols_versions(const therock_symbols *symbols)
{
	return &symbols->versions;
}

bool therock_symbols_define_version(const therock_symbols *symbols, const char *name)
{
	return name ? therock_map_get(&symbols->defined_versions, name) != NULL
		    : symbols->defined_versions.count > 0;
}

/* A symbol at address 0 is none, or else the name of a version. */
static bool is_exported(const Elf64_Sym *symbol)
{
	const unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);

	return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       (visibility == STV_DEFAULT || visibility == STV_PROTECTED) &&
	       (symbol->st_value || symbol->st_shndx == SHN_ABS ||
		ELF64_ST_TYPE(symbol->st_info) == STT_TLS);
}

const char *therock_symbols_next_export(const therock_symbols *symbols, size_t *index)
{
	while (*index < symbols->count) {
		const Elf64_Sym *const symbol = &symbols->table[(*index)++];

		if (is_exported(symbol) && (symbol->st_value || symbol->st_shndx != SHN_ABS))
			return therock_symbol_name(symbols, *index - 1);
	}
	return NULL;
}

static bool has_version(const therock_symbols *symbols, size_t index,
			const struct therock_elf_version *wanted)
{
	if (!symbols->version_of)
		return true;

	const struct therock_elf_version *const own = therock_symbol_version(symbols, index);
	const bool hidden = symbols->version_of[index] & THEROCK_VERSION_HIDDEN;
	/* A file from before there were versions gets the oldest, or else the default one. */
	if (!wanted)
		return !hidden || (symbols->version_of[index] & ~THEROCK_VERSION_HIDDEN) <= 2;
	return own ? strcmp(own->name, wanted->name) == 0 : !hidden;
}

static bool matches(const therock_symbols *symbols, size_t index,
		    const struct therock_import *import, uint64_t *steps)
{
	*steps += import->length / 64;
	return is_exported(&symbols->table[index]) &&
	       strcmp(therock_symbol_name(symbols, index), import->name) == 0 &&
	       has_version(symbols, index, import->version);
}

static bool find_gnu(const therock_symbols *symbols, const struct therock_import *import,
		     uint64_t *steps)
{
	for (size_t i = symbols->buckets[import->hash % symbols->bucket_count];
	     i && i >= symbols->first && i < symbols->hashed_count; i++) {
		const uint32_t hash = symbols->chain[i - symbols->first];

		++*steps;
		if ((hash | 1) == (import->hash | 1) && matches(symbols, i, import, steps))
			return true;
		if (hash & 1)
			break;
	}
	return false;
}

static bool find_plain(const therock_symbols *symbols, const struct therock_import *import,
		       uint64_t *steps)
{
	size_t i = symbols->buckets[elf_hash(import->name) % symbols->bucket_count];

	*steps += import->length / 4;
	/* A damaged chain may be a circle. */
	for (size_t left = symbols->hashed_count; i && i < symbols->hashed_count && left; left--) {
		++*steps;
		if (matches(symbols, i, import, steps))
			return true;
		i = symbols->chain[i];
	}
	return false;
}

bool therock_symbols_define(const therock_symbols *symbols, const struct therock_import *import,
			    uint64_t *steps)
{
	++*steps;
	if (symbols->bucket_count == 0)
		return false;
	return symbols->gnu ? find_gnu(symbols, import, steps) : find_plain(symbols, import, steps);
}
