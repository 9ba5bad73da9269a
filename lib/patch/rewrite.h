/* SPDX-License-Identifier: MIT */
/*
 * Giving an ELF file another search list. libelf reads; the bytes are written here, since
 * elf_update() damages a file whose program headers move.
 *
 * A list that fits over the old one, where no other name shares those bytes, is written there. For
 * any other, one PT_LOAD is appended. It starts with a copy of the dynamic string table, which ends
 * in THEROCK_REWRITE_MARK and the list. Then come the sections that the longer program header table
 * displaces, and the dynamic section if that has no spare entry. This is the layout that the strip
 * of GNU, LLVM and elfutils all keep working. A later edit finds the mark and reuses the segment.
 */
#ifndef THEROCK_PATCH_REWRITE_H
#define THEROCK_PATCH_REWRITE_H

#include "elf/file.h"

#include <libtherock/rpath.h>

/* The number is the version of the layout. */
#define THEROCK_REWRITE_MARK "libtherock.1"

#define THEROCK_REWRITE_MAX_LIST (256 * KIB)
#define THEROCK_REWRITE_MAX_MOVES 64

/* Bytes that go into the appended segment. */
struct therock_move {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
	uint64_t new_size;
	uint64_t into; /* from the start of that segment */
};

/* Zero it and declare it with AUTO_REWRITE. It must not move once it is open. */
struct therock_rewrite {
	struct therock_elf elf;
	struct therock_elf_links links;
	GElf_Shdr *sections;
	size_t section_count;

	/* The plan */
	bool changed;
	char *list;         /* with its colons; "" removes the tag */
	int64_t tag;        /* DT_RUNPATH or DT_RPATH */
	uint64_t list_at;   /* in the string table */
	bool mark;          /* the mark is to be written before it */
	uint64_t erased_at; /* the old list, where nothing else uses it */
	uint64_t erased_size;
	uint64_t kept_size; /* how much of the old file is copied as it is */
	uint64_t new_size;
	struct therock_move moves[THEROCK_REWRITE_MAX_MOVES]; /* the string table first, if any */
	size_t move_count;
	const GElf_Shdr *vacated[2]; /* sections that move, and leave a stand-in */
	size_t vacated_count;
	uint64_t sections_at; /* the section headers, which may be copied to make room for those */
	GElf_Phdr appended;
	const GElf_Phdr *reused; /* the segment that an earlier edit appended, or NULL */
};

#define AUTO_REWRITE AUTO(therock_rewrite_clear)

/* Reads an ELF file, borrowing name and fd. */
therock_status therock_rewrite_open(therock_ctx *ctx, const char *name, int fd,
				    struct therock_rewrite *rewrite);
void therock_rewrite_clear(struct therock_rewrite *rewrite);

/* Why the file can have no list, such as "it is linked statically"; or NULL. */
const char *therock_rewrite_obstacle(const struct therock_rewrite *rewrite);

/* Appends the entries that the loader uses now. */
therock_status therock_rewrite_entries(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				       therock_list *entries);

/* Plans the change, once. THEROCK_E_UNSUPPORTED if it cannot be made safely. */
therock_status therock_rewrite_plan(therock_ctx *ctx, struct therock_rewrite *rewrite,
				    const therock_list *entries, therock_dtags dtags);

/* Writes the planned file into the empty file fd, which messages call name, and verifies it. */
therock_status therock_rewrite_write(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				     int fd, const char *name);

/* The rest is for the files of the rewriter. */

#define FAIL_UNSAFE(ctx, rewrite, cause)                                                    \
	FAIL(ctx, THEROCK_E_UNSUPPORTED,                                                    \
	     "cannot patch %s safely: %s\n  link it again with the RUNPATH that you need; " \
	     "'therock-config --rpaths' prints the flags",                                  \
	     (rewrite)->elf.name, cause)

/* The size in this file of an ELF_T_PHDR, an ELF_T_DYN and so on. */
size_t therock_rewrite_sizeof(const struct therock_rewrite *rewrite, Elf_Type type);

/* Whether a dynamic tag holds the address of a table that may move. */
bool therock_rewrite_is_table(int64_t tag);

static inline bool therock_rewrite_is_list(int64_t tag)
{
	return tag == DT_RUNPATH || tag == DT_RPATH;
}

/* The move that holds an old address, or NULL. */
const struct therock_move *therock_rewrite_move_at(const struct therock_rewrite *rewrite,
						   uint64_t address);

/* Decides where the list goes, and sets the size that the string table needs for that. */
therock_status therock_rewrite_place_list(therock_ctx *ctx, struct therock_rewrite *rewrite,
					  uint64_t *strings_size);

/* Plans the appended segment. */
therock_status therock_rewrite_lay_out(therock_ctx *ctx, struct therock_rewrite *rewrite,
				       uint64_t strings_size, bool grow_dynamic);

/* Compares the new file, as libelf reads it, with the old. */
therock_status therock_rewrite_verify(therock_ctx *ctx, const struct therock_rewrite *rewrite,
				      int fd);

#endif
