/* SPDX-License-Identifier: MIT */
/* ld.so.cache, in the new format, the old one, or both. It is in its machine's byte order. */
#include "core/text.h"
#include "loader/system.h"

#include <limits.h>

#define OLD_MAGIC "ld.so-1.7.0"
#define NEW_MAGIC "glibc-ld.so.cache1.1"
#define EXTENSION_MAGIC 0xeaa42174

enum {
	OLD_HEADER = 16,
	OLD_ENTRY = 12, /* flags, name, path */
	NEW_HEADER = 48,
	NEW_ENTRY = 24, /* and then a word that is unused, and hwcap */
	HWCAPS_SECTION = 1,
	MAX_SECTIONS = 16,
};

/* Bytes with a NUL after them. What lies outside reads as zero. */
struct bytes {
	const char *data;
	size_t size;
	bool big_endian;
};

struct table {
	struct bytes all; /* the offsets of strings count from its start */
	struct bytes entries;
	size_t entry_size;
	size_t count;
	struct bytes hwcaps; /* the offsets of the names of glibc-hwcaps subdirectories */
};

static struct bytes from(struct bytes bytes, uint64_t offset)
{
	const size_t skipped = offset < bytes.size ? (size_t)offset : bytes.size;

	return (struct bytes){ bytes.data + skipped, bytes.size - skipped, bytes.big_endian };
}

static uint64_t number(struct bytes bytes, uint64_t offset, size_t width)
{
	bytes = from(bytes, offset);
	return bytes.size < width ? 0 : therock_number_at(bytes.data, width, bytes.big_endian);
}

static const char *string(struct bytes bytes, uint64_t offset)
{
	bytes = from(bytes, offset);
	return strnlen(bytes.data, PATH_MAX) < PATH_MAX ? bytes.data : "";
}

static struct bytes find_hwcaps(struct bytes file, uint64_t offset)
{
	const struct bytes extension = from(file, offset);
	const uint64_t count =
		number(extension, 0, 4) == EXTENSION_MAGIC ? number(extension, 4, 4) : 0;

	for (uint64_t i = 0; i < count && i < MAX_SECTIONS; i++)
		if (number(extension, 8 + 16 * i, 4) == HWCAPS_SECTION)
			return from(file, number(extension, 16 + 16 * i, 4));
	return from(file, file.size);
}

static struct table find_table(struct bytes file)
{
	struct table table = { .all = file, .entry_size = OLD_ENTRY };
	struct bytes newer = file;

	if (therock_after(file.data, OLD_MAGIC)) {
		table.count = (size_t)number(file, 12, 4);
		table.entries = from(file, OLD_HEADER);
		table.all = from(table.entries, (uint64_t)table.count * OLD_ENTRY);
		newer = therock_after(table.all.data, NEW_MAGIC) ? table.all : from(table.all, 4);
	}
	if (therock_after(newer.data, NEW_MAGIC)) {
		const uint64_t order = number(newer, 28, 1) & 3;
		const bool ours = order == 0 || order == (file.big_endian ? 3 : 2);

		table = (struct table){ newer, from(newer, NEW_HEADER), NEW_ENTRY,
					ours ? (size_t)number(newer, 20, 4) : 0,
					find_hwcaps(file, number(newer, 32, 4)) };
	}
	if (table.count > table.entries.size / table.entry_size)
		table.count = 0;
	return table;
}

static bool has_our_flags(const struct therock_system *system, uint64_t flags)
{
	if (!system->machine)
		return true;
	/* Those with no flag of their own also take a library that ldconfig knew only as ELF. */
	return flags == system->machine->cache_flags ||
	       (flags == 1 && system->machine->cache_flags == 3);
}

/* SIZE_MAX for an entry that this CPU cannot use. */
static size_t rank_of(const struct therock_system *system, const struct table *table,
		      uint64_t hwcap)
{
	/* This bit marks an index of a name. The ten above the index give a level of x86-64. */
	if (hwcap >> 42 != 1 << 20)
		return hwcap & ~system->legacy_bits ? SIZE_MAX : system->subdirs.count;

	const char *const name =
		string(table->all, number(table->hwcaps, 4 * (hwcap & UINT32_MAX), 4));
	for (size_t i = 0; i < system->subdirs.count; i++) {
		const char *const ours = therock_after(system->subdirs.items[i], "glibc-hwcaps/");

		if (ours && strcmp(ours, name) == 0)
			return i;
	}
	return SIZE_MAX;
}

static therock_status add_best(therock_ctx *ctx, struct therock_system *system,
			       struct therock_cached *entry)
{
	struct therock_cached *const rival = therock_map_get(&system->best, entry->name);

	if (!rival)
		return therock_map_add(ctx, &system->best, entry->name, entry);
	if (entry->rank < rival->rank) {
		const struct therock_cached loser = *rival;

		*rival = *entry;
		*entry = loser;
	}
	return THEROCK_OK;
}

therock_status therock_ld_cache_parse(therock_ctx *ctx, struct therock_system *system)
{
	const struct table table = find_table((struct bytes){
		system->cache.data, system->cache.size, system->abi.data == ELFDATA2MSB });

	system->cached = calloc(table.count + 1, sizeof *system->cached);
	if (!system->cached)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < table.count; i++) {
		const struct bytes stored = from(table.entries, i * table.entry_size);
		struct therock_cached *const entry = &system->cached[system->cached_count];

		entry->name = string(table.all, number(stored, 4, 4));
		entry->path = string(table.all, number(stored, 8, 4));
		entry->rank = rank_of(system, &table,
				      table.entry_size == NEW_ENTRY ? number(stored, 16, 8) : 0);
		if (has_our_flags(system, number(stored, 0, 4)) && entry->rank != SIZE_MAX &&
		    *entry->path == '/') {
			TRY(add_best(ctx, system, entry));
			system->cached_count++;
		}
	}
	return THEROCK_OK;
}
