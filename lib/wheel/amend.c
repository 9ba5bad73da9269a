/* SPDX-License-Identifier: MIT */
#include "wheel/amend.h"
#include "core/path.h"
#include "core/text.h"
#include "wheel/metadata.h"

therock_status therock_amend_version(therock_ctx *ctx, const therock_wheel *wheel,
				     const char *suffix, char **version)
{
	AUTO_FREE char *old = NULL;

	if (!suffix || !*suffix)
		return THEROCK_OK;
	if (!wheel->id.name)
		return FAIL(
			ctx, THEROCK_E_FORMAT,
			"%s has no version: its name is not NAME-VERSION-PYTHON-ABI-PLATFORM.whl\n"
			"  restore the file name that it was built with",
			wheel->path);

	const therock_status status =
		therock_version_add_suffix(ctx, wheel->id.version, suffix, version);
	if (status == THEROCK_E_INVALID)
		return FAIL(
			ctx, THEROCK_E_FORMAT,
			"%s: '%s' cannot follow the version %s (PEP 440)\n"
			"  the order is 1.0rc1.post1.dev1+local; a suffix such as +rocm7 can always follow",
			wheel->path, suffix, wheel->id.version);
	TRY(status);
	TRY(therock_version_normalise(ctx, wheel->id.version, &old));
	if (strcmp(old, *version) == 0)
		free(TAKE(*version));
	return THEROCK_OK;
}

therock_status therock_amend_file_name(therock_ctx *ctx, const therock_wheel *wheel,
				       const char *version, char **name)
{
	const char *const old = therock_path_base(wheel->path);
	const size_t project = strcspn(old, "-");

	if (!version)
		return therock_strdup(ctx, name, old);
	return therock_sprintf(ctx, name, "%.*s-%s%s", (int)project, old, version,
			       strchr(old + project + 1, '-'));
}

static therock_status store_text(therock_ctx *ctx, struct therock_spool *spool,
				 struct therock_wheel_entry *entry, struct therock_buffer *text)
{
	AUTO_OUTPUT struct therock_output scratch = { 0 };

	TRY(therock_buffer_check(ctx, text));
	if (!text->size)
		return THEROCK_OK;
	TRY(therock_scratch_text(ctx, &scratch, text));
	return therock_spool_add(ctx, spool, scratch.fd, entry);
}

static therock_status amend_metadata(therock_ctx *ctx, therock_wheel *wheel, const char *version,
				     const char *const *requirements, struct therock_spool *spool,
				     bool *changed)
{
	struct therock_wheel_entry *const entry = therock_wheel_info(wheel, "METADATA");
	AUTO_BUFFER struct therock_buffer old = { 0 };
	AUTO_BUFFER struct therock_buffer text = { 0 };
	AUTO_FREE char *name = NULL;

	TRY(therock_sprintf(ctx, &name, "%s: %s/METADATA", wheel->path, wheel->dist_info));
	if (!entry)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s is missing\n  build the wheel again", name);
	TRY(therock_wheel_read_text(ctx, wheel, entry, &old));
	TRY(therock_metadata_amend(ctx, name, old.data, version, requirements, &text));
	*changed = text.size > 0;
	return store_text(ctx, spool, entry, &text);
}

static therock_status amend_build_info(therock_ctx *ctx, therock_wheel *wheel,
				       struct therock_spool *spool)
{
	struct therock_wheel_entry *const entry = therock_wheel_info(wheel, "build-info.json");
	AUTO_BUFFER struct therock_buffer old = { 0 };
	AUTO_BUFFER struct therock_buffer text = { 0 };

	if (!entry)
		return THEROCK_OK;
	TRY(therock_wheel_read_text(ctx, wheel, entry, &old));
	therock_metadata_end_release(old.data, &text);
	return store_text(ctx, spool, entry, &text);
}

/* Gives *name the stem NAME-VERSION, if it is in a .dist-info or a .data directory. */
static therock_status rename_text(therock_ctx *ctx, const char *stem, char **name, bool *renamed)
{
	static const char *const ends[] = { ".dist-info/", ".data/" };
	const size_t top = strcspn(*name, "/") + 1;

	*renamed = false;
	for (size_t i = 0; i < ARRAY_SIZE(ends) && !*renamed; i++) {
		const size_t length = strlen(ends[i]);

		*renamed = top > length && therock_after(*name + top - length, ends[i]);
		if (*renamed)
			TRY(therock_sprintf(ctx, name, "%s%s", stem, *name + top - length));
	}
	return THEROCK_OK;
}

/* The archive also has members for directories, which the contents lack. */
static therock_status rename_in_archive(therock_ctx *ctx, const therock_wheel *wheel,
					const char *stem)
{
	zip_t *const zip = wheel->file.zip;
	AUTO_FREE char *name = NULL;
	bool renamed;

	for (zip_uint64_t i = 0; i < (zip_uint64_t)zip_get_num_entries(zip, 0); i++) {
		const char *const old = zip_get_name(zip, i, ZIP_FL_ENC_STRICT);

		if (!old)
			return therock_zip_fail(ctx, zip_get_error(zip), wheel->path, NULL);
		TRY(therock_strdup(ctx, &name, old));
		TRY(rename_text(ctx, stem, &name, &renamed));
		if (renamed && zip_file_rename(zip, i, name, ZIP_FL_ENC_UTF_8) != 0)
			return therock_zip_fail(ctx, zip_get_error(zip), wheel->path, name);
	}
	return THEROCK_OK;
}

static therock_status rename_directories(therock_ctx *ctx, therock_wheel *wheel,
					 const char *version)
{
	const char *const file_name = therock_path_base(wheel->path);
	AUTO_FREE char *stem = NULL;
	bool renamed;

	TRY(therock_sprintf(ctx, &stem, "%.*s-%s", (int)strcspn(file_name, "-"), file_name,
			    version));
	TRY(rename_in_archive(ctx, wheel, stem));
	for (size_t i = 0; i < wheel->contents.count; i++)
		TRY(rename_text(ctx, stem, &wheel->contents.entries[i].member.name, &renamed));
	return therock_sprintf(ctx, &wheel->dist_info, "%s.dist-info", stem);
}

therock_status therock_amend(therock_ctx *ctx, therock_wheel *wheel, const char *version,
			     const char *const *requirements, struct therock_spool *spool,
			     bool *changed)
{
	*changed = false;
	if (version || (requirements && *requirements))
		TRY(amend_metadata(ctx, wheel, version, requirements, spool, changed));
	if (!version)
		return THEROCK_OK;
	*changed = true;
	TRY(amend_build_info(ctx, wheel, spool));
	return rename_directories(ctx, wheel, version);
}
