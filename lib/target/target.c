/* SPDX-License-Identifier: MIT */
/* Target IDs, and the table gpu-targets. */
#include "target/target.h"
#include "core/text.h"

#include <stdio.h>

enum column {
	PROCESSOR,
	MACHINE,
	FEATURES,
	GENERIC,
	COLUMNS
};

static const char *const feature_names[THEROCK_FEATURE_COUNT] = { "sramecc", "xnack" };

bool therock_processor_well_formed(const char *name)
{
	const char *const rest = therock_after(name, "gfx");

	if (!rest || *rest < '1' || *rest > '9' || strlen(name) > 24)
		return false;
	if (therock_ends_with(rest, "-generic"))
		return strspn(rest, DIGITS "-") == strlen(rest) - strlen("generic");

	const size_t digits = strspn(rest, DIGITS "abcdef");
	return digits >= 3 && digits <= 4 &&
	       (!rest[digits] || strcmp(rest + digits, "-strict") == 0);
}

static therock_status check_row(therock_ctx *ctx, const struct therock_table *table,
				struct therock_row *row)
{
	char **const field = row->fields.items;

	if (row->fields.count != COLUMNS)
		return FAIL_ROW(ctx, table, row,
				"expected PROCESSOR MACHINE FEATURES GENERIC, found '%s'",
				row->text);
	for (size_t i = 0; i < COLUMNS; i++)
		therock_lower(field[i]);
	if (!therock_processor_well_formed(field[PROCESSOR]))
		return FAIL_ROW(ctx, table, row, "'%s' is not a processor such as gfx90a",
				field[PROCESSOR]);
	if (strcmp(field[MACHINE], "-") != 0 &&
	    (!therock_after(field[MACHINE], "0x") || strlen(field[MACHINE]) > 5 ||
	     !therock_made_of(field[MACHINE] + 2, DIGITS "abcdef")))
		return FAIL_ROW(ctx, table, row, "'%s' is not a machine number such as 0x3f",
				field[MACHINE]);

	AUTO_LIST therock_list features = { 0 };
	if (strcmp(field[FEATURES], "-") != 0)
		TRY(therock_list_split(ctx, &features, field[FEATURES], ','));
	EACH(feature, &features)
		if (strcmp(feature, "sramecc") != 0 && strcmp(feature, "xnack") != 0)
			return FAIL_ROW(ctx, table, row, "'%s' is not sramecc or xnack", feature);
	if (strcmp(field[GENERIC], "-") != 0 && !therock_processor_well_formed(field[GENERIC]))
		return FAIL_ROW(ctx, table, row, "'%s' is not a target such as gfx11-generic",
				field[GENERIC]);
	return THEROCK_OK;
}

static therock_status processor_table(therock_ctx *ctx, const struct therock_table **table)
{
	return therock_table_get(ctx, "gpu-targets", check_row, table);
}

therock_status therock_target_list(therock_ctx *ctx, therock_list **targets)
{
	AUTO_LIST therock_list names = { 0 };
	const struct therock_table *table;

	*targets = NULL;
	TRY(processor_table(ctx, &table));
	TRY(therock_table_names(ctx, table, &names));
	TRY(therock_family_table(ctx, &table));
	for (size_t i = 0; i < table->count; i++)
		TRY(therock_list_add_all(ctx, &names,
					 therock_list_items(&table->rows[i].fields) + 2));
	TRY(therock_list_drop_repeats(ctx, &names));
	return therock_list_export(ctx, &names, targets);
}

static therock_status need_listed(therock_ctx *ctx, const char *processor)
{
	AUTO(therock_list_freep) therock_list *known = NULL;

	TRY(therock_target_list(ctx, &known));
	if (therock_list_has(known, processor))
		return THEROCK_OK;
	return FAIL_UNKNOWN(ctx, "GPU target", processor, known);
}

static therock_status read_feature(therock_ctx *ctx, const char *id, const char *word,
				   const struct therock_row *row, struct therock_target *target)
{
	for (size_t i = 0; i < THEROCK_FEATURE_COUNT; i++) {
		const char *const sign = therock_after(word, feature_names[i]);

		if (!sign || (strcmp(sign, "+") != 0 && strcmp(sign, "-") != 0))
			continue;
		const enum therock_setting setting = *sign == '+' ? THEROCK_ON : THEROCK_OFF;
		if (row && !strstr(row->fields.items[FEATURES], feature_names[i])) {
			if (setting == THEROCK_OFF)
				return THEROCK_OK;
			return FAIL(
				ctx, THEROCK_E_INVALID,
				"target '%s': %s does not have the feature %s\n  leave out ':%s'",
				id, target->processor, feature_names[i], word);
		}
		if (target->features[i] != THEROCK_ANY && target->features[i] != setting)
			return FAIL(ctx, THEROCK_E_INVALID, "target '%s' has %s both on and off",
				    id, feature_names[i]);
		target->features[i] = setting;
		return THEROCK_OK;
	}
	return FAIL(ctx, THEROCK_E_INVALID,
		    "target '%s': '%s' is not a feature\n"
		    "  the features are sramecc+, sramecc-, xnack+ and xnack-",
		    id, word);
}

therock_status therock_target_check_flags(therock_ctx *ctx, unsigned flags)
{
	if (flags & ~(unsigned)THEROCK_TARGET_UNLISTED)
		return FAIL(ctx, THEROCK_E_INVALID, "unknown target flags %#x", flags);
	return THEROCK_OK;
}

therock_status therock_target_read(therock_ctx *ctx, const char *text, unsigned flags,
				   struct therock_target *target)
{
	AUTO_LIST therock_list parts = { 0 };
	AUTO_FREE char *copy = NULL;
	const struct therock_table *table;

	*target = (struct therock_target){ 0 };
	TRY(therock_target_check_flags(ctx, flags));
	TRY(therock_strdup(ctx, &copy, text));
	therock_lower(copy);

	const char *id = therock_trim(copy);
	/* rocminfo and the HSA runtime put the triple in front. */
	const char *const bare = therock_after(id, "amdgcn-amd-amdhsa--");
	id = bare ? bare : id;
	if (!*id)
		return FAIL(ctx, THEROCK_E_INVALID,
			    "the GPU target is empty\n  name one, such as gfx90a");
	TRY(therock_list_split(ctx, &parts, id, ':'));
	TRY(processor_table(ctx, &table));

	const char *const name = therock_trim(parts.items[0]);
	const struct therock_row *const row = therock_table_find(table, name);
	if (!row && !((flags & THEROCK_TARGET_UNLISTED) && therock_processor_well_formed(name)))
		TRY(need_listed(ctx, name));
	snprintf(target->processor, sizeof target->processor, "%s",
		 row ? row->fields.items[PROCESSOR] : name);
	for (size_t i = 1; i < parts.count; i++)
		TRY(read_feature(ctx, id, therock_trim(parts.items[i]), row, target));
	return THEROCK_OK;
}

struct therock_target_text therock_target_text(const struct therock_target *target)
{
	static const char *const words[THEROCK_FEATURE_COUNT][3] = {
		{ "", ":sramecc-", ":sramecc+" },
		{ "", ":xnack-", ":xnack+" },
	};
	struct therock_target_text id;

	snprintf(id.text, sizeof id.text, "%s%s%s", target->processor,
		 words[THEROCK_SRAMECC][target->features[THEROCK_SRAMECC]],
		 words[THEROCK_XNACK][target->features[THEROCK_XNACK]]);
	return id;
}

therock_status therock_target_parse(therock_ctx *ctx, const char *text, unsigned flags,
				    char **target)
{
	struct therock_target parsed;

	*target = NULL;
	TRY(therock_target_read(ctx, text, flags, &parsed));
	return therock_strdup(ctx, target, therock_target_text(&parsed).text);
}

static enum therock_setting setting_in(uint32_t flags, unsigned abi_version,
				       enum therock_feature feature, bool supported)
{
	/* From code object version 4 (ABI version 2), two bits: unsupported, any, off, on. */
	static const enum therock_setting settings[] = { THEROCK_ANY, THEROCK_ANY, THEROCK_OFF,
							 THEROCK_ON };

	if (abi_version >= 2)
		return settings[(flags >> (feature == THEROCK_XNACK ? 8 : 10)) & 3];
	if (flags & (feature == THEROCK_XNACK ? 0x100 : 0x200))
		return THEROCK_ON;
	return supported ? THEROCK_OFF : THEROCK_ANY;
}

therock_status therock_target_from_elf(therock_ctx *ctx, uint32_t flags, unsigned abi_version,
				       struct therock_target *target)
{
	const struct therock_table *table;
	const char *features = "";

	*target = (struct therock_target){ 0 };
	TRY(processor_table(ctx, &table));
	for (size_t i = 0; i < table->count && !target->processor[0]; i++) {
		char **const field = table->rows[i].fields.items;

		if (*field[MACHINE] != '-' && strtoul(field[MACHINE], NULL, 16) == (flags & 0xff)) {
			snprintf(target->processor, sizeof target->processor, "%s",
				 field[PROCESSOR]);
			features = field[FEATURES];
		}
	}
	for (enum therock_feature i = 0; i < THEROCK_FEATURE_COUNT; i++)
		target->features[i] = setting_in(flags, abi_version, i,
						 strstr(features, feature_names[i]) != NULL);
	return THEROCK_OK;
}

therock_status therock_target_runs_on(therock_ctx *ctx, const struct therock_target *code,
				      const struct therock_target *gpu, bool *runs)
{
	const struct therock_table *table;

	TRY(processor_table(ctx, &table));

	const struct therock_row *const row = therock_table_find(table, gpu->processor);
	*runs = strcmp(code->processor, gpu->processor) == 0 ||
		(row && strcmp(code->processor, row->fields.items[GENERIC]) == 0);
	for (size_t i = 0; i < THEROCK_FEATURE_COUNT; i++)
		if (code->features[i] != THEROCK_ANY && gpu->features[i] != THEROCK_ANY &&
		    code->features[i] != gpu->features[i])
			*runs = false;
	return THEROCK_OK;
}
