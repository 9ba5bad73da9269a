/* SPDX-License-Identifier: MIT */
/*
 * Where in the string table the new list goes. bfd and gold store a name that is the tail of
 * another only once, so that a symbol "lib" may live inside the list "/opt/rocm/lib".
 */
#include "patch/rewrite.h"

#define MARK_SIZE sizeof THEROCK_REWRITE_MARK

/* A string of the table, without its NUL. */
struct span {
	uint64_t at;
	uint64_t size;
};

static bool in_span(struct span span, uint64_t index)
{
	return index - span.at < span.size;
}

/* Sets *at to the table's last string if the mark precedes that, and else to 0. */
static therock_status find_mark(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				uint64_t *at)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const size_t most = THEROCK_REWRITE_MAX_LIST + MARK_SIZE + 1;
	const size_t size = links->strings_size < most ? (size_t)links->strings_size : most;
	AUTO_FREE char *tail = malloc(size);

	*at = 0;
	if (!tail)
		return FAIL_MEMORY(ctx);
	TRY(therock_elf_read(ctx, &rewrite->elf, links->strings + links->strings_size - size, tail,
			     size));
	if (tail[size - 1])
		return FAIL_UNSAFE(ctx, rewrite, "its string table does not end in a NUL");

	const char *const before = memrchr(tail, 0, size - 1);
	const size_t start = before ? (size_t)(before + 1 - tail) : 0;
	if (start >= MARK_SIZE &&
	    memcmp(tail + start - MARK_SIZE, THEROCK_REWRITE_MARK, MARK_SIZE) == 0)
		*at = links->strings_size - size + start;
	return THEROCK_OK;
}

static bool tags_use(const struct therock_elf_links *links, struct span span)
{
	for (size_t i = 0; i < links->count; i++) {
		const int64_t tag = links->entries[i].d_tag;

		/* DT_AUXILIARY and DT_FILTER are in the processors' range. */
		if ((tag == DT_NEEDED || tag == DT_SONAME || tag == DT_CONFIG || tag == DT_AUDIT ||
		     tag == DT_DEPAUDIT || tag >= DT_LOPROC) &&
		    in_span(span, links->entries[i].d_un.d_val))
			return true;
	}
	return false;
}

/*
 * A symbol starts with its name. In any other section, such as the version tables, every word is
 * taken for a name: a false alarm only makes the file grow.
 */
static therock_status section_uses(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				   const GElf_Shdr *section, struct span span, bool *uses)
{
	const bool big = rewrite->elf.header.e_ident[EI_DATA] == ELFDATA2MSB;
	const size_t step = section->sh_type == SHT_DYNSYM
				    ? therock_rewrite_sizeof(rewrite, ELF_T_SYM)
				    : sizeof(Elf32_Word);
	uint8_t chunk[sizeof(Elf32_Sym) * sizeof(Elf64_Sym) * 32];

	for (uint64_t done = 0; done < section->sh_size && !*uses; done += sizeof chunk) {
		const uint64_t left = section->sh_size - done;
		const size_t size = left < sizeof chunk ? (size_t)left : sizeof chunk;

		TRY(therock_elf_read(ctx, &rewrite->elf, section->sh_offset + done, chunk, size));
		for (size_t at = 0; at + step <= size; at += step)
			*uses |= in_span(span,
					 therock_number_at(chunk + at, sizeof(Elf32_Word), big));
	}
	return THEROCK_OK;
}

/* Whether section headers show where each table with names is, and so how long. */
static bool tables_are_known(const struct therock_rewrite *rewrite, const GElf_Shdr **found)
{
	static const int64_t tags[] = { DT_SYMTAB, DT_VERNEED, DT_VERDEF };
	static const uint32_t types[] = { SHT_DYNSYM, SHT_GNU_verneed, SHT_GNU_verdef };

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		const GElf_Dyn *const entry = therock_elf_tag(&rewrite->links, tags[i]);

		for (size_t j = 0; entry && j < rewrite->section_count; j++)
			if (rewrite->sections[j].sh_type == types[i] &&
			    rewrite->sections[j].sh_addr == entry->d_un.d_ptr)
				found[i] = &rewrite->sections[j];
		if (entry && !found[i])
			return false;
	}
	return true;
}

/* Says yes wherever it cannot prove that only the list uses these bytes. */
static therock_status is_shared(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				struct span span, bool *shared)
{
	const GElf_Shdr *tables[3] = { 0 };
	char before = 1;

	if (span.at)
		TRY(therock_elf_read(ctx, &rewrite->elf, rewrite->links.strings + span.at - 1,
				     &before, 1));
	*shared = before || tags_use(&rewrite->links, span) || !tables_are_known(rewrite, tables);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (tables[i])
			TRY(section_uses(ctx, rewrite, tables[i], span, shared));
	return THEROCK_OK;
}

therock_status therock_rewrite_place_list(therock_ctx *ctx, struct therock_rewrite *rewrite,
					  uint64_t *strings_size)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const char *const text = links->runpath ? links->runpath : links->rpath;
	const GElf_Dyn *const entry =
		therock_elf_tag(links, links->runpath ? DT_RUNPATH : DT_RPATH);
	const struct span old = { entry ? entry->d_un.d_val : 0, text ? strlen(text) : 0 };
	const size_t size = strlen(rewrite->list);
	bool shared = true;
	uint64_t marked;

	*strings_size = links->strings_size;
	rewrite->list_at = old.at;
	if (text && strcmp(text, rewrite->list) == 0)
		return THEROCK_OK;
	TRY(find_mark(ctx, rewrite, &marked));
	if (marked && !tags_use(links, (struct span){ marked, links->strings_size - marked })) {
		rewrite->list_at = rewrite->erased_at = marked;
		rewrite->erased_size = links->strings_size - marked;
		*strings_size = marked + size + 1;
		return THEROCK_OK;
	}
	if (text)
		TRY(is_shared(ctx, rewrite, old, &shared));
	rewrite->erased_at = old.at;
	rewrite->erased_size = shared ? 0 : old.size;
	if (size <= rewrite->erased_size)
		return THEROCK_OK;
	rewrite->mark = true;
	rewrite->list_at = links->strings_size + MARK_SIZE;
	*strings_size = rewrite->list_at + size + 1;
	return THEROCK_OK;
}
