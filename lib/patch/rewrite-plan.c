/* SPDX-License-Identifier: MIT */
/* Deciding how much of a file has to change. */
#include "core/text.h"
#include "gpu/binary.h"
#include "patch/rewrite.h"

static therock_status choose_list(therock_ctx *ctx, struct therock_rewrite *rewrite,
				  const therock_list *entries, therock_dtags dtags)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const char *const old = links->runpath ? links->runpath : links->rpath;
	const int64_t old_tag = old && !links->runpath ? DT_RPATH : DT_RUNPATH;

	EACH(entry, entries)
		if (strchr(entry, ':'))
			return FAIL(
				ctx, THEROCK_E_INVALID,
				"the entry '%s' has a colon, but a colon separates the entries of a RUNPATH",
				entry);
	if (entries->count > THEROCK_MAX_ENTRIES)
		return FAIL(
			ctx, THEROCK_E_LIMIT,
			"cannot patch %s: the search list would have more than the limit of %d entries",
			rewrite->elf.name, THEROCK_MAX_ENTRIES);
	TRY(therock_list_join(ctx, entries, ":", &rewrite->list));
	if (strlen(rewrite->list) > THEROCK_REWRITE_MAX_LIST)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "cannot patch %s: the search list is longer than the limit of %zu KiB",
			    rewrite->elf.name, THEROCK_REWRITE_MAX_LIST / KIB);
	rewrite->tag = dtags == THEROCK_DTAGS_RPATH ? DT_RPATH : dtags ? DT_RUNPATH : old_tag;
	if (*rewrite->list)
		rewrite->changed =
			!old || strcmp(old, rewrite->list) != 0 || rewrite->tag != old_tag;
	else
		rewrite->changed = old != NULL;
	return THEROCK_OK;
}

/* Strip goes by the sections and the loader by the segments, so the two must agree. */
static bool has_section(const struct therock_rewrite *rewrite, uint32_t type, uint64_t address,
			uint64_t least_size)
{
	uint64_t offset;
	uint64_t room;

	if (!therock_elf_offset(&rewrite->elf, address, &offset, &room) || room < least_size)
		return false;
	for (size_t i = 0; i < rewrite->section_count; i++) {
		const GElf_Shdr *const section = &rewrite->sections[i];

		if (section->sh_type == type && section->sh_addr == address &&
		    (section->sh_flags & SHF_ALLOC))
			return section->sh_offset == offset && section->sh_size >= least_size;
	}
	return !rewrite->section_count;
}

static therock_status check_tables(therock_ctx *ctx, const struct therock_rewrite *rewrite)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const GElf_Dyn *const strings = therock_elf_tag(links, DT_STRTAB);
	const GElf_Dyn *const size = therock_elf_tag(links, DT_STRSZ);
	const uint64_t used = (links->count + 1) * therock_rewrite_sizeof(rewrite, ELF_T_DYN);

	if (!strings || !size || !links->strings_size || size->d_un.d_val != links->strings_size ||
	    !has_section(rewrite, SHT_STRTAB, strings->d_un.d_ptr, links->strings_size))
		return FAIL_UNSAFE(ctx, rewrite, "its headers disagree about its string table");
	if (links->segment->p_filesz < used ||
	    !has_section(rewrite, SHT_DYNAMIC, links->segment->p_vaddr, used))
		return FAIL_UNSAFE(ctx, rewrite, "its headers disagree about its dynamic section");
	return THEROCK_OK;
}

static size_t count_lists(const struct therock_elf_links *links)
{
	size_t count = 0;

	for (size_t i = 0; i < links->count; i++)
		count += therock_rewrite_is_list(links->entries[i].d_tag);
	return count;
}

therock_status therock_rewrite_plan(therock_ctx *ctx, struct therock_rewrite *rewrite,
				    const therock_list *entries, therock_dtags dtags)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const char *const obstacle = therock_rewrite_obstacle(rewrite);
	uint64_t strings_size;

	if (obstacle)
		return FAIL(ctx, THEROCK_E_UNSUPPORTED, "%s can have no RUNPATH: %s",
			    rewrite->elf.name, obstacle);
	TRY(choose_list(ctx, rewrite, entries, dtags));
	rewrite->kept_size = rewrite->new_size = rewrite->elf.size;
	rewrite->sections_at = rewrite->elf.header.e_shoff;
	if (!rewrite->changed)
		return THEROCK_OK;
	TRY(check_tables(ctx, rewrite));

	const size_t lists = count_lists(links);
	const bool grow_dynamic =
		!lists && links->segment->p_filesz <
				  (links->count + 2) * therock_rewrite_sizeof(rewrite, ELF_T_DYN);
	if (rewrite->elf.header.e_machine == EM_MIPS && therock_elf_tag(links, DT_MIPS_RLD_MAP_REL))
		return FAIL_UNSAFE(ctx, rewrite,
				   "it is a MIPS program, whose dynamic section cannot be moved");
	TRY(therock_rewrite_place_list(ctx, rewrite, &strings_size));
	if (strings_size == links->strings_size && !grow_dynamic)
		return THEROCK_OK;
	return therock_rewrite_lay_out(ctx, rewrite, strings_size, grow_dynamic);
}
