/* SPDX-License-Identifier: MIT */
/* Reading a file that is to be rewritten. */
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
