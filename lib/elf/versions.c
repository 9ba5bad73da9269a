/* SPDX-License-Identifier: MIT */
/* The records are the same in both ELF classes. Each holds the distance to the next. */
#include "elf/versions.h"

#define FIELD(walk, record, field) \
	therock_number_at(&(record).field, sizeof(record).field, is_big((walk)->elf))

enum {
	INDEX_BITS = 0x7fff
};

struct walk {
	const struct therock_elf *elf;
	const struct therock_elf_links *links;
	struct therock_elf_versions *versions;
	size_t text; /* the bytes of all names so far */
};

static bool is_big(const struct therock_elf *elf)
{
	return elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static therock_status read_record(therock_ctx *ctx, const struct walk *walk, uint64_t address,
				  void *record, size_t size)
{
	uint64_t offset;
	uint64_t room;

	if (!therock_elf_offset(walk->elf, address, &offset, &room) || room < size)
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is damaged: its symbol versions are not in a loaded segment",
			    walk->elf->name);
	return therock_elf_read(ctx, walk->elf, offset, record, size);
}

static therock_status add_version(therock_ctx *ctx, struct walk *walk, uint64_t name,
				  const char *library, uint64_t index, uint64_t flags)
{
	struct therock_elf_versions *const versions = walk->versions;

	if (versions->count == THEROCK_ELF_MAX_VERSIONS || walk->text > 4 * THEROCK_ELF_MAX_TEXT)
		return FAIL(
			ctx, THEROCK_E_LIMIT,
			"%s is past the limit of %d symbol versions, or of 4 MiB for their names",
			walk->elf->name, THEROCK_ELF_MAX_VERSIONS);
	TRY(GROW(ctx, versions->items, versions->count));

	struct therock_elf_version *const version = &versions->items[versions->count++];
	version->index = (uint16_t)(index & INDEX_BITS);
	version->weak = flags & VER_FLG_WEAK;
	version->base = flags & VER_FLG_BASE;
	TRY(therock_strdup(ctx, &version->library, library));
	TRY(therock_elf_string(ctx, walk->elf, walk->links, name, &version->name));
	walk->text += strlen(version->name) + (library ? strlen(library) : 0);
	return THEROCK_OK;
}

static therock_status add_needed(therock_ctx *ctx, struct walk *walk, uint64_t address,
				 const char *library)
{
	Elf64_Vernaux record;

	do {
		TRY(read_record(ctx, walk, address, &record, sizeof record));
		TRY(add_version(ctx, walk, FIELD(walk, record, vna_name), library,
				FIELD(walk, record, vna_other), FIELD(walk, record, vna_flags)));
		address += FIELD(walk, record, vna_next);
	} while (record.vna_next);
	return THEROCK_OK;
}

therock_status therock_elf_needed_versions(therock_ctx *ctx, const struct therock_elf *elf,
					   const struct therock_elf_links *links,
					   struct therock_elf_versions *versions)
{
	const GElf_Dyn *const tag = therock_elf_tag(links, DT_VERNEED);
	struct walk walk = { elf, links, versions, 0 };
	AUTO_FREE char *library = NULL;
	Elf64_Verneed record;

	if (!tag)
		return THEROCK_OK;

	uint64_t address = tag->d_un.d_ptr;
	do {
		TRY(read_record(ctx, &walk, address, &record, sizeof record));
		TRY(therock_elf_string(ctx, elf, links, FIELD(&walk, record, vn_file), &library));
		TRY(add_needed(ctx, &walk, address + FIELD(&walk, record, vn_aux), library));
		address += FIELD(&walk, record, vn_next);
	} while (record.vn_next);
	return THEROCK_OK;
}

therock_status therock_elf_defined_versions(therock_ctx *ctx, const struct therock_elf *elf,
					    const struct therock_elf_links *links,
					    struct therock_elf_versions *versions)
{
	const GElf_Dyn *const tag = therock_elf_tag(links, DT_VERDEF);
	struct walk walk = { elf, links, versions, 0 };
	Elf64_Verdef record;
	Elf64_Verdaux name;

	if (!tag)
		return THEROCK_OK;

	uint64_t address = tag->d_un.d_ptr;
	do {
		TRY(read_record(ctx, &walk, address, &record, sizeof record));
		TRY(read_record(ctx, &walk, address + FIELD(&walk, record, vd_aux), &name,
				sizeof name));
		TRY(add_version(ctx, &walk, FIELD(&walk, name, vda_name), NULL,
				FIELD(&walk, record, vd_ndx), FIELD(&walk, record, vd_flags)));
		address += FIELD(&walk, record, vd_next);
	} while (record.vd_next);
	return THEROCK_OK;
}

void therock_elf_versions_clear(struct therock_elf_versions *versions)
{
	for (size_t i = 0; i < versions->count; i++) {
		free(versions->items[i].name);
		free(versions->items[i].library);
	}
	free(versions->items);
	*versions = (struct therock_elf_versions){ 0 };
}
