/* SPDX-License-Identifier: MIT */
#include "rtc/order.h"
#include "core/text.h"
#include "rtc/words.h"

#include <gelf.h>

enum {
	/* What .rodata has in any case. */
	KERNEL_DESCRIPTOR_SIZE = 64,
	ABI_VERSION_SIZE = 4
};

DEFINE_AUTO(Elf, elf_end)

/* The identifier in a symbol: the last before any template arguments or parameters. */
static struct therock_span name_in(const char *symbol)
{
	const char *at = therock_after(symbol, "_Z");
	struct therock_span name = { symbol, at ? 0 : strcspn(symbol, ".") };

	if (!at)
		return name;

	const bool nested = *at == 'N';
	for (at += strspn(at, "NKL"); *at >= '1' && *at <= '9' && (nested || !name.size);) {
		char *start;
		const size_t length = strtoul(at, &start, 10);

		name = (struct therock_span){ start, strnlen(start, length) };
		at = start + name.size;
		at += *at == 'L';
	}
	return name;
}

static bool may_be_in_header(const struct therock_order_clues *clues, const char *symbol)
{
	const struct therock_span name = name_in(symbol);

	/* The device libraries are linked in later, and the rest come from the compiler. */
	if (therock_after(symbol, "__ockl_") || therock_after(symbol, "__ocml_") ||
	    therock_after(symbol, "__oclc_") || therock_after(symbol, "__hip_cuid_"))
		return false;
	/* A name expression comes after the whole source. */
	EACH_RECORD(lowered, clues->reply, THEROCK_TAG_LOWERED)
		if (strcmp(lowered.data, symbol) == 0 && name.data[name.size] == 'I')
			return false;
	if (!name.size)
		return true;
	/*
	 * What the built-in header defines, other than inline or as a template, has a reserved
	 * name.
	 */
	return (*name.data == '_' && name.data[name.size] != 'I') ||
	       (clues->words.data && therock_words_may_spell(clues->words, name));
}

/* Lambdas and unnamed types outside of a function are numbered anew after a precompiled header. */
static bool has_numbered_type(const char *symbol)
{
	const char *const rest = therock_after(symbol, "_Z");

	return rest && !strchr(rest, 'Z') &&
	       (strstr(rest, "Ul") || strstr(rest, "Ut") || strstr(rest, "$_"));
}

struct count {
	size_t symbols;
	size_t descriptors;
};

static void count_symbols(const struct therock_order_clues *clues, Elf *elf, Elf_Scn *section,
			  size_t strings, struct sha256_ctx *state, struct count *count)
{
	Elf_Data *const data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *const name = elf_strptr(elf, strings, symbol.st_name);
		const int type = GELF_ST_TYPE(symbol.st_info);

		if (!name || (type != STT_FUNC && type != STT_OBJECT))
			continue;
		if (therock_ends_with(name, ".kd")) {
			count->descriptors++;
		} else if (clues->words.data && has_numbered_type(name)) {
			count->symbols += 2;
			therock_hash_text(state, name);
		} else if (may_be_in_header(clues, name)) {
			count->symbols++;
			therock_hash_text(state, name);
		}
	}
}

bool therock_order_may_show(const struct therock_order_clues *clues, struct sha256_ctx *state)
{
	const struct therock_span code = therock_record_span(clues->reply, THEROCK_TAG_CODE);
	struct count count = { 0 };
	uint64_t constants = 0;
	size_t names;

	if (!code.size || elf_version(EV_CURRENT) == EV_NONE)
		return false;

	/* libelf does not write to the bytes. Bitcode has no order yet. */
	AUTO(elf_endp) Elf *elf = elf_memory((char *)code.data, code.size);
	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *const name = gelf_getshdr(section, &header)
						 ? elf_strptr(elf, names, header.sh_name)
						 : NULL;

		if (name && header.sh_type == SHT_SYMTAB)
			count_symbols(clues, elf, section, header.sh_link, state, &count);
		if (name && strcmp(name, ".rodata") == 0)
			constants = header.sh_size;
	}

	const bool has_constants =
		clues->words.data &&
		constants > count.descriptors * KERNEL_DESCRIPTOR_SIZE + ABI_VERSION_SIZE;
	therock_hash_number(state, has_constants);
	return count.symbols > 1 || has_constants;
}
