/* SPDX-License-Identifier: MIT */
/*
 * Reading the dynamic symbols. Nothing records how many there are: the hash table covers those
 * that are defined, and the relocations name those that the loader will look for.
 */
#include "elf/machine.h"
#include "elf/symbols-table.h"

enum {
	PIECE = 1024, /* items that are read at once, of a table that is only passed through */
	MAX_RELOCATIONS = 1 << 26,
};

enum use {
	UNUSED,
	USED,
	COPIED, /* a program's own copy of a library's variable */
};

struct reader {
	const struct therock_elf *elf;
	const struct therock_elf_links *links;
	bool wide;
	therock_symbols *symbols;
	uint8_t *uses;
	size_t room; /* for symbols, in their segment and in uses */
};

static therock_status too_many(therock_ctx *ctx, const struct reader *reader)
{
	return FAIL(ctx, THEROCK_E_LIMIT,
		    "%s is past the limit of %d dynamic symbols, of 256 MiB for their names, "
		    "or of %d relocations",
		    reader->elf->name, THEROCK_ELF_MAX_SYMBOLS, MAX_RELOCATIONS);
}

static size_t size_of(const struct reader *reader, Elf_Type type)
{
	return gelf_fsize(reader->elf->handle, type, 1, EV_CURRENT);
}

/* How many items of a type the segment has room for at address. */
static uint64_t room_at(const struct reader *reader, uint64_t address, Elf_Type type)
{
	uint64_t offset;
	uint64_t room;

	return therock_elf_offset(reader->elf, address, &offset, &room)
		       ? room / size_of(reader, type)
		       : 0;
}

static therock_status outside(therock_ctx *ctx, const struct reader *reader)
{
	return FAIL(ctx, THEROCK_E_FORMAT,
		    "%s is damaged: its symbols or relocations are not in a loaded segment",
		    reader->elf->name);
}

/* Reads count items that are loaded at address, and gives them this machine's byte order. */
static therock_status read_items(therock_ctx *ctx, const struct reader *reader, uint64_t address,
				 size_t count, Elf_Type type, void *to)
{
	Elf_Data data = { .d_buf = to,
			  .d_type = type,
			  .d_version = EV_CURRENT,
			  .d_size = count * size_of(reader, type) };
	uint64_t offset;
	uint64_t room;

	if (count == 0)
		return THEROCK_OK;
	if (!therock_elf_offset(reader->elf, address, &offset, &room) || data.d_size > room)
		return outside(ctx, reader);
	TRY(therock_elf_read(ctx, reader->elf, offset, to, data.d_size));
	errno = 0;
	if (!gelf_xlatetom(reader->elf->handle, &data, &data, reader->elf->header.e_ident[EI_DATA]))
		return FAIL_ELF(ctx, reader->elf, "symbols");
	return THEROCK_OK;
}

/* The same into a new array, whose address is array, with item_size bytes for each. */
static therock_status read_array(therock_ctx *ctx, const struct reader *reader, uint64_t address,
				 uint64_t count, Elf_Type type, size_t item_size, void *array)
{
	if (count > (type == ELF_T_BYTE ? THEROCK_ELF_MAX_NAMES : THEROCK_ELF_MAX_SYMBOLS))
		return too_many(ctx, reader);
	if (count > room_at(reader, address, type))
		return outside(ctx, reader);

	void *const items = malloc(((size_t)count + 1) * item_size);
	if (!items)
		return FAIL_MEMORY(ctx);
	memcpy(array, &items, sizeof items);
	return read_items(ctx, reader, address, (size_t)count, type, items);
}

/* The last symbol is the one that ends the chain of the highest bucket. */
static therock_status find_gnu_end(therock_ctx *ctx, const struct reader *reader, uint64_t chain)
{
	therock_symbols *const symbols = reader->symbols;
	uint32_t hashes[PIECE];
	size_t last = 0;

	for (size_t i = 0; i < symbols->bucket_count; i++)
		last = symbols->buckets[i] > last ? symbols->buckets[i] : last;
	if (last == 0 || last < symbols->first)
		return THEROCK_OK;
	while (last < THEROCK_ELF_MAX_SYMBOLS) {
		const uint64_t address = chain + 4 * (uint64_t)(last - symbols->first);
		const uint64_t room = room_at(reader, address, ELF_T_WORD);
		const size_t count = room < PIECE ? (size_t)room : PIECE;

		if (count == 0)
			return outside(ctx, reader);
		TRY(read_items(ctx, reader, address, count, ELF_T_WORD, hashes));
		for (size_t i = 0; i < count; i++, last++)
			if (hashes[i] & 1) {
				symbols->hashed_count = last + 1;
				return THEROCK_OK;
			}
	}
	return too_many(ctx, reader);
}

static therock_status read_gnu_hash(therock_ctx *ctx, const struct reader *reader, uint64_t address)
{
	therock_symbols *const symbols = reader->symbols;
	uint32_t header[4]; /* buckets, the first symbol that is hashed, words of the filter, ... */

	TRY(read_items(ctx, reader, address, ARRAY_SIZE(header), ELF_T_WORD, header));
	address += sizeof header + (uint64_t)header[2] * size_of(reader, ELF_T_ADDR);
	TRY(read_array(ctx, reader, address, header[0], ELF_T_WORD, 4, &symbols->buckets));
	symbols->gnu = true;
	symbols->bucket_count = header[0];
	symbols->first = header[1];
	address += 4 * (uint64_t)header[0];
	TRY(find_gnu_end(ctx, reader, address));
	if (symbols->hashed_count == 0)
		return THEROCK_OK;
	return read_array(ctx, reader, address, symbols->hashed_count - symbols->first, ELF_T_WORD,
			  4, &symbols->chain);
}

/* The words of this table have 64 bits on s390x. Moves *address past them. */
static therock_status read_plain_words(therock_ctx *ctx, const struct reader *reader,
				       uint64_t *address, uint64_t count, uint32_t **words)
{
	const size_t width = reader->wide && reader->elf->header.e_machine == EM_S390 ? 2 : 1;

	TRY(read_array(ctx, reader, *address, width * count, ELF_T_WORD, 4, words));
	for (size_t i = 0; width == 2 && i < count; i++)
		(*words)[i] = (*words)[2 * i + 1];
	*address += 4 * width * count;
	return THEROCK_OK;
}

static therock_status read_plain_hash(therock_ctx *ctx, const struct reader *reader,
				      uint64_t address)
{
	therock_symbols *const symbols = reader->symbols;
	AUTO_FREE uint32_t *counts = NULL;

	TRY(read_plain_words(ctx, reader, &address, 2, &counts));
	symbols->bucket_count = counts[0];
	symbols->hashed_count = counts[1];
	TRY(read_plain_words(ctx, reader, &address, counts[0], &symbols->buckets));
	return read_plain_words(ctx, reader, &address, counts[1], &symbols->chain);
}

/* Notes that there are at least count symbols. */
static therock_status cover(therock_ctx *ctx, const struct reader *reader, uint64_t count)
{
	if (count > reader->room)
		return reader->room == THEROCK_ELF_MAX_SYMBOLS ? too_many(ctx, reader)
							       : outside(ctx, reader);
	if (count > reader->symbols->count)
		reader->symbols->count = (size_t)count;
	return THEROCK_OK;
}

/* info is the second word of a relocation. */
static therock_status note_use(therock_ctx *ctx, const struct reader *reader, uint64_t info,
			       uint32_t copy)
{
	const uint64_t index = reader->wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	const uint64_t type = reader->wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);

	if (index == 0 || type == 0)
		return THEROCK_OK;
	TRY(cover(ctx, reader, index + 1));
	if (reader->uses[index] != COPIED)
		reader->uses[index] = type == copy ? COPIED : USED;
	return THEROCK_OK;
}

/* The first few, which are skipped, are known to name no symbol. */
static therock_status read_relocations(therock_ctx *ctx, const struct reader *reader, int64_t tag,
				       int64_t size_tag, bool addends, uint64_t skipped)
{
	const struct therock_machine *const machine =
		therock_machine_find(therock_abi_of_header(&reader->elf->header));
	const size_t words = addends ? 3 : 2;
	const size_t size = words * size_of(reader, ELF_T_ADDR);
	const uint64_t total = therock_elf_value(reader->links, size_tag) / size;
	const uint64_t address = therock_elf_value(reader->links, tag);
	union {
		uint64_t wide[3 * PIECE];
		uint32_t narrow[3 * PIECE];
	} piece;

	if (total > MAX_RELOCATIONS)
		return too_many(ctx, reader);
	for (uint64_t done = skipped; address && done < total; done += PIECE) {
		const size_t count = total - done < PIECE ? (size_t)(total - done) : PIECE;

		TRY(read_items(ctx, reader, address + done * size, count * words, ELF_T_ADDR,
			       &piece));
		for (size_t i = 1; i < count * words; i += words)
			TRY(note_use(ctx, reader, reader->wide ? piece.wide[i] : piece.narrow[i],
				     machine ? machine->copy_relocation : 0));
	}
	return THEROCK_OK;
}

static therock_status read_uses(therock_ctx *ctx, const struct reader *reader)
{
	const struct therock_elf_links *const links = reader->links;

	/* MIPS binds its symbols without relocations. */
	if (reader->elf->header.e_machine == EM_MIPS) {
		memset(reader->uses, USED, reader->symbols->count);
		return THEROCK_OK;
	}
	TRY(read_relocations(ctx, reader, DT_RELA, DT_RELASZ, true,
			     therock_elf_value(links, DT_RELACOUNT)));
	TRY(read_relocations(ctx, reader, DT_REL, DT_RELSZ, false,
			     therock_elf_value(links, DT_RELCOUNT)));
	return read_relocations(ctx, reader, DT_JMPREL, DT_PLTRELSZ,
				therock_elf_value(links, DT_PLTREL) == DT_RELA, 0);
}

static therock_status read_table(therock_ctx *ctx, const struct reader *reader)
{
	therock_symbols *const symbols = reader->symbols;
	Elf32_Sym narrow;

	TRY(read_array(ctx, reader, therock_elf_value(reader->links, DT_SYMTAB), symbols->count,
		       ELF_T_SYM, sizeof(Elf64_Sym), &symbols->table));
	for (size_t i = symbols->count; !reader->wide && i-- > 0;) {
		memcpy(&narrow, (char *)symbols->table + i * sizeof narrow, sizeof narrow);
		symbols->table[i] = (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
						 narrow.st_shndx, narrow.st_value, narrow.st_size };
	}
	TRY(read_array(ctx, reader, therock_elf_value(reader->links, DT_STRTAB),
		       reader->links->strings_size, ELF_T_BYTE, 1, &symbols->strings));
	symbols->strings_size = (size_t)reader->links->strings_size;
	symbols->strings[symbols->strings_size] = '\0';
	return THEROCK_OK;
}

static therock_status read_versions(therock_ctx *ctx, const struct reader *reader)
{
	therock_symbols *const symbols = reader->symbols;
	struct therock_elf_versions *const versions = &symbols->versions;
	const GElf_Dyn *const indexes = therock_elf_tag(reader->links, DT_VERSYM);

	TRY(therock_elf_needed_versions(ctx, reader->elf, reader->links, versions));
	TRY(therock_elf_defined_versions(ctx, reader->elf, reader->links, versions));
	for (size_t i = 0; i < versions->count; i++)
		if (versions->items[i].index >= symbols->index_count)
			symbols->index_count = versions->items[i].index + 1U;
	symbols->by_index = calloc(symbols->index_count + 1, sizeof(void *));
	if (!symbols->by_index)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < versions->count; i++) {
		struct therock_elf_version *const version = &versions->items[i];

		if (!version->base)
			symbols->by_index[version->index] = version;
		if (!version->library)
			TRY(therock_map_add(ctx, &symbols->defined_versions, version->name,
					    version));
	}
	if (!indexes || versions->count == 0)
		return THEROCK_OK;
	return read_array(ctx, reader, indexes->d_un.d_ptr, symbols->count, ELF_T_HALF, 2,
			  &symbols->version_of);
}

static bool is_import(const Elf64_Sym *symbol, enum use use)
{
	return use != UNUSED && (use == COPIED || symbol->st_shndx == SHN_UNDEF) &&
	       ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       ELF64_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN;
}

static therock_status list_imports(therock_ctx *ctx, const struct reader *reader)
{
	therock_symbols *const symbols = reader->symbols;
	size_t bytes = 0;

	for (size_t i = 1; i < symbols->count; i++) {
		const struct therock_elf_version *const version =
			therock_symbol_version(symbols, i);
		const bool weak = ELF64_ST_BIND(symbols->table[i].st_info) == STB_WEAK;

		if (!is_import(&symbols->table[i], reader->uses[i]) || (weak && !version))
			continue;

		const char *const name = therock_symbol_name(symbols, i);
		const size_t length = strlen(name);
		bytes += length;
		if (bytes > THEROCK_ELF_MAX_NAMES)
			return too_many(ctx, reader);
		TRY(GROW(ctx, symbols->imports, symbols->import_count));
		symbols->imports[symbols->import_count++] =
			(struct therock_import){ name, version, (uint32_t)elf_gnu_hash(name),
						 (uint32_t)length, weak };
	}
	return THEROCK_OK;
}

therock_status therock_symbols_read(therock_ctx *ctx, const struct therock_elf *elf,
				    const struct therock_elf_links *links, therock_symbols **result)
{
	const GElf_Dyn *const gnu = therock_elf_tag(links, DT_GNU_HASH);
	const GElf_Dyn *const plain = therock_elf_tag(links, DT_HASH);
	AUTO(therock_symbols_freep) therock_symbols *symbols = calloc(1, sizeof *symbols);
	struct reader reader = { elf,     links, elf->header.e_ident[EI_CLASS] == ELFCLASS64,
				 symbols, NULL,  0 };
	const uint64_t room = room_at(&reader, therock_elf_value(links, DT_SYMTAB), ELF_T_SYM);

	reader.room = room < THEROCK_ELF_MAX_SYMBOLS ? (size_t)room : THEROCK_ELF_MAX_SYMBOLS;
	AUTO_FREE uint8_t *uses = reader.uses = calloc(reader.room + 1, 1);
	*result = NULL;
	if (!symbols || !uses)
		return FAIL_MEMORY(ctx);
	if (therock_elf_tag(links, DT_SYMTAB)) {
		if (gnu)
			TRY(read_gnu_hash(ctx, &reader, gnu->d_un.d_ptr));
		else if (plain)
			TRY(read_plain_hash(ctx, &reader, plain->d_un.d_ptr));
		TRY(cover(ctx, &reader, symbols->hashed_count));
		TRY(read_uses(ctx, &reader));
	}
	TRY(read_table(ctx, &reader));
	TRY(read_versions(ctx, &reader));
	TRY(list_imports(ctx, &reader));
	*result = TAKE(symbols);
	return THEROCK_OK;
}
