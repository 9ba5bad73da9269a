/* SPDX-License-Identifier: MIT */
/* The dynamic segment, found by address as the loader finds it. */
#include "core/buffer.h"
#include "elf/file.h"

static therock_status damaged(therock_ctx *ctx, const struct therock_elf *elf, const char *cause)
{
	return FAIL(ctx, THEROCK_E_FORMAT, "%s is damaged: %s\n  copy or build it again", elf->name,
		    cause);
}

/* Reads up to a NUL, which must be among the room bytes at offset. */
static therock_status read_string(therock_ctx *ctx, const struct therock_elf *elf, uint64_t offset,
				  uint64_t room, char **text)
{
	AUTO_BUFFER struct therock_buffer bytes = { 0 };

	while (bytes.size < room && bytes.size <= THEROCK_ELF_MAX_TEXT) {
		const size_t wanted = 3 * bytes.size + 100;
		const size_t size =
			wanted < room - bytes.size ? wanted : (size_t)(room - bytes.size);
		char *const piece = therock_buffer_reserve(&bytes, size);

		if (!piece)
			return FAIL_MEMORY(ctx);
		TRY(therock_elf_read(ctx, elf, offset + bytes.size, piece, size));
		if (memchr(piece, 0, size))
			return therock_strdup(ctx, text, bytes.data);
		therock_buffer_advance(&bytes, size);
	}
	if (bytes.size > THEROCK_ELF_MAX_TEXT)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s has a name longer than the limit of 1 MiB",
			    elf->name);
	return damaged(ctx, elf, "a name runs past the end of its table");
}

therock_status therock_elf_string(therock_ctx *ctx, const struct therock_elf *elf,
				  const struct therock_elf_links *links, uint64_t index,
				  char **text)
{
	if (index >= links->strings_size)
		return damaged(ctx, elf, "a name lies outside its dynamic string table");
	return read_string(ctx, elf, links->strings + index, links->strings_size - index, text);
}

const GElf_Dyn *therock_elf_tag(const struct therock_elf_links *links, int64_t tag)
{
	for (size_t i = links->count; i-- > 0;)
		if (links->entries[i].d_tag == tag)
			return &links->entries[i];
	return NULL;
}

static therock_status read_entries(therock_ctx *ctx, const struct therock_elf *elf,
				   struct therock_elf_links *links)
{
	const size_t each = gelf_fsize(elf->handle, ELF_T_DYN, 1, EV_CURRENT);
	uint64_t offset;
	uint64_t room;

	if (!therock_elf_offset(elf, links->segment->p_vaddr, &offset, &room))
		return damaged(ctx, elf, "its dynamic segment is not in a loaded segment");

	const uint64_t slots =
		(room < links->segment->p_filesz ? room : links->segment->p_filesz) / each;
	if (slots > THEROCK_ELF_MAX_DYNAMIC)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s has more than the limit of %d dynamic entries", elf->name,
			    THEROCK_ELF_MAX_DYNAMIC);
	errno = 0;

	Elf_Data *const data =
		elf_getdata_rawchunk(elf->handle, (int64_t)offset, (size_t)slots * each, ELF_T_DYN);
	if (!data)
		return FAIL_ELF(ctx, elf, "dynamic segment");
	links->entries = calloc((size_t)slots + 1, sizeof *links->entries);
	if (!links->entries)
		return FAIL_MEMORY(ctx);
	while (links->count < slots &&
	       gelf_getdyn(data, (int)links->count, &links->entries[links->count]) &&
	       links->entries[links->count].d_tag != DT_NULL)
		links->count++;
	return THEROCK_OK;
}

uint64_t therock_elf_value(const struct therock_elf_links *links, int64_t tag)
{
	const GElf_Dyn *const entry = therock_elf_tag(links, tag);

	return entry ? entry->d_un.d_val : 0;
}

static char **place_of(struct therock_elf_links *links, int64_t tag, char **needed)
{
	switch (tag) {
	case DT_NEEDED:
		return needed;
	case DT_SONAME:
		return &links->soname;
	case DT_RPATH:
		return &links->rpath;
	case DT_RUNPATH:
		return &links->runpath;
	default:
		return NULL;
	}
}

static therock_status read_names(therock_ctx *ctx, const struct therock_elf *elf,
				 struct therock_elf_links *links)
{
	size_t total = 0;

	for (size_t i = 0; i < links->count; i++) {
		AUTO_FREE char *needed = NULL;
		char **const place = place_of(links, links->entries[i].d_tag, &needed);

		if (!place)
			continue;
		TRY(therock_elf_string(ctx, elf, links, links->entries[i].d_un.d_val, place));
		total += strlen(*place);
		if (needed)
			TRY(therock_list_adopt(ctx, &links->needed, TAKE(needed)));
		if (total > THEROCK_ELF_MAX_TEXT || links->needed.count > THEROCK_ELF_MAX_NEEDED)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "%s is past the limit of %d needed libraries, or of 1 MiB for "
				    "their names and its search lists",
				    elf->name, THEROCK_ELF_MAX_NEEDED);
	}
	return THEROCK_OK;
}

therock_status therock_elf_links_read(therock_ctx *ctx, const struct therock_elf *elf,
				      struct therock_elf_links *links)
{
	const GElf_Phdr *const dynamic = therock_elf_segment(elf, PT_DYNAMIC);
	const GElf_Phdr *const interpreter = therock_elf_segment(elf, PT_INTERP);
	GElf_Shdr section;

	/* A file of debugging symbols keeps the program headers of a file that it lacks. */
	TRY(therock_elf_section(ctx, elf, dynamic ? ".dynamic" : ".text", &section));
	if (section.sh_type == SHT_NOBITS)
		return THEROCK_OK;
	TRY(therock_elf_check_whole(ctx, elf));
	if (!dynamic || dynamic->p_filesz == 0)
		return THEROCK_OK;
	links->segment = dynamic;
	if (interpreter && interpreter->p_filesz)
		TRY(read_string(ctx, elf, interpreter->p_offset, interpreter->p_filesz,
				&links->interpreter));
	TRY(read_entries(ctx, elf, links));
	links->flags = therock_elf_value(links, DT_FLAGS);
	links->flags_1 = therock_elf_value(links, DT_FLAGS_1);
	if (therock_elf_tag(links, DT_STRTAB) &&
	    therock_elf_offset(elf, therock_elf_value(links, DT_STRTAB), &links->strings,
			       &links->strings_size) &&
	    therock_elf_tag(links, DT_STRSZ) &&
	    therock_elf_value(links, DT_STRSZ) < links->strings_size)
		links->strings_size = therock_elf_value(links, DT_STRSZ);
	return read_names(ctx, elf, links);
}

void therock_elf_links_clear(struct therock_elf_links *links)
{
	free(links->entries);
	free(links->interpreter);
	free(links->soname);
	free(links->rpath);
	free(links->runpath);
	therock_list_clear(&links->needed);
	*links = (struct therock_elf_links){ 0 };
}
