/* SPDX-License-Identifier: MIT */
#include "wheel/manylinux.h"
#include "core/text.h"

#include <fnmatch.h>
#include <stdio.h>

enum {
	FIRST_ITEM = 2, /* the field of a row */
	MAX_GLIBC = 999,
};

static bool is_library(const char *item)
{
	return strstr(item, ".so") || strchr(item, '*');
}

/* The minor of a version such as "2.28", or 0. */
static unsigned minor_of(const char *version)
{
	const char *const digits = therock_after(version, "2.");
	uint64_t minor;

	return digits && therock_parse_number(digits, MAX_GLIBC, &minor) ? (unsigned)minor : 0;
}

static therock_status check_row(therock_ctx *ctx, const struct therock_table *table,
				struct therock_row *row)
{
	char *const *const fields = row->fields.items;

	if (row->fields.count < FIRST_ITEM || !minor_of(fields[0]))
		return FAIL_ROW(ctx, table, row,
				"'%s' is not GLIBC CPUS ITEM..., such as '2.28 * libz.so.1'",
				row->text);
	therock_lower(fields[1]);
	if (strcmp(fields[1], "*") != 0 && (!therock_made_of(fields[1], DIGITS LOWER_CASE "_,") ||
					    therock_ends_with(fields[1], ",")))
		return FAIL_ROW(ctx, table, row,
				"'%s' is neither * nor CPUs with only commas between them",
				fields[1]);
	for (size_t i = FIRST_ITEM; i < row->fields.count; i++)
		if (!therock_made_of(fields[i], ALPHANUMERIC "._+-*") ||
		    !(is_library(fields[i]) || strchr(fields[i], '_')))
			return FAIL_ROW(ctx, table, row,
					"'%s' is neither a library nor a symbol version",
					fields[i]);
	return THEROCK_OK;
}

/* Sets *cpu to the rest of a manylinux tag and gives its glibc; or 0 for any other tag. */
static unsigned parse_tag(const char *text, const char **cpu)
{
	static const struct {
		const char *start;
		unsigned glibc;
	} legacy[] = { { "manylinux1_", 5 }, { "manylinux2010_", 12 }, { "manylinux2014_", 17 } };
	const char *const digits = therock_after(text, "manylinux_2_");
	const size_t length = digits ? strspn(digits, DIGITS) : 0;

	for (size_t i = 0; i < ARRAY_SIZE(legacy); i++)
		if ((*cpu = therock_after(text, legacy[i].start)))
			return legacy[i].glibc;
	if (!length || length > strlen("999") || digits[length] != '_')
		return 0;
	*cpu = digits + length + 1;
	return (unsigned)strtoul(digits, NULL, 10);
}

therock_status therock_manylinux_of(therock_ctx *ctx, const char *platform,
				    struct therock_manylinux *tag)
{
	AUTO_LIST therock_list tags = { 0 };

	*tag = (struct therock_manylinux){ 0 };
	if (platform)
		TRY(therock_list_split(ctx, &tags, platform, '.'));
	EACH(text, &tags) {
		const char *cpu;
		const unsigned glibc = parse_tag(text, &cpu);

		if (glibc && (!tag->glibc || glibc < tag->glibc)) {
			tag->glibc = glibc;
			snprintf(tag->cpu, sizeof tag->cpu, "%s", cpu);
		}
	}
	return tag->glibc ? therock_table_get(ctx, "manylinux", check_row, &tag->table)
			  : THEROCK_OK;
}

static unsigned glibc_of(const struct therock_row *row)
{
	return minor_of(row->fields.items[0]);
}

/* The first glibc of the table from minor on, or 0. */
static unsigned listed_from(const struct therock_table *table, unsigned minor)
{
	unsigned first = 0;

	for (size_t i = 0; i < table->count; i++) {
		const unsigned glibc = glibc_of(&table->rows[i]);

		if (glibc >= minor && (!first || glibc < first))
			first = glibc;
	}
	return first;
}

bool therock_manylinux_next(struct therock_manylinux *tag)
{
	const unsigned listed = listed_from(tag->table, tag->glibc + 1);

	tag->glibc = listed ? listed : tag->glibc + 1;
	return tag->glibc <= MAX_GLIBC;
}

therock_status therock_manylinux_name(therock_ctx *ctx, const struct therock_manylinux *tag,
				      char **name)
{
	return therock_sprintf(ctx, name, "manylinux_2_%u_%s", tag->glibc, tag->cpu);
}

static bool applies(const struct therock_row *row, const struct therock_manylinux *tag)
{
	const char *cpus = row->fields.items[1];

	if (glibc_of(row) > tag->glibc)
		return false;
	for (; *cpus; cpus += *cpus == ',') {
		const size_t length = strcspn(cpus, ",");

		if (*cpus == '*' ||
		    (length == strlen(tag->cpu) && strncmp(cpus, tag->cpu, length) == 0))
			return true;
		cpus += length;
	}
	return false;
}

/* Whether an item of the table, for the tag or else for any, matches name. */
static bool has_item(const struct therock_table *table, const struct therock_manylinux *tag,
		     bool (*matches)(const char *item, const char *name), const char *name)
{
	for (const struct therock_row *row = table->rows; row < table->rows + table->count; row++)
		for (size_t i = FIRST_ITEM; i < row->fields.count; i++)
			if (matches(row->fields.items[i], name) && (!tag || applies(row, tag)))
				return true;
	return false;
}

static bool names_library(const char *item, const char *library)
{
	return is_library(item) && fnmatch(item, library, FNM_PATHNAME) == 0;
}

bool therock_manylinux_has_library(const struct therock_manylinux *tag, const char *library)
{
	return has_item(tag->table, tag, names_library, library);
}

therock_status therock_is_system_library(therock_ctx *ctx, const char *library, bool *is_system)
{
	const struct therock_table *table;

	TRY(therock_table_get(ctx, "manylinux", check_row, &table));
	*is_system = has_item(table, NULL, names_library, library);
	return THEROCK_OK;
}

/* Whether two versions start with the same word, as CXXABI_1.3 and CXXABI_TM_1 do. */
static bool same_word(const char *item, const char *version)
{
	return !is_library(item) && strncmp(item, version, strcspn(item, "_") + 1) == 0;
}

/* Whether version is item itself, or has a lower number after the same name. */
static bool covers(const char *item, const char *version)
{
	const char *const last = strrchr(item, '_');
	const size_t name = last ? (size_t)(last + 1 - item) : 0;

	if (strcmp(item, version) == 0)
		return true;
	return name && strncmp(item, version, name) == 0 &&
	       therock_made_of(item + name, DIGITS ".") &&
	       therock_made_of(version + name, DIGITS ".") && strverscmp(version, item) <= 0;
}

bool therock_manylinux_has_version(const struct therock_manylinux *tag, const char *version)
{
	const bool of_glibc = therock_after(version, "GLIBC_");
	char own[sizeof "GLIBC_2.4294967295"];

	snprintf(own, sizeof own, "GLIBC_2.%u", tag->glibc);
	if (covers(own, version) || has_item(tag->table, tag, covers, version))
		return true;
	/* What a tag that is newer than the table allows is not known, but for glibc's numbers. */
	if (!listed_from(tag->table, tag->glibc))
		return !of_glibc || therock_after(version, "GLIBC_ABI_");
	return !of_glibc && !has_item(tag->table, NULL, same_word, version);
}
