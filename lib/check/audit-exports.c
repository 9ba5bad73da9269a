/* SPDX-License-Identifier: MIT */
/* The finding unexpected-export. Symbols are found by the dynamic tags, as the loader finds them.
 */
#include "check/audit.h"
#include "core/text.h"

enum {
	FEW = 20,
	MAX_SYMBOLS = 1 << 21,
	MAX_NAMES = 256 << 20, /* the bytes of all their names; two may share a tail */
};

struct symbols {
	struct therock_elf elf;
	struct therock_elf_links links;
	uint64_t count;
	uint64_t name_bytes;
	therock_list unexpected; /* the first few */
	size_t unexpected_count;
};

static void clear_symbols(struct symbols *symbols)
{
	therock_list_clear(&symbols->unexpected);
	therock_elf_links_clear(&symbols->links);
	therock_elf_close(&symbols->elf);
}

static therock_status too_many(therock_ctx *ctx, const struct symbols *symbols)
{
	return FAIL(ctx, THEROCK_E_LIMIT,
		    "%s is past the limit of %d dynamic symbols, or of 256 MiB for their names",
		    symbols->elf.name, MAX_SYMBOLS);
}

/* count items of a type, which are loaded at address. libelf keeps them until the file is closed.
 */
static therock_status read_table(therock_ctx *ctx, const struct symbols *symbols, uint64_t address,
				 uint64_t count, Elf_Type type, Elf_Data **data)
{
	const struct therock_elf *const elf = &symbols->elf;
	uint64_t offset;
	uint64_t room;

	if (count > MAX_SYMBOLS)
		return too_many(ctx, symbols);

	const size_t size = gelf_fsize(elf->handle, type, (size_t)count, EV_CURRENT);
	if (!therock_elf_offset(elf, address, &offset, &room) || size > room)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is damaged: its symbols are not in a loaded segment", elf->name);
	errno = 0;
	*data = elf_getdata_rawchunk(elf->handle, (int64_t)offset, size, type);
	return *data ? THEROCK_OK : FAIL_ELF(ctx, elf, "symbols");
}

static therock_status read_word(therock_ctx *ctx, const struct symbols *symbols, uint64_t address,
				size_t width, uint64_t *word)
{
	uint64_t offset = UINT64_MAX;
	uint64_t room;
	uint8_t bytes[8];

	therock_elf_offset(&symbols->elf, address, &offset, &room);
	TRY(therock_elf_read(ctx, &symbols->elf, offset, bytes, width));
	*word = therock_number_at(bytes, width,
				  symbols->elf.header.e_ident[EI_DATA] == ELFDATA2MSB);
	return THEROCK_OK;
}

/* This table records no count: the last symbol ends the chain of the highest bucket. */
static therock_status count_gnu(therock_ctx *ctx, struct symbols *symbols, uint64_t address)
{
	const bool wide = symbols->elf.header.e_ident[EI_CLASS] == ELFCLASS64;
	uint64_t header[3]; /* buckets, the first symbol that is hashed, words of the filter */
	uint64_t word = 0;
	Elf_Data *buckets;

	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		TRY(read_word(ctx, symbols, address + 4 * i, 4, &header[i]));
	address += 16 + header[2] * (wide ? 8 : 4);
	TRY(read_table(ctx, symbols, address, header[0], ELF_T_WORD, &buckets));
	for (size_t i = 0; i < buckets->d_size / 4; i++)
		if (((const uint32_t *)buckets->d_buf)[i] > symbols->count)
			symbols->count = ((const uint32_t *)buckets->d_buf)[i];
	for (; symbols->count && !(word & 1) && symbols->count <= MAX_SYMBOLS; symbols->count++)
		TRY(read_word(ctx, symbols, address + 4 * (header[0] + symbols->count - header[1]),
			      4, &word));
	return THEROCK_OK;
}

static therock_status count_symbols(therock_ctx *ctx, struct symbols *symbols)
{
	const GElf_Dyn *const gnu = therock_elf_tag(&symbols->links, DT_GNU_HASH);
	const GElf_Dyn *const plain = therock_elf_tag(&symbols->links, DT_HASH);
	const GElf_Ehdr *const header = &symbols->elf.header;
	const size_t width =
		header->e_machine == EM_S390 && header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;

	if (gnu)
		return count_gnu(ctx, symbols, gnu->d_un.d_ptr);
	return plain ? read_word(ctx, symbols, plain->d_un.d_ptr + width, width, &symbols->count)
		     : THEROCK_OK;
}

/* An absolute symbol at 0 is the name of a version. */
static bool is_exported(const GElf_Sym *symbol)
{
	const unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);

	return symbol->st_shndx != SHN_UNDEF && GELF_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       (visibility == STV_DEFAULT || visibility == STV_PROTECTED) &&
	       !(symbol->st_shndx == SHN_ABS && symbol->st_value == 0);
}

static bool is_expected(const char *name, const therock_list *prefixes)
{
	static const char *const linkers_own[] = { "_init", "_fini", "_edata", "_end",
						   "__bss_start" };

	for (size_t i = 0; i < ARRAY_SIZE(linkers_own); i++)
		if (strcmp(name, linkers_own[i]) == 0)
			return true;
	EACH(prefix, prefixes)
		if (therock_after(name, prefix))
			return true;
	return false;
}

static therock_status find_unexpected(therock_ctx *ctx, struct symbols *symbols,
				      const therock_list *prefixes)
{
	const GElf_Dyn *const table = therock_elf_tag(&symbols->links, DT_SYMTAB);
	AUTO_FREE char *name = NULL;
	Elf_Data *data;
	GElf_Sym symbol;

	TRY(count_symbols(ctx, symbols));
	if (!table || symbols->count == 0)
		return THEROCK_OK;
	TRY(read_table(ctx, symbols, table->d_un.d_ptr, symbols->count, ELF_T_SYM, &data));
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (!is_exported(&symbol))
			continue;
		TRY(therock_elf_string(ctx, &symbols->elf, &symbols->links, symbol.st_name, &name));
		symbols->name_bytes += strlen(name);
		if (symbols->name_bytes > MAX_NAMES)
			return too_many(ctx, symbols);
		if (!is_expected(name, prefixes) && ++symbols->unexpected_count <= FEW)
			TRY(therock_list_add(ctx, &symbols->unexpected, name));
	}
	return THEROCK_OK;
}

therock_status therock_audit_exports(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_image *const image = audit->objects[0]->image;
	const char *const name = audit->subject->name;
	AUTO_CLOSE int fd = -1;
	AUTO(clear_symbols) struct symbols symbols = { 0 };
	AUTO_FREE char *some = NULL;
	uint64_t size;

	if (audit->checker->exports.count == 0)
		return THEROCK_OK;
	TRY(therock_node_open(ctx, image->node, name, &fd, &size));
	TRY(therock_elf_open(ctx, name, fd, &symbols.elf));
	TRY(therock_elf_links_read(ctx, &symbols.elf, &symbols.links));
	TRY(find_unexpected(ctx, &symbols, &audit->checker->exports));
	if (symbols.unexpected_count == 0)
		return THEROCK_OK;
	therock_list_sort(&symbols.unexpected, strcmp);
	TRY(therock_list_some(ctx, &symbols.unexpected, FEW, "", &some));
	return therock_report_add(ctx, audit->report, "unexpected-export", THEROCK_SEVERITY_ERROR,
				  "compile with -fvisibility=hidden, or link with a version script "
				  "that ends in 'local: *;'",
				  "%zu %s exported outside the prefixes: %s%s",
				  symbols.unexpected_count,
				  symbols.unexpected_count == 1 ? "symbol is" : "symbols are", some,
				  symbols.unexpected_count > FEW ? ", ..." : "");
}
