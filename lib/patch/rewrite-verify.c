/* SPDX-License-Identifier: MIT */
/*
 * Reads a rewritten file back as the loader would, and compares it with the old one. It follows the
 * new file's own headers and not the plan's moves, so that a mistake in those cannot hide itself.
 */
#include "patch/rewrite.h"

struct pair {
	therock_ctx *ctx;
	const struct therock_rewrite *old;
	const struct therock_rewrite *new;
};

#define EXPECT(pair, condition, part)                                                        \
	do {                                                                                 \
		if (!(condition))                                                            \
			return FAIL_UNSAFE((pair)->ctx, (pair)->old,                         \
					   "the result would not keep its " part " intact"); \
	} while (0)

/* Compares what the two files load at their addresses. */
static therock_status same_bytes(const struct pair *pair, uint64_t old_address,
				 uint64_t new_address, uint64_t size)
{
	char old[16 * KIB];
	char new[sizeof old];
	uint64_t old_at;
	uint64_t new_at;
	uint64_t room;

	if (!size || !therock_elf_offset(&pair->old->elf, old_address, &old_at, &room))
		return THEROCK_OK;
	size = size < room ? size : room;
	EXPECT(pair,
	       therock_elf_offset(&pair->new->elf, new_address, &new_at, &room) && size <= room,
	       "tables");
	for (uint64_t done = 0; done < size; done += sizeof old) {
		const size_t part = size - done < sizeof old ? (size_t)(size - done) : sizeof old;

		TRY(therock_elf_read(pair->ctx, &pair->old->elf, old_at + done, old, part));
		TRY(therock_elf_read(pair->ctx, &pair->new->elf, new_at + done, new, part));
		EXPECT(pair, memcmp(old, new, part) == 0, "tables");
	}
	return THEROCK_OK;
}

static bool loads_at(const struct therock_elf *elf, uint64_t address, uint64_t offset)
{
	uint64_t found;
	uint64_t room;

	return therock_elf_offset(elf, address, &found, &room) && found == offset;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static therock_status verify_names(const struct pair *pair)
{
	const struct therock_elf_links *const old = &pair->old->links;
	const struct therock_elf_links *const new = &pair->new->links;
	const char *const list = *pair->old->list ? pair->old->list : NULL;
	const bool runpath = pair->old->tag == DT_RUNPATH;

	EXPECT(pair,
	       same_text(new->runpath, runpath ? list : NULL) &&
		       same_text(new->rpath, runpath ? NULL : list),
	       "new list");
	EXPECT(pair,
	       same_text(old->soname, new->soname) &&
		       same_text(old->interpreter, new->interpreter) &&
		       old->needed.count == new->needed.count,
	       "names");
	for (size_t i = 0; i < old->needed.count; i++)
		EXPECT(pair, same_text(old->needed.items[i], new->needed.items[i]), "names");
	return THEROCK_OK;
}

static therock_status verify_strings(const struct pair *pair, uint64_t old, uint64_t new)
{
	const struct therock_rewrite *const plan = pair->old;
	const uint64_t after = plan->erased_at + plan->erased_size;

	TRY(same_bytes(pair, old, new, plan->erased_at));
	return same_bytes(pair, old + after, new + after, plan->links.strings_size - after);
}

static therock_status verify_tags(const struct pair *pair)
{
	const struct therock_elf_links *const old = &pair->old->links;
	const struct therock_elf_links *const new = &pair->new->links;
	size_t j = 0;

	for (size_t i = 0; i < old->count; i++) {
		const int64_t tag = old->entries[i].d_tag;
		const uint64_t was = old->entries[i].d_un.d_val;

		if (therock_rewrite_is_list(tag))
			continue;
		j += j < new->count &&therock_rewrite_is_list(new->entries[j].d_tag);
		EXPECT(pair, j < new->count &&new->entries[j].d_tag == tag, "dynamic section");

		const uint64_t is = new->entries[j++].d_un.d_val;
		if (tag == DT_STRTAB)
			TRY(verify_strings(pair, was, is));
		else if (therock_rewrite_is_table(tag))
			TRY(same_bytes(pair, was, is, was == is ? 0 : sizeof(Elf32_Word)));
		else
			EXPECT(pair, tag == DT_STRSZ || was == is, "dynamic section");
	}
	return THEROCK_OK;
}

static therock_status verify_segment(const struct pair *pair, const GElf_Phdr *old,
				     const GElf_Phdr *new)
{
	const struct therock_elf *const elf = &pair->new->elf;

	EXPECT(pair, old->p_type == new->p_type, "segments");
	if (old->p_vaddr != new->p_vaddr || old->p_offset != new->p_offset)
		EXPECT(pair, old->p_type != PT_LOAD && loads_at(elf, new->p_vaddr, new->p_offset),
		       "segments");
	if (old->p_type == PT_PHDR)
		EXPECT(pair,
		       new->p_offset == elf->header.e_phoff &&new->p_filesz ==
			       elf->segment_count * elf->header.e_phentsize,
		       "program headers");
	else if (old->p_type != PT_DYNAMIC)
		EXPECT(pair, old->p_filesz == new->p_filesz && old->p_memsz == new->p_memsz,
		       "segments");
	if (old->p_type == PT_NOTE || old->p_type == PT_GNU_PROPERTY || old->p_type == PT_INTERP)
		TRY(same_bytes(pair, old->p_vaddr, new->p_vaddr, old->p_filesz));
	return THEROCK_OK;
}

static therock_status verify_segments(const struct pair *pair)
{
	const struct therock_elf *const old = &pair->old->elf;
	const struct therock_elf *const new = &pair->new->elf;
	const GElf_Phdr *const added =
		pair->old->move_count ? therock_elf_segment(new, PT_LOAD) : NULL;
	size_t j = 0;

	EXPECT(pair, !added || (added->p_vaddr - added->p_offset) % added->p_align == 0,
	       "segments");
	for (size_t i = 0; i < old->segment_count; i++) {
		const GElf_Phdr *const segment = &old->segments[i];

		j += added && j == (size_t)(added - new->segments);
		if (segment == pair->old->reused)
			continue;
		EXPECT(pair, j < new->segment_count, "segments");
		EXPECT(pair,
		       !added || segment->p_type != PT_LOAD ||
			       segment->p_vaddr + segment->p_memsz <= added->p_vaddr,
		       "segments");
		TRY(verify_segment(pair, segment, &new->segments[j++]));
	}
	return THEROCK_OK;
}

static therock_status verify_sections(const struct pair *pair)
{
	const GElf_Ehdr *const header = &pair->new->elf.header;
	const uint64_t headers_end = header->e_phoff + header->e_phnum * header->e_phentsize;

	EXPECT(pair,
	       pair->old->section_count + pair->old->vacated_count == pair->new->section_count,
	       "sections");
	for (size_t i = 0; i < pair->old->section_count; i++) {
		const GElf_Shdr *const old = &pair->old->sections[i];
		const GElf_Shdr *const new = &pair->new->sections[i];

		EXPECT(pair,
		       new->sh_type == SHT_NOBITS || !new->sh_size ||
			       new->sh_offset >= headers_end ||
			       new->sh_offset + new->sh_size <= header->e_phoff,
		       "sections");
		if (old->sh_offset == new->sh_offset)
			continue;
		EXPECT(pair, loads_at(&pair->new->elf, new->sh_addr, new->sh_offset), "sections");
		if (old->sh_type != SHT_STRTAB && old->sh_type != SHT_DYNAMIC)
			TRY(same_bytes(pair, old->sh_addr, new->sh_addr, old->sh_size));
	}
	return THEROCK_OK;
}

therock_status therock_rewrite_verify(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				      int fd)
{
	AUTO_REWRITE struct therock_rewrite result = { 0 };
	const struct pair pair = { ctx, rewrite, &result };
	const therock_status status = therock_rewrite_open(ctx, rewrite->elf.name, fd, &result);

	EXPECT(&pair, status != THEROCK_E_FORMAT, "headers");
	TRY(status);
	TRY(verify_segments(&pair));
	TRY(verify_sections(&pair));
	TRY(verify_tags(&pair));
	return verify_names(&pair);
}
