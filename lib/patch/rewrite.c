/* SPDX-License-Identifier: MIT */
/* Reading a file that is to be rewritten, and deciding how much has to change. */
#include "patch/rewrite.h"
#include "core/text.h"
#include "gpu/binary.h"

#ifndef DT_RELR
#define DT_RELR 36
#endif

static therock_status read_sections(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const struct therock_elf *const elf = &rewrite->elf;
	size_t count = 0;

	errno = 0;
	if (!elf->header.e_shoff)
		return THEROCK_OK;
	if (elf_getshdrnum(elf->handle, &count) != 0)
		return FAIL_ELF(ctx, elf, "section headers");
	if (!count || elf->header.e_shentsize != therock_rewrite_sizeof(rewrite, ELF_T_SHDR))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is truncated or damaged: its section headers cannot be read\n"
			    "  copy or build it again",
			    elf->name);
	rewrite->sections = calloc(count, sizeof *rewrite->sections);
	if (!rewrite->sections)
		return FAIL_MEMORY(ctx);
	for (size_t i = 1; i < count; i++) {
		GElf_Shdr *const section = &rewrite->sections[i];

		if (!gelf_getshdr(elf_getscn(elf->handle, i), section))
			return FAIL_ELF(ctx, elf, "section headers");
		if (section->sh_type != SHT_NOBITS && section->sh_size &&
		    !therock_elf_holds(elf, section->sh_offset, section->sh_size))
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "%s is truncated or damaged: section %zu lies past its end\n"
				    "  copy or build it again",
				    elf->name, i);
	}
	rewrite->section_count = count;
	return THEROCK_OK;
}

therock_status therock_rewrite_open(therock_ctx *ctx, const char *name, int fd,
				    struct therock_rewrite *rewrite)
{
	TRY(therock_elf_open(ctx, name, fd, &rewrite->elf));
	TRY(read_sections(ctx, rewrite));
	return therock_elf_links_read(ctx, &rewrite->elf, &rewrite->links);
}

void therock_rewrite_clear(struct therock_rewrite *rewrite)
{
	therock_elf_links_clear(&rewrite->links);
	therock_elf_close(&rewrite->elf);
	free(rewrite->sections);
	free(rewrite->list);
	*rewrite = (struct therock_rewrite){ 0 };
}

size_t therock_rewrite_sizeof(const struct therock_rewrite *rewrite, Elf_Type type)
{
	return gelf_fsize(rewrite->elf.handle, type, 1, EV_CURRENT);
}

bool therock_rewrite_is_table(int64_t tag)
{
	static const int64_t tags[] = { DT_STRTAB, DT_SYMTAB,  DT_HASH,   DT_GNU_HASH,
					DT_VERSYM, DT_VERNEED, DT_VERDEF, DT_RELA,
					DT_REL,    DT_RELR,    DT_JMPREL };

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (tags[i] == tag)
			return true;
	return false;
}

const struct therock_move *therock_rewrite_move_at(const struct therock_rewrite *rewrite,
						   uint64_t address)
{
	for (size_t i = 0; i < rewrite->move_count; i++)
		if (address - rewrite->moves[i].address < rewrite->moves[i].size)
			return &rewrite->moves[i];
	return NULL;
}

/* glibc asserts that a file which relocates itself has no list, so one would stop it starting. */
static bool relocates_itself(const struct therock_elf_links *links)
{
	const char *const soname = links->soname ? links->soname : "";

	return !links->interpreter && !links->needed.count &&
	       ((links->flags_1 & DF_1_PIE) || therock_after(soname, "ld-linux") ||
		therock_after(soname, "ld.so.") || therock_after(soname, "ld64.so."));
}

const char *therock_rewrite_obstacle(const struct therock_rewrite *rewrite)
{
	const GElf_Ehdr *const header = &rewrite->elf.header;

	if (header->e_machine == EM_AMDGPU || header->e_machine == EM_CUDA)
		return "it is a GPU code object";
	if (header->e_type != ET_DYN && header->e_type != ET_EXEC)
		return "it is neither an executable nor a shared library";
	if (!rewrite->links.segment)
		return "it is linked statically, or holds only debugging symbols";
	if (relocates_itself(&rewrite->links))
		return "it is linked statically, or is the loader itself";
	return NULL;
}

therock_status therock_rewrite_entries(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				       therock_list *entries)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const char *const list = links->runpath ? links->runpath : links->rpath;

	return list && *list ? therock_list_split(ctx, entries, list, ':') : THEROCK_OK;
}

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
				"the entry '%s' has a colon, which separates the entries of a list",
				entry);
	if (entries->count > THEROCK_MAX_ENTRIES)
		return FAIL(
			ctx, THEROCK_E_LIMIT,
			"cannot patch %s: the list would have more than the limit of %d entries",
			rewrite->elf.name, THEROCK_MAX_ENTRIES);
	TRY(therock_list_join(ctx, entries, ":", &rewrite->list));
	if (strlen(rewrite->list) > THEROCK_REWRITE_MAX_LIST)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "cannot patch %s: the list is longer than the limit of %zu KiB",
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
		return FAIL_UNSAFE(ctx, rewrite, "it is a MIPS program, whose tags cannot move");
	TRY(therock_rewrite_place_list(ctx, rewrite, &strings_size));
	if (strings_size == links->strings_size && !grow_dynamic)
		return THEROCK_OK;
	return therock_rewrite_lay_out(ctx, rewrite, strings_size, grow_dynamic);
}
