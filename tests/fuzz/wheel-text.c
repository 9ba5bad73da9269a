/* SPDX-License-Identifier: MIT */
/* The same text as RECORD, METADATA, a requirement, a version and a wheel's file name. */
#include "fuzz.h"

#include "wheel/metadata.h"
#include "wheel/record.h"

static void try_version(therock_ctx *ctx, const char *text)
{
	AUTO_FREE char *once = NULL;
	AUTO_FREE char *twice = NULL;

	if (therock_version_normalise(ctx, text, &once) == THEROCK_OK)
		REQUIRE(therock_version_normalise(ctx, once, &twice) == THEROCK_OK &&
			strcmp(once, twice) == 0);
}

static void try_file_name(therock_ctx *ctx, const char *text)
{
	AUTO_WHEEL_ID struct therock_wheel_id id = { 0 };
	AUTO_LIST therock_list tags = { 0 };
	AUTO_FREE char *python = NULL;

	if (strlen(text) < 100 && therock_wheel_id_parse(ctx, text, &id) == THEROCK_OK && id.name)
		REQUIRE(therock_wheel_id_tags(ctx, &id, &tags) == THEROCK_OK &&
			therock_wheel_id_python(ctx, &id, &python) == THEROCK_OK);
}

static void try_metadata(therock_ctx *ctx, const char *text, const char *path)
{
	const char *const requirements[] = { text, NULL };
	struct therock_wheel_packing packing = { .naming = { .name = "demo" } };
	const struct therock_wheel_id id = { .version = "1" };
	AUTO_BUFFER struct therock_buffer out = { 0 };

	therock_metadata_text(ctx, &packing, &id, path, &out);
	packing.requirements = requirements;
	if (therock_metadata_text(ctx, &packing, &id, NULL, &out) == THEROCK_OK)
		REQUIRE(!strpbrk(text, "\r\n"));

	AUTO_FREE char *copy = strdup(text);
	AUTO_FREE char *version = NULL;
	if (copy)
		therock_metadata_amend(ctx, "METADATA", copy, "2", NULL, &out);
	therock_version_add_suffix(ctx, "1.0+a", text, &version);
}

/* Any name survives being written and read, and any text can be read. */
static void try_record(therock_ctx *ctx, char *text)
{
	AUTO_BUFFER struct therock_buffer row = { 0 };
	struct therock_wheel_record record = { 0 };

	therock_wheel_record_add(&row, text, "sha256=x", 1);
	REQUIRE(therock_wheel_record_parse(ctx, row.data, &record) == THEROCK_OK);
	REQUIRE(record.count == 1 && therock_wheel_record_find(&record, text));
	therock_wheel_record_parse(ctx, text, &record);
	free(record.rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(therock_ctx_freep) therock_ctx *ctx = fuzz_ctx();
	AUTO_FREE char *text = strndup((const char *)data, size);

	try_version(ctx, text);
	try_file_name(ctx, text);
	try_metadata(ctx, text, fuzz_file("METADATA", data, size));
	try_record(ctx, text);
	return 0;
}
