/* SPDX-License-Identifier: MIT */
/* Whether what a wheel says about itself is true. */
#include "core/path.h"
#include "core/text.h"
#include "wheel/archive.h"

#include <inttypes.h>

#define FIX_REBUILD "build the wheel again"
#define FIX_RECORD "'therock wheel repair' writes a correct RECORD"
#define FIX_NAME \
	"restore the original file name; to change a wheel's tags, use 'python -m wheel tags'"

/* Some writers leave base64's padding on. */
static bool same_hash(const char *recorded, const char *actual)
{
	const char *const rest = therock_after(recorded, actual);

	return rest && !rest[strspn(rest, "=")];
}

static therock_status compare_row(therock_ctx *ctx, const struct therock_wheel_entry *entry,
				  const struct therock_wheel_record_row *row,
				  const struct therock_reporter *reporter)
{
	const char *const name = entry->member.name;
	uint64_t size;

	if (!row)
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, name, FIX_RECORD,
					"RECORD does not list %s", name);
	if (!therock_hash_method(row->hash))
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, name, FIX_RECORD,
					"RECORD has no sha256, sha384 or sha512 hash for %s", name);
	if (!same_hash(row->hash, entry->hash))
		return therock_complain(
			ctx, reporter, THEROCK_WHEEL_ALTERED, name,
			FIX_REBUILD "; to edit a wheel, use 'python -m wheel unpack' and 'pack'",
			"%s has a bad checksum: its hash is not the one in RECORD", name);
	if (*row->size &&
	    !(therock_parse_number(row->size, UINT64_MAX, &size) && size == entry->member.size))
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, name, FIX_RECORD,
					"%s has %" PRIu64 " bytes, but RECORD says %s", name,
					entry->member.size, row->size);
	return THEROCK_OK;
}

static therock_status compare_rows(therock_ctx *ctx, const therock_wheel *wheel,
				   const struct therock_reporter *reporter)
{
	const struct therock_wheel_record *const record = &wheel->record;
	AUTO_FREE bool *used = calloc(record->count + 1, sizeof *used);

	if (!used)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < wheel->contents.count; i++) {
		const struct therock_wheel_entry *const entry = &wheel->contents.entries[i];
		const struct therock_wheel_record_row *const row =
			therock_wheel_record_find(record, entry->member.name);

		if (row)
			used[row - record->rows] = true;
		if (!therock_wheel_is_unhashed(wheel, entry))
			TRY(compare_row(ctx, entry, row, reporter));
	}
	for (size_t i = 0; i < record->count; i++) {
		const char *const name = record->rows[i].name;

		if (!used[i] && !therock_ends_with(name, "/"))
			TRY(therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, name,
					     FIX_RECORD, "RECORD lists %s%s", name,
					     therock_wheel_record_find(record, name) ==
							     &record->rows[i]
						     ? ", which the wheel does not hold"
						     : " twice"));
	}
	return THEROCK_OK;
}

therock_status therock_wheel_verify_record(therock_ctx *ctx, therock_wheel *wheel,
					   const struct therock_reporter *reporter)
{
	for (size_t i = 0; i < wheel->contents.count; i++)
		if (!wheel->contents.entries[i].hash)
			TRY(therock_wheel_read(ctx, wheel, &wheel->contents.entries[i], -1));
	if (!wheel->dist_info)
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, NULL, FIX_REBUILD,
					"there is no RECORD: a wheel needs exactly one .dist-info "
					"directory");
	if (!therock_wheel_info(wheel, "RECORD"))
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, NULL, FIX_RECORD,
					"%s/RECORD is missing", wheel->dist_info);
	if (wheel->record.bad_line)
		TRY(therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_RECORD, NULL, FIX_RECORD,
				     "line %u of RECORD is not NAME,HASH,SIZE",
				     wheel->record.bad_line));
	return compare_rows(ctx, wheel, reporter);
}

/* Appends the tags that the text of WHEEL gives. Some backends write several in one line. */
static therock_status read_tags(therock_ctx *ctx, char *text, therock_list *tags)
{
	char *rest = NULL;

	therock_lower(text);
	for (char *line; (line = strtok_r(text, "\r\n", &rest)); text = NULL) {
		AUTO_WHEEL_ID struct therock_wheel_id id = { 0 };
		AUTO_FREE char *name = NULL;

		if (!therock_after(line, "tag:"))
			continue;
		line = therock_trim(line + strlen("tag:"));
		if (tags->count > THEROCK_WHEEL_MAX_NAME || strlen(line) > 255)
			return FAIL(ctx, THEROCK_E_LIMIT,
				    "WHEEL is past the limit of %d tags of 255 bytes",
				    THEROCK_WHEEL_MAX_NAME);
		TRY(therock_sprintf(ctx, &name, "name-0-%s.whl", line));
		TRY(therock_wheel_id_parse(ctx, name, &id));
		TRY(id.name ? therock_wheel_id_tags(ctx, &id, tags)
			    : therock_list_add(ctx, tags, line));
	}
	return therock_list_drop_repeats(ctx, tags);
}

static therock_status compare_tags(therock_ctx *ctx, therock_wheel *wheel,
				   const struct therock_reporter *reporter)
{
	struct therock_wheel_entry *const entry = therock_wheel_info(wheel, "WHEEL");
	AUTO_BUFFER struct therock_buffer text = { 0 };
	AUTO_LIST therock_list inside = { 0 };
	AUTO_LIST therock_list outside = { 0 };
	AUTO_FREE char *stated = NULL;
	AUTO_FREE char *named = NULL;

	if (!entry)
		return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_TAG, NULL, FIX_REBUILD,
					"%s/WHEEL, which holds the tags, is missing",
					wheel->dist_info);
	TRY(therock_wheel_read_text(ctx, wheel, entry, &text));
	TRY(read_tags(ctx, text.data, &inside));
	TRY(therock_wheel_id_tags(ctx, &wheel->id, &outside));
	therock_list_sort(&inside, strcmp);
	therock_list_sort(&outside, strcmp);
	TRY(therock_list_join(ctx, &inside, " ", &stated));
	TRY(therock_list_join(ctx, &outside, " ", &named));
	if (strcmp(stated, named) == 0)
		return THEROCK_OK;
	return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_TAG, entry->member.name, FIX_NAME,
				"the file name has the tags '%s', but WHEEL has '%s'", named,
				stated);
}

static therock_status compare_project(therock_ctx *ctx, const therock_wheel *wheel,
				      const struct therock_reporter *reporter)
{
	AUTO_FREE char *inside = NULL;
	AUTO_FREE char *outside = NULL;

	TRY(therock_strdup(ctx, &inside, wheel->dist_info));
	TRY(therock_sprintf(ctx, &outside, "%s-%s.dist-info", wheel->id.name, wheel->id.version));
	therock_project_name_escape(inside);
	therock_project_name_escape(outside);
	if (strcmp(inside, outside) == 0)
		return THEROCK_OK;
	return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_TAG, NULL, FIX_REBUILD,
				"the file is named for %s %s, but holds %s", wheel->id.name,
				wheel->id.version, wheel->dist_info);
}

therock_status therock_wheel_verify(therock_ctx *ctx, therock_wheel *wheel,
				    therock_wheel_problem_fn report, void *data)
{
	const struct therock_reporter reporter = { report, data };

	TRY(therock_wheel_verify_record(ctx, wheel, &reporter));
	if (!wheel->id.name)
		return therock_complain(ctx, &reporter, THEROCK_WHEEL_BAD_TAG, NULL,
					"restore the file name that it was built with",
					"%s is not NAME-VERSION-PYTHON-ABI-PLATFORM.whl, so it has "
					"no tags",
					therock_path_base(wheel->path));
	if (wheel->dist_info) {
		TRY(compare_project(ctx, wheel, &reporter));
		TRY(compare_tags(ctx, wheel, &reporter));
	}
	return therock_contents_check_tags(ctx, &wheel->contents, &wheel->id, &reporter);
}
