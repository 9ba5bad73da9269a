/* SPDX-License-Identifier: MIT */
/* Opening an ELF file, and finding its segments and sections. */
#include "elf/file.h"

#include <sys/stat.h>

/*
 * libelf keeps this version in a global. Setting it as the library is loaded leaves nothing for
 * threads to race on.
 */
static __attribute__((constructor)) void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

bool therock_elf_magic(const void *bytes, size_t size)
{
	return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

bool therock_elf_holds(const struct therock_elf *elf, uint64_t offset, uint64_t size)
{
	return offset <= elf->size && size <= elf->size - offset;
}

therock_status therock_elf_read(therock_ctx *ctx, const struct therock_elf *elf, uint64_t offset,
				void *to, size_t size)
{
	if (!therock_elf_holds(elf, offset, size))
		return therock_fail_truncated(ctx, elf->name);
	if (!elf->bytes)
		return therock_read_at(ctx, elf->fd, elf->name, offset, to, size);
	memcpy(to, (const char *)elf->bytes + offset, size);
	return THEROCK_OK;
}

#define FIELD(bytes, type, field, big) \
	therock_number_at((bytes) + offsetof(type, field), sizeof((type *)0)->field, big)
#define EITHER(bytes, wide, type, field, big) \
	((wide) ? FIELD(bytes, Elf64_##type, field, big) : FIELD(bytes, Elf32_##type, field, big))

/* libelf allocates for every section as it opens a file, so the count is looked at first. */
static therock_status check_start(therock_ctx *ctx, const struct therock_elf *elf)
{
	uint8_t bytes[sizeof(Elf64_Ehdr)] = { 0 };
	const size_t size = elf->size < sizeof bytes ? (size_t)elf->size : sizeof bytes;

	TRY(therock_elf_read(ctx, elf, 0, bytes, size));
	if (!therock_elf_magic(bytes, size))
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is not an ELF file", elf->name);

	const bool wide = bytes[EI_CLASS] == ELFCLASS64;
	const bool big = bytes[EI_DATA] == ELFDATA2MSB;
	const uint64_t table = EITHER(bytes, wide, Ehdr, e_shoff, big);
	const size_t entry = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	if (size < (wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)))
		return therock_fail_truncated(ctx, elf->name);
	if (EITHER(bytes, wide, Ehdr, e_shnum, big) || !table ||
	    !therock_elf_holds(elf, table, entry))
		return THEROCK_OK;
	TRY(therock_elf_read(ctx, elf, table, bytes, entry));
	if (EITHER(bytes, wide, Shdr, sh_size, big) > THEROCK_ELF_MAX_SECTIONS)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s has more than the limit of %d sections",
			    elf->name, THEROCK_ELF_MAX_SECTIONS);
	return THEROCK_OK;
}

static therock_status read_headers(therock_ctx *ctx, struct therock_elf *elf)
{
	TRY(check_start(ctx, elf));
	errno = 0;
	elf->handle = elf->bytes ? elf_memory((char *)elf->bytes, (size_t)elf->size)
				 : elf_begin(elf->fd, ELF_C_READ, NULL);
	if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
		return FAIL_ELF(ctx, elf, "ELF header");

	const size_t count = elf->header.e_phoff ? elf->header.e_phnum : 0;
	if (count == 0)
		return THEROCK_OK;
	if (count > THEROCK_ELF_MAX_SEGMENTS)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s has more than the limit of %d segments",
			    elf->name, THEROCK_ELF_MAX_SEGMENTS);
	if (elf->header.e_phentsize != gelf_fsize(elf->handle, ELF_T_PHDR, 1, EV_CURRENT))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is damaged: its program headers have the wrong size", elf->name);
	if (!therock_elf_holds(elf, elf->header.e_phoff, count * elf->header.e_phentsize))
		return therock_fail_truncated(ctx, elf->name);
	elf->segments = calloc(count, sizeof *elf->segments);
	if (!elf->segments)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < count; i++)
		if (!gelf_getphdr(elf->handle, (int)i, &elf->segments[i]))
			return FAIL_ELF(ctx, elf, "program headers");
	elf->segment_count = count;
	return THEROCK_OK;
}

therock_status therock_elf_open(therock_ctx *ctx, const char *name, int fd, struct therock_elf *elf)
{
	struct stat status;

	*elf = (struct therock_elf){ .name = name, .fd = fd };
	if (fstat(fd, &status) != 0)
		return FAIL_ERRNO(ctx, "cannot read %s", name);
	elf->size = (uint64_t)status.st_size;
	return read_headers(ctx, elf);
}

therock_status therock_elf_open_memory(therock_ctx *ctx, const char *name, const void *bytes,
				       size_t size, struct therock_elf *elf)
{
	*elf = (struct therock_elf){ .name = name, .fd = -1, .bytes = bytes, .size = size };
	return read_headers(ctx, elf);
}

void therock_elf_close(struct therock_elf *elf)
{
	elf_end(elf->handle);
	free(elf->segments);
	*elf = (struct therock_elf){ 0 };
}

therock_status therock_elf_check_whole(therock_ctx *ctx, const struct therock_elf *elf)
{
	for (size_t i = 0; i < elf->segment_count; i++) {
		const GElf_Phdr *const segment = &elf->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_filesz &&
		    !therock_elf_holds(elf, segment->p_offset, segment->p_filesz))
			return therock_fail_truncated(ctx, elf->name);
	}
	return THEROCK_OK;
}

const GElf_Phdr *therock_elf_segment(const struct therock_elf *elf, uint32_t type)
{
	for (size_t i = elf->segment_count; i-- > 0;)
		if (elf->segments[i].p_type == type)
			return &elf->segments[i];
	return NULL;
}

bool therock_elf_offset(const struct therock_elf *elf, uint64_t address, uint64_t *offset,
			uint64_t *room)
{
	for (size_t i = elf->segment_count; i-- > 0;) {
		const GElf_Phdr *const segment = &elf->segments[i];
		const uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
		    into < segment->p_filesz) {
			*offset = segment->p_offset + into;
			*room = segment->p_filesz - into;
			return true;
		}
	}
	return false;
}

static therock_status header_of(therock_ctx *ctx, Elf_Scn *section, GElf_Shdr *header)
{
	errno = 0;
	if (section && gelf_getshdr(section, header))
		return THEROCK_OK;
	*header = (GElf_Shdr){ 0 };
	return errno == ENOMEM ? FAIL_MEMORY(ctx) : THEROCK_OK;
}

therock_status therock_elf_section(therock_ctx *ctx, const struct therock_elf *elf,
				   const char *name, GElf_Shdr *section)
{
	size_t index;
	GElf_Shdr names;

	*section = (GElf_Shdr){ 0 };
	if (elf_getshdrstrndx(elf->handle, &index) != 0)
		return THEROCK_OK;
	TRY(header_of(ctx, elf_getscn(elf->handle, index), &names));
	if (names.sh_type != SHT_STRTAB || names.sh_size > 32 * MIB ||
	    !therock_elf_holds(elf, names.sh_offset, names.sh_size))
		return THEROCK_OK;

	AUTO_FREE char *text = calloc(1, (size_t)names.sh_size + 1);
	if (!text)
		return FAIL_MEMORY(ctx);
	TRY(therock_elf_read(ctx, elf, names.sh_offset, text, (size_t)names.sh_size));
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf->handle, at));) {
		TRY(header_of(ctx, at, section));
		if (section->sh_name < names.sh_size && strcmp(text + section->sh_name, name) == 0)
			return THEROCK_OK;
	}
	*section = (GElf_Shdr){ 0 };
	return THEROCK_OK;
}
