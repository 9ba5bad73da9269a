/* SPDX-License-Identifier: MIT */
/*
 * ELF files of any class, byte order and machine, read with libelf. Nothing is mapped and only the
 * headers are kept, so memory does not grow with the file. Section headers are never required.
 */
#ifndef THEROCK_ELF_FILE_H
#define THEROCK_ELF_FILE_H

#include "core/file.h"

#include <gelf.h>

#define THEROCK_ELF_MAX_SEGMENTS 4096
#define THEROCK_ELF_MAX_SECTIONS 262144
#define THEROCK_ELF_MAX_DYNAMIC 65536 /* entries */
#define THEROCK_ELF_MAX_NEEDED 4096
#define THEROCK_ELF_MAX_TEXT MIB /* all names and search lists of one file */

/* Zero it and declare it with AUTO_ELF. It borrows its name, and its descriptor or bytes. */
struct therock_elf {
	const char *name;
	int fd;
	const void *bytes; /* NULL if it is read from fd */
	uint64_t size;
	Elf *handle;
	GElf_Ehdr header;
	GElf_Phdr *segments;
	size_t segment_count;
};

/* What the loader reads. Zero it and declare it with AUTO_LINKS. What is absent stays zero. */
struct therock_elf_links {
	const GElf_Phdr *segment; /* PT_DYNAMIC, borrowed from the file */
	GElf_Dyn *entries;        /* those before the first DT_NULL */
	size_t count;
	uint64_t strings; /* the file offset of DT_STRTAB */
	uint64_t strings_size;
	char *interpreter;
	char *soname;
	char *rpath; /* as stored, with its colons */
	char *runpath;
	therock_list needed;
	uint64_t flags;   /* DT_FLAGS */
	uint64_t flags_1; /* DT_FLAGS_1 */
};

#define AUTO_ELF AUTO(therock_elf_close)
#define AUTO_LINKS AUTO(therock_elf_links_clear)

/* Whether bytes start as an ELF file does. */
bool therock_elf_magic(const void *bytes, size_t size);

/* These read the ELF header and the program headers. THEROCK_E_FORMAT for any other file. */
therock_status therock_elf_open(therock_ctx *ctx, const char *name, int fd,
				struct therock_elf *elf);
therock_status therock_elf_open_memory(therock_ctx *ctx, const char *name, const void *bytes,
				       size_t size, struct therock_elf *elf);
void therock_elf_close(struct therock_elf *elf);

/* Fails with libelf's last error. Set errno to 0 before the call that may fail. */
#define FAIL_ELF(ctx, elf, part)                                                                  \
	(errno == ENOMEM ? FAIL_MEMORY(ctx)                                                       \
			 : FAIL(ctx, THEROCK_E_FORMAT, "%s: cannot read its %s: %s", (elf)->name, \
				part, elf_errmsg(-1)))

/* Whether size bytes at offset are inside the file. */
bool therock_elf_holds(const struct therock_elf *elf, uint64_t offset, uint64_t size);

/* Copies bytes out of the file; THEROCK_E_FORMAT if it ends first. */
therock_status therock_elf_read(therock_ctx *ctx, const struct therock_elf *elf, uint64_t offset,
				void *to, size_t size);

/* THEROCK_E_FORMAT if the file ends before one of its loaded segments does. */
therock_status therock_elf_check_whole(therock_ctx *ctx, const struct therock_elf *elf);

/* The last segment of a type, as the loader takes it, or NULL. */
const GElf_Phdr *therock_elf_segment(const struct therock_elf *elf, uint32_t type);

/* The file offset that is loaded at address, and how many bytes of that segment follow. */
bool therock_elf_offset(const struct therock_elf *elf, uint64_t address, uint64_t *offset,
			uint64_t *room);

/*
 * The header of the first section called name; its sh_type is SHT_NULL if there is none, or if the
 * section headers are damaged.
 */
therock_status therock_elf_section(therock_ctx *ctx, const struct therock_elf *elf,
				   const char *name, GElf_Shdr *section);

/*
 * Checks that the file is whole and reads its dynamic segment. A static program, an object file and
 * a file of debugging symbols have none, which is no error.
 */
therock_status therock_elf_links_read(therock_ctx *ctx, const struct therock_elf *elf,
				      struct therock_elf_links *links);
void therock_elf_links_clear(struct therock_elf_links *links);

/* The last dynamic entry with a tag, as the loader takes it, or NULL. */
const GElf_Dyn *therock_elf_tag(const struct therock_elf_links *links, int64_t tag);

/* Its value, or 0. */
uint64_t therock_elf_value(const struct therock_elf_links *links, int64_t tag);

/* Sets *text to a string of the dynamic string table, freeing its old value. */
therock_status therock_elf_string(therock_ctx *ctx, const struct therock_elf *elf,
				  const struct therock_elf_links *links, uint64_t index,
				  char **text);

#endif
