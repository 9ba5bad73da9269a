/* SPDX-License-Identifier: MIT */
/* What goes into the appended segment, and where that lies in the file and in memory. */
#include "patch/rewrite.h"

#include <inttypes.h>

enum {
	ALIGNMENT = 64, /* a table keeps its address modulo this */
	PAGE = 4096,
};

#define MAX_SEGMENT_ALIGNMENT ((uint64_t)1 << 30)
#define MAX_PADDING ((uint64_t)256 * MIB)

static uint64_t round_up(uint64_t value, uint64_t step)
{
	return (value + step - 1) & ~(step - 1);
}

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
	return a_size && b_size && (a - b < b_size || b - a < a_size);
}

static uint64_t headers_size(const struct therock_rewrite *rewrite, size_t extra)
{
	return (rewrite->elf.segment_count + extra) * rewrite->elf.header.e_phentsize;
}

static const GElf_Phdr *load_at(const struct therock_elf *elf, uint64_t offset, uint64_t size)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *const load = &elf->segments[i];

		if (load->p_type == PT_LOAD && offset - load->p_offset < load->p_filesz &&
		    size <= load->p_filesz - (offset - load->p_offset))
			return load;
	}
	return NULL;
}

static therock_status add_move(therock_ctx *ctx, struct therock_rewrite *rewrite,
			       struct therock_move move)
{
	uint64_t *const end = &rewrite->appended.p_filesz;

	if (rewrite->move_count == THEROCK_REWRITE_MAX_MOVES)
		return FAIL_UNSAFE(ctx, rewrite, "too many sections follow its program headers");
	/* Keeping the remainder keeps each alignment, and keeps neighbouring notes neighbours. */
	if (rewrite->move_count)
		move.into = *end + (move.address - *end) % ALIGNMENT;
	move.new_size = move.new_size ? move.new_size : move.size;
	*end = rewrite->move_count ? move.into + move.new_size : round_up(move.new_size, ALIGNMENT);
	rewrite->moves[rewrite->move_count++] = move;
	return THEROCK_OK;
}

static uint64_t value_of(const struct therock_rewrite *rewrite, int64_t tag)
{
	const GElf_Dyn *const entry = therock_elf_tag(&rewrite->links, tag);

	return entry ? entry->d_un.d_val : 0;
}

/* Whether only headers that we update lead to a section. Code may point at any other. */
static bool can_move(const struct therock_rewrite *rewrite, const GElf_Shdr *section)
{
	const GElf_Phdr *const interpreter = therock_elf_segment(&rewrite->elf, PT_INTERP);

	if (!(section->sh_flags & SHF_ALLOC) || section->sh_addralign > ALIGNMENT)
		return false;
	if (section->sh_type == SHT_NOTE)
		return !(section->sh_flags & SHF_WRITE);
	if (section->sh_addr == rewrite->links.segment->p_vaddr ||
	    (interpreter && section->sh_addr == interpreter->p_vaddr))
		return true;
	/* On some machines one range covers two sections of relocations. */
	if (section->sh_type == SHT_RELA || section->sh_type == SHT_REL)
		return section->sh_addr ==
			       value_of(rewrite, section->sh_type == SHT_REL ? DT_REL : DT_RELA) &&
		       section->sh_size ==
			       value_of(rewrite,
					section->sh_type == SHT_REL ? DT_RELSZ : DT_RELASZ);
	for (size_t i = 0; i < rewrite->links.count; i++)
		if (therock_rewrite_is_table(rewrite->links.entries[i].d_tag) &&
		    rewrite->links.entries[i].d_un.d_ptr == section->sh_addr)
			return true;
	return false;
}

static bool section_within(const GElf_Shdr *section, uint64_t offset, uint64_t size)
{
	return section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL &&
	       overlap(section->sh_offset, section->sh_size, offset, size);
}

/* The first section in the file among size bytes at offset, or NULL. */
static const GElf_Shdr *first_section(const struct therock_rewrite *rewrite, uint64_t offset,
				      uint64_t size)
{
	const GElf_Shdr *first = NULL;

	for (size_t i = 0; i < rewrite->section_count; i++)
		if (section_within(&rewrite->sections[i], offset, size) &&
		    (!first || rewrite->sections[i].sh_offset < first->sh_offset))
			first = &rewrite->sections[i];
	return first;
}

/* Where the last segment of notes that reaches into [start, end) ends: its notes move as one. */
static uint64_t end_of_notes(const struct therock_elf *elf, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *const notes = &elf->segments[i];

		if (notes->p_type == PT_NOTE &&
		    overlap(notes->p_offset, notes->p_filesz, start, end - start))
			end = larger(end, notes->p_offset + notes->p_filesz);
	}
	return end;
}

/* Moves the sections that are in the way of one more program header. */
static therock_status displace(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const struct therock_elf *const elf = &rewrite->elf;
	const uint64_t start = elf->header.e_phoff + headers_size(rewrite, 0);
	const uint64_t end = end_of_notes(elf, start, start + elf->header.e_phentsize);
	const GElf_Phdr *const load = load_at(elf, elf->header.e_phoff, headers_size(rewrite, 1));
	const GElf_Shdr *section;

	if (!load || overlap(elf->header.e_shoff, rewrite->section_count * elf->header.e_shentsize,
			     start, end - start))
		return FAIL_UNSAFE(ctx, rewrite, "there is no room for another program header");
	for (uint64_t at = start; at < end && (section = first_section(rewrite, at, end - at));
	     at = section->sh_offset + section->sh_size) {
		if (section->sh_offset < at || !can_move(rewrite, section) ||
		    section->sh_addr - section->sh_offset != load->p_vaddr - load->p_offset)
			return FAIL_UNSAFE(ctx, rewrite,
					   "code or data directly follows its program headers");
		if (!therock_rewrite_move_at(rewrite, section->sh_addr))
			TRY(add_move(ctx, rewrite,
				     (struct therock_move){ .offset = section->sh_offset,
							    .address = section->sh_addr,
							    .size = section->sh_size }));
	}
	return THEROCK_OK;
}

/*
 * Program headers stay at the front where they can, since strip breaks a file that has them
 * elsewhere. They move if they are elsewhere already, or if no sections say what follows them.
 */
static therock_status make_room_for_header(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const struct therock_elf *const elf = &rewrite->elf;
	const uint64_t offset = elf->header.e_phoff;
	const GElf_Phdr *const load = load_at(elf, offset, headers_size(rewrite, 0));

	if (elf->segment_count + 1 > THEROCK_ELF_MAX_SEGMENTS)
		return FAIL_UNSAFE(ctx, rewrite, "there is no room for another program header");
	if (rewrite->section_count && load && !load->p_offset)
		return displace(ctx, rewrite);
	/* With no size it holds no old address: its bytes are written afresh. */
	return add_move(
		ctx, rewrite,
		(struct therock_move){ .offset = offset, .new_size = headers_size(rewrite, 1) });
}

/* The segment of an earlier edit, if it is still the last in memory and holds only tables. */
static const GElf_Phdr *find_own_segment(const struct therock_rewrite *rewrite)
{
	const GElf_Phdr *const last = therock_elf_segment(&rewrite->elf, PT_LOAD);
	const uint64_t strings_size = rewrite->links.strings_size;

	if (rewrite->mark || last->p_offset != rewrite->links.strings ||
	    last->p_vaddr != value_of(rewrite, DT_STRTAB) || last->p_filesz != last->p_memsz ||
	    last->p_vaddr % ALIGNMENT || (last->p_flags & PF_X))
		return NULL;
	for (size_t i = 0; i < rewrite->section_count; i++) {
		const GElf_Shdr *const section = &rewrite->sections[i];
		const uint64_t into = section->sh_offset - last->p_offset;

		if (section_within(section, last->p_offset, last->p_filesz) &&
		    (!can_move(rewrite, section) ||
		     (into && into < round_up(strings_size, ALIGNMENT))))
			return NULL;
	}
	return last;
}

static therock_status move_rest_of_own(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const GElf_Phdr *const own = rewrite->reused;
	const uint64_t start = round_up(rewrite->links.strings_size, ALIGNMENT);

	if (own->p_offset + own->p_filesz == rewrite->elf.size)
		rewrite->kept_size = own->p_offset;
	if (start >= own->p_filesz)
		return THEROCK_OK;
	return add_move(ctx, rewrite,
			(struct therock_move){ .offset = own->p_offset + start,
					       .address = own->p_vaddr + start,
					       .size = own->p_filesz - start });
}

static therock_status move_dynamic(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const struct therock_elf_links *const links = &rewrite->links;
	const size_t each = therock_rewrite_sizeof(rewrite, ELF_T_DYN);
	struct therock_move move = { .address = links->segment->p_vaddr,
				     .size = (links->count + 1) * each,
				     .new_size = (links->count + 2) * each };
	uint64_t room;

	therock_elf_offset(&rewrite->elf, move.address, &move.offset, &room);
	return add_move(ctx, rewrite, move);
}

static bool is_emptied(const struct therock_rewrite *rewrite, const GElf_Phdr *load)
{
	for (size_t i = 0; i < rewrite->section_count; i++)
		if (section_within(&rewrite->sections[i], load->p_offset, load->p_filesz) &&
		    !therock_rewrite_move_at(rewrite, rewrite->sections[i].sh_addr))
			return false;
	return true;
}

/*
 * GNU strip wrecks a file in which a segment has no section, and lld and patchelf make segments
 * for one table. There a plain section stands in for the one that moves. The dynamic section always
 * gets one, so that code which refers to _DYNAMIC still finds entries after a strip.
 */
static void leave_stand_ins(struct therock_rewrite *rewrite)
{
	const GElf_Ehdr *const header = &rewrite->elf.header;
	const size_t most = ARRAY_SIZE(rewrite->vacated);

	if (!header->e_shnum || header->e_shnum + most >= SHN_LORESERVE || rewrite->reused)
		return;
	for (size_t i = 0; i < rewrite->section_count && rewrite->vacated_count < most; i++) {
		const GElf_Shdr *const section = &rewrite->sections[i];

		if ((section->sh_type != SHT_DYNAMIC && section->sh_type != SHT_STRTAB) ||
		    !(section->sh_flags & SHF_ALLOC) ||
		    !therock_rewrite_move_at(rewrite, section->sh_addr))
			continue;

		const GElf_Phdr *const load =
			load_at(&rewrite->elf, section->sh_offset, section->sh_size);
		if (load && load->p_offset &&
		    (section->sh_type == SHT_DYNAMIC || is_emptied(rewrite, load)))
			rewrite->vacated[rewrite->vacated_count++] = section;
	}
	if (rewrite->vacated_count &&
	    header->e_shoff + header->e_shnum * header->e_shentsize != rewrite->kept_size)
		rewrite->sections_at = round_up(rewrite->kept_size, sizeof(uint64_t));
}

static bool headers_move(const struct therock_rewrite *rewrite)
{
	const uint64_t offset = rewrite->elf.header.e_phoff;

	for (size_t i = 0; i < rewrite->move_count; i++)
		if (offset == rewrite->moves[i].offset ||
		    offset - rewrite->moves[i].offset < rewrite->moves[i].size)
			return true;
	return false;
}

/* Sets the new segment's alignment, and finds the first segment and the end of all in memory. */
static therock_status survey(therock_ctx *ctx, struct therock_rewrite *rewrite,
			     const GElf_Phdr **first, uint64_t *end)
{
	const struct therock_elf *const elf = &rewrite->elf;

	rewrite->appended.p_align = PAGE;
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *const load = &elf->segments[i];

		if (load->p_type != PT_LOAD)
			continue;
		if (load->p_vaddr < *end || load->p_filesz > load->p_memsz ||
		    (load->p_vaddr | load->p_memsz) >> 62 ||
		    (load->p_align & (load->p_align - 1)) || load->p_align > MAX_SEGMENT_ALIGNMENT)
			return FAIL_UNSAFE(
				ctx, rewrite,
				"its segments overlap, or have invalid sizes or alignments");
		*first = *first ? *first : load;
		*end = load == rewrite->reused ? *end : load->p_vaddr + load->p_memsz;
		rewrite->appended.p_align = larger(rewrite->appended.p_align, load->p_align);
	}
	/* lld makes no segment for empty sections, and strip would take them for a part of ours. */
	for (size_t i = 0; i < rewrite->section_count; i++) {
		const GElf_Shdr *const section = &rewrite->sections[i];

		if ((section->sh_flags & SHF_ALLOC) && !section->sh_size &&
		    section->sh_addr - *end < MAX_SEGMENT_ALIGNMENT)
			*end = section->sh_addr + 1;
	}
	return THEROCK_OK;
}

static therock_status place_segment(therock_ctx *ctx, struct therock_rewrite *rewrite)
{
	const struct therock_elf *const elf = &rewrite->elf;
	GElf_Phdr *const appended = &rewrite->appended;
	const uint64_t sections_end =
		rewrite->sections_at +
		(rewrite->section_count + rewrite->vacated_count) * elf->header.e_shentsize;
	const GElf_Phdr *first = NULL;
	uint64_t end = 0;

	TRY(survey(ctx, rewrite, &first, &end));
	end = round_up(end, appended->p_align);
	appended->p_offset = round_up(larger(rewrite->kept_size, sections_end), PAGE);
	appended->p_vaddr = end + appended->p_offset % appended->p_align;
	/* Before 5.18, Linux looks for a program's headers at the first segment plus e_phoff. */
	if (first && rewrite->links.interpreter && headers_move(rewrite)) {
		const uint64_t base = first->p_vaddr - first->p_offset;

		appended->p_offset = larger(appended->p_offset, end - base);
		appended->p_vaddr = base + appended->p_offset;
		if (appended->p_offset - rewrite->kept_size > MAX_PADDING || base % PAGE)
			return FAIL_UNSAFE(ctx, rewrite,
					   "its program headers must move past its large .bss");
	}
	appended->p_paddr = appended->p_vaddr;
	rewrite->new_size = appended->p_offset + appended->p_filesz;
	if (elf->header.e_ident[EI_CLASS] == ELFCLASS32 &&
	    larger(appended->p_vaddr + appended->p_memsz, rewrite->new_size) > UINT32_MAX)
		return FAIL_UNSAFE(ctx, rewrite,
				   "another segment would not fit in its 32-bit addresses");
	return THEROCK_OK;
}

/* A program that carries an archive or a signature at its end will look for it there. */
static void note_trailer(therock_ctx *ctx, const struct therock_rewrite *rewrite)
{
	const struct therock_elf *const elf = &rewrite->elf;
	uint64_t end = elf->header.e_shoff + rewrite->section_count * elf->header.e_shentsize;

	for (size_t i = 0; i < rewrite->section_count; i++)
		if (rewrite->sections[i].sh_type != SHT_NOBITS)
			end = larger(end,
				     rewrite->sections[i].sh_offset + rewrite->sections[i].sh_size);
	for (size_t i = 0; i < elf->segment_count; i++)
		end = larger(end, elf->segments[i].p_offset + elf->segments[i].p_filesz);
	if (rewrite->section_count && end < elf->size && elf->size - end >= ALIGNMENT)
		therock_log(ctx, THEROCK_LOG_NOTE,
			    "%s: the %" PRIu64
			    " bytes appended to it are kept, but are no longer at its end",
			    elf->name, elf->size - end);
}

therock_status therock_rewrite_lay_out(therock_ctx *ctx, struct therock_rewrite *rewrite,
				       uint64_t strings_size, bool grow_dynamic)
{
	const struct therock_elf_links *const links = &rewrite->links;
	GElf_Phdr *const appended = &rewrite->appended;

	rewrite->reused = find_own_segment(rewrite);
	TRY(add_move(ctx, rewrite,
		     (struct therock_move){ .offset = links->strings,
					    .address = value_of(rewrite, DT_STRTAB),
					    .size = links->strings_size,
					    .new_size = strings_size }));
	if (grow_dynamic)
		TRY(move_dynamic(ctx, rewrite));
	TRY(rewrite->reused ? move_rest_of_own(ctx, rewrite) : make_room_for_header(ctx, rewrite));

	const struct therock_move *const last = &rewrite->moves[rewrite->move_count - 1];
	appended->p_type = PT_LOAD;
	appended->p_filesz = appended->p_memsz = last->into + last->new_size;
	/* The loader writes to the dynamic section. */
	appended->p_flags =
		therock_rewrite_move_at(rewrite, links->segment->p_vaddr) ? PF_R | PF_W : PF_R;
	leave_stand_ins(rewrite);
	note_trailer(ctx, rewrite);
	return place_segment(ctx, rewrite);
}
