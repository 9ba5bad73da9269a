/* SPDX-License-Identifier: MIT */
/* Carrying out a plan: copy the file and what moves, and then correct every header. */
#include "core/copy.h"
#include "patch/rewrite.h"

struct writer {
	therock_ctx *ctx;
	const struct therock_rewrite *plan;
	int fd;
	const char *name;
	bool wide;
	bool big;
};

/* Where a field of an ELF structure lies, in the file's class. */
#define PLACE(writer, type, field) \
	((writer)->wide ? offsetof(Elf64_##type, field) : offsetof(Elf32_##type, field))
#define WIDTH(writer, type, field) \
	((writer)->wide ? sizeof((Elf64_##type *)0)->field : sizeof((Elf32_##type *)0)->field)
#define PUT(writer, bytes, type, field, value) \
	put(writer, (bytes) + PLACE(writer, type, field), WIDTH(writer, type, field), value)
#define GET(writer, bytes, type, field)                                                     \
	therock_number_at((bytes) + PLACE(writer, type, field), WIDTH(writer, type, field), \
			  (writer)->big)

static void put(const struct writer *writer, uint8_t *bytes, size_t width, uint64_t value)
{
	for (size_t i = 0; i < width; i++, value >>= 8)
		bytes[writer->big ? width - 1 - i : i] = (uint8_t)value;
}

static therock_status store(const struct writer *writer, uint64_t offset, const void *data,
			    size_t size)
{
	return therock_write_at(writer->ctx, writer->fd, writer->name, offset, data, size);
}

/* What a header says of something in the file. */
struct place {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
};

static struct place moved(const struct therock_rewrite *plan, struct place place)
{
	const struct therock_move *const move = therock_rewrite_move_at(plan, place.address);

	if (!move)
		return place;

	const uint64_t into = move->into + (place.address - move->address);
	return (struct place){
		plan->appended.p_offset + into,
		plan->appended.p_vaddr + into,
		move->new_size == move->size ? place.size : move->new_size,
	};
}

static uint64_t moved_address(const struct therock_rewrite *plan, uint64_t address)
{
	return moved(plan, (struct place){ .address = address }).address;
}

/* How far into the appended segment the program headers are, if they are there. */
static bool headers_into(const struct therock_rewrite *plan, uint64_t *into)
{
	for (size_t i = 0; i < plan->move_count; i++) {
		const struct therock_move *const move = &plan->moves[i];
		const uint64_t past = plan->elf.header.e_phoff - move->offset;

		*into = move->into + past;
		if (!past || past < move->size)
			return true;
	}
	return false;
}

static therock_status copy(const struct writer *writer)
{
	const struct therock_rewrite *const plan = writer->plan;

	TRY(therock_append_at(writer->ctx, writer->fd, writer->name, 0,
			      (struct therock_extent){ plan->elf.fd, 0, plan->kept_size }));
	if (plan->sections_at != plan->elf.header.e_shoff)
		TRY(therock_append_at(
			writer->ctx, writer->fd, writer->name, plan->sections_at,
			(struct therock_extent){ plan->elf.fd, plan->elf.header.e_shoff,
						 plan->section_count *
							 plan->elf.header.e_shentsize }));
	for (size_t i = 0; i < plan->move_count; i++) {
		const struct therock_move *const move = &plan->moves[i];
		const uint64_t size = move->size < move->new_size ? move->size : move->new_size;

		TRY(therock_append_at(writer->ctx, writer->fd, writer->name,
				      plan->appended.p_offset + move->into,
				      (struct therock_extent){ plan->elf.fd, move->offset, size }));
	}
	if (ftruncate(writer->fd, (off_t)plan->new_size) != 0)
		return FAIL_ERRNO(writer->ctx, "cannot write %s", writer->name);
	return THEROCK_OK;
}

/* The old list is erased, since it may tell where the file was built. */
static therock_status write_strings(const struct writer *writer)
{
	const struct therock_rewrite *const plan = writer->plan;
	const uint64_t old_table = plan->links.strings;
	const uint64_t table = plan->move_count ? plan->appended.p_offset : old_table;
	AUTO_FREE char *zeros = calloc(1, (size_t)plan->erased_size + 1);

	if (!zeros)
		return FAIL_MEMORY(writer->ctx);
	if (old_table < plan->kept_size)
		TRY(store(writer, old_table + plan->erased_at, zeros, (size_t)plan->erased_size));
	if (plan->mark) {
		TRY(store(writer, table + plan->erased_at, zeros, (size_t)plan->erased_size));
		TRY(store(writer, table + plan->links.strings_size, THEROCK_REWRITE_MARK,
			  sizeof THEROCK_REWRITE_MARK));
	}
	if (!*plan->list && !plan->erased_size)
		return THEROCK_OK;
	return store(writer, table + plan->list_at, plan->list, strlen(plan->list) + 1);
}

static uint8_t *put_tag(const struct writer *writer, uint8_t *at, int64_t tag, uint64_t value)
{
	PUT(writer, at, Dyn, d_tag, (uint64_t)tag);
	PUT(writer, at, Dyn, d_un, value);
	return at + therock_rewrite_sizeof(writer->plan, ELF_T_DYN);
}

static therock_status write_dynamic(const struct writer *writer)
{
	const struct therock_rewrite *const plan = writer->plan;
	const size_t each = therock_rewrite_sizeof(plan, ELF_T_DYN);
	AUTO_FREE uint8_t *bytes = calloc(plan->links.count + 2, each);
	struct place place = { .address = plan->links.segment->p_vaddr };
	bool list_due = *plan->list;
	uint8_t *at = bytes;

	if (!bytes)
		return FAIL_MEMORY(writer->ctx);
	for (size_t i = 0; i < plan->links.count; i++) {
		const int64_t tag = plan->links.entries[i].d_tag;
		const uint64_t value = plan->links.entries[i].d_un.d_val;

		if (therock_rewrite_is_list(tag)) {
			at = list_due ? put_tag(writer, at, plan->tag, plan->list_at) : at;
			list_due = false;
		} else if (tag == DT_STRSZ && plan->move_count) {
			at = put_tag(writer, at, tag, plan->moves[0].new_size);
		} else {
			at = put_tag(writer, at, tag,
				     therock_rewrite_is_table(tag) ? moved_address(plan, value)
								   : value);
		}
	}
	if (list_due)
		put_tag(writer, at, plan->tag, plan->list_at);
	therock_elf_offset(&plan->elf, place.address, &place.offset, &place.size);
	return store(writer, moved(plan, place).offset, bytes,
		     (plan->links.count + 1 + list_due) * each);
}

static uint8_t *put_segment(const struct writer *writer, uint8_t *at, const GElf_Phdr *segment)
{
	PUT(writer, at, Phdr, p_type, segment->p_type);
	PUT(writer, at, Phdr, p_flags, segment->p_flags);
	PUT(writer, at, Phdr, p_offset, segment->p_offset);
	PUT(writer, at, Phdr, p_vaddr, segment->p_vaddr);
	PUT(writer, at, Phdr, p_paddr, segment->p_paddr);
	PUT(writer, at, Phdr, p_filesz, segment->p_filesz);
	PUT(writer, at, Phdr, p_memsz, segment->p_memsz);
	PUT(writer, at, Phdr, p_align, segment->p_align);
	return at + writer->plan->elf.header.e_phentsize;
}

static GElf_Phdr new_segment(const struct therock_rewrite *plan, GElf_Phdr segment,
			     uint64_t headers_size)
{
	struct place place = { segment.p_offset, segment.p_vaddr, segment.p_filesz };
	uint64_t into;

	if (segment.p_type == PT_PHDR) {
		place.size = headers_size;
		if (headers_into(plan, &into)) {
			place.offset = plan->appended.p_offset + into;
			place.address = plan->appended.p_vaddr + into;
		}
	} else if (segment.p_type == PT_INTERP || segment.p_type == PT_NOTE ||
		   segment.p_type == PT_GNU_PROPERTY || segment.p_type == PT_DYNAMIC) {
		place = moved(plan, place);
	}
	segment.p_paddr += place.address - segment.p_vaddr;
	segment.p_memsz += place.size - segment.p_filesz;
	segment.p_offset = place.offset;
	segment.p_vaddr = place.address;
	segment.p_filesz = place.size;
	return segment;
}

static therock_status write_segments(const struct writer *writer)
{
	const struct therock_rewrite *const plan = writer->plan;
	const struct therock_elf *const elf = &plan->elf;
	const GElf_Phdr *const last_load = therock_elf_segment(elf, PT_LOAD);
	const size_t count = elf->segment_count + !plan->reused;
	const size_t size = count * elf->header.e_phentsize;
	const size_t header_size = therock_rewrite_sizeof(plan, ELF_T_EHDR);
	AUTO_FREE uint8_t *bytes = malloc(size);
	uint8_t header[sizeof(Elf64_Ehdr)];
	uint8_t *at = bytes;
	uint64_t into;

	if (!bytes)
		return FAIL_MEMORY(writer->ctx);
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr segment = new_segment(plan, elf->segments[i], size);

		if (&elf->segments[i] != plan->reused)
			at = put_segment(writer, at, &segment);
		if (&elf->segments[i] == last_load)
			at = put_segment(writer, at, &plan->appended);
	}

	const uint64_t offset =
		headers_into(plan, &into) ? plan->appended.p_offset + into : elf->header.e_phoff;
	TRY(store(writer, offset, bytes, size));
	TRY(therock_elf_read(writer->ctx, elf, 0, header, header_size));
	PUT(writer, header, Ehdr, e_phoff, offset);
	PUT(writer, header, Ehdr, e_phnum, count);
	PUT(writer, header, Ehdr, e_shoff, plan->sections_at);
	PUT(writer, header, Ehdr, e_shnum, elf->header.e_shnum + plan->vacated_count);
	return store(writer, 0, header, header_size);
}

/* How far a section moves in memory. */
static uint64_t section_shift(const struct therock_rewrite *plan, uint64_t index)
{
	const GElf_Shdr *const section =
		index < plan->section_count ? &plan->sections[index] : NULL;

	/* .tbss has an address, but takes up none. */
	if (!section || !(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOBITS ||
	    !section->sh_size)
		return 0;
	return moved_address(plan, section->sh_addr) - section->sh_addr;
}

static therock_status write_section(const struct writer *writer, size_t index)
{
	const struct therock_rewrite *const plan = writer->plan;
	const GElf_Shdr *const section = &plan->sections[index];
	const size_t size = plan->elf.header.e_shentsize;
	const struct place place = moved(
		plan, (struct place){ section->sh_offset, section->sh_addr, section->sh_size });
	uint8_t bytes[sizeof(Elf64_Shdr)];

	if (!(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOBITS ||
	    !section->sh_size || !therock_rewrite_move_at(plan, section->sh_addr))
		return THEROCK_OK;
	TRY(therock_elf_read(writer->ctx, &plan->elf, plan->elf.header.e_shoff + index * size,
			     bytes, size));
	PUT(writer, bytes, Shdr, sh_offset, place.offset);
	PUT(writer, bytes, Shdr, sh_addr, place.address);
	PUT(writer, bytes, Shdr, sh_size, place.size);
	return store(writer, plan->sections_at + index * size, bytes, size);
}

static therock_status write_stand_in(const struct writer *writer, size_t index)
{
	const struct therock_rewrite *const plan = writer->plan;
	const GElf_Shdr *const vacated = plan->vacated[index];
	const size_t size = plan->elf.header.e_shentsize;
	uint8_t bytes[sizeof(Elf64_Shdr)] = { 0 };

	/* The tail of its name, such as "dynamic", needs no new string. */
	PUT(writer, bytes, Shdr, sh_name, vacated->sh_name + (vacated->sh_name != 0));
	PUT(writer, bytes, Shdr, sh_type, SHT_PROGBITS);
	PUT(writer, bytes, Shdr, sh_flags, vacated->sh_flags);
	PUT(writer, bytes, Shdr, sh_addr, vacated->sh_addr);
	PUT(writer, bytes, Shdr, sh_offset, vacated->sh_offset);
	PUT(writer, bytes, Shdr, sh_size, vacated->sh_size);
	PUT(writer, bytes, Shdr, sh_addralign, vacated->sh_addralign);
	return store(writer, plan->sections_at + (plan->section_count + index) * size, bytes, size);
}

/* Symbols such as _DYNAMIC follow their sections, for debuggers. */
static therock_status write_symbols(const struct writer *writer, const GElf_Shdr *table)
{
	const size_t each = therock_rewrite_sizeof(writer->plan, ELF_T_SYM);
	uint8_t chunk[sizeof(Elf32_Sym) * sizeof(Elf64_Sym) * 32];

	for (uint64_t done = 0; done < table->sh_size; done += sizeof chunk) {
		const uint64_t left = table->sh_size - done;
		const size_t size = left < sizeof chunk ? (size_t)left : sizeof chunk;
		bool changed = false;

		TRY(therock_elf_read(writer->ctx, &writer->plan->elf, table->sh_offset + done,
				     chunk, size));
		for (uint8_t *at = chunk; each <= (size_t)(chunk + size - at); at += each) {
			const uint64_t index = GET(writer, at, Sym, st_shndx);
			const uint64_t shift =
				index < SHN_LORESERVE ? section_shift(writer->plan, index) : 0;

			if (shift)
				PUT(writer, at, Sym, st_value,
				    GET(writer, at, Sym, st_value) + shift);
			changed |= shift != 0;
		}
		if (changed)
			TRY(store(writer, table->sh_offset + done, chunk, size));
	}
	return THEROCK_OK;
}

static therock_status write_sections(const struct writer *writer)
{
	const GElf_Shdr *symbols = NULL;

	for (size_t i = 0; i < writer->plan->section_count; i++) {
		const GElf_Shdr *const section = &writer->plan->sections[i];

		TRY(write_section(writer, i));
		if (section->sh_type == SHT_SYMTAB &&
		    !(section->sh_flags & (SHF_ALLOC | SHF_COMPRESSED)))
			symbols = section;
	}
	for (size_t i = 0; i < writer->plan->vacated_count; i++)
		TRY(write_stand_in(writer, i));
	return symbols ? write_symbols(writer, symbols) : THEROCK_OK;
}

therock_status therock_rewrite_write(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				     int fd, const char *name)
{
	const unsigned char *const ident = rewrite->elf.header.e_ident;
	const struct writer writer = {
		ctx,
		rewrite,
		fd,
		name,
		ident[EI_CLASS] == ELFCLASS64,
		ident[EI_DATA] == ELFDATA2MSB,
	};

	TRY(copy(&writer));
	if (!rewrite->changed)
		return THEROCK_OK;
	TRY(write_strings(&writer));
	TRY(write_dynamic(&writer));
	if (rewrite->move_count) {
		TRY(write_segments(&writer));
		TRY(write_sections(&writer));
	}
	return therock_rewrite_verify(ctx, rewrite, fd);
}
