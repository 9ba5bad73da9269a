/* SPDX-License-Identifier: MIT */
#include "core/file.h"
#include "core/path.h"
#include "wheel/amend.h"
#include "wheel/metadata.h"
#include "wheel/runpaths.h"
#include "wheel/spool.h"

struct repair {
	therock_ctx *ctx;
	therock_wheel *wheel;
	struct therock_spool spool;
	struct therock_wheel_entry record;
	size_t record_faults;
	bool amended;
};

static void clear_repair(struct repair *repair)
{
	therock_wheel_free(repair->wheel);
	therock_spool_clear(&repair->spool);
	free(repair->record.member.name);
	free(repair->record.stored.hash);
}

static therock_status fetch(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry,
			    int *fd)
{
	const struct repair *const repair = data;
	AUTO_OUTPUT struct therock_output scratch = { 0 };

	TRY(therock_scratch_open(ctx, &scratch));
	TRY(therock_wheel_read(ctx, repair->wheel, entry, scratch.fd));
	*fd = scratch.fd;
	scratch.fd = -1;
	return THEROCK_OK;
}

static therock_status store(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry, int fd)
{
	return therock_spool_add(ctx, &((struct repair *)data)->spool, fd, entry);
}

/* A new RECORD replaces an incomplete one, but must not hide that a member was altered. */
static therock_status on_problem(void *data, const struct therock_wheel_problem *problem)
{
	struct repair *const repair = data;

	if (problem->fault == THEROCK_WHEEL_ALTERED)
		return FAIL(repair->ctx, THEROCK_E_FORMAT, "%s: %s\n  %s", repair->wheel->path,
			    problem->message, problem->fix);
	if (!repair->record_faults++)
		therock_log(repair->ctx, THEROCK_LOG_NOTE, "%s: %s; the new RECORD is complete",
			    repair->wheel->path, problem->message);
	return THEROCK_OK;
}

static therock_status note_bundled(therock_ctx *ctx, const therock_wheel *wheel)
{
	bool bundled = false;

	for (size_t i = 0; i < wheel->contents.count && !bundled; i++) {
		const struct therock_wheel_member *const member = therock_wheel_get(wheel, i);

		if (member->kind == THEROCK_WHEEL_BINARY)
			TRY(therock_wheel_is_vendor_library(
				ctx, "rocm", therock_path_base(member->path), &bundled));
		if (bundled)
			therock_log(ctx, THEROCK_LOG_NOTE,
				    "%s carries ROCm's %s, which will load instead of the user's\n"
				    "  " THEROCK_WHEEL_FIX_BUNDLED,
				    wheel->path, member->name);
	}
	return THEROCK_OK;
}

static therock_status put_members(therock_ctx *ctx, therock_wheel *wheel,
				  const struct therock_wheel_entry *record,
				  struct therock_buffer *text)
{
	for (size_t i = 0; i < wheel->contents.count; i++) {
		const struct therock_wheel_entry *const entry = &wheel->contents.entries[i];
		const char *const name = entry->member.name;

		if (entry->stored.hash) {
			TRY(therock_zipfile_put(ctx, &wheel->file, entry, false));
			therock_wheel_record_add(text, name, entry->stored.hash,
						 entry->stored.size);
		} else if (!therock_wheel_is_unhashed(wheel, entry)) {
			therock_wheel_record_add(text, name, entry->hash, entry->member.size);
		} else if (entry != record) {
			if (zip_delete(wheel->file.zip, entry->index) != 0)
				return therock_zip_fail(ctx, zip_get_error(wheel->file.zip),
							wheel->path, name);
			therock_log(ctx, THEROCK_LOG_NOTE,
				    "%s: the signature %s no longer matches, and is removed",
				    wheel->path, name);
		}
	}
	return THEROCK_OK;
}

static therock_status put_changes(therock_ctx *ctx, struct repair *repair)
{
	therock_wheel *const wheel = repair->wheel;
	const struct therock_wheel_entry *const old = therock_wheel_info(wheel, "RECORD");
	struct therock_wheel_entry *const record = &repair->record;
	AUTO_BUFFER struct therock_buffer text = { 0 };
	AUTO_OUTPUT struct therock_output scratch = { 0 };

	record->index = old ? old->index : 0;
	record->time = (old ? old : therock_wheel_info(wheel, "WHEEL"))->time;
	record->member.mode = 0644;
	TRY(therock_sprintf(ctx, &record->member.name, "%s/RECORD", wheel->dist_info));
	TRY(put_members(ctx, wheel, old, &text));
	therock_wheel_record_add(&text, record->member.name, NULL, 0);
	TRY(therock_scratch_text(ctx, &scratch, &text));
	TRY(therock_spool_add(ctx, &repair->spool, scratch.fd, record));
	return therock_zipfile_put(ctx, &wheel->file, record, !old);
}

static therock_status write_wheel(therock_ctx *ctx, struct repair *repair,
				  const struct therock_wheel_writing *writing, const char *path)
{
	struct therock_zipfile *const file = &repair->wheel->file;
	const bool changed = repair->record_faults || repair->amended || writing->patched->count;
	AUTO_OUTPUT struct therock_output output = { 0 };

	if (changed)
		TRY(put_changes(ctx, repair));
	TRY(therock_dir_make(ctx, writing->directory, 0777));
	TRY(therock_output_open(ctx, &output, path, 0666, THEROCK_OUTPUT_SYNC));
	if (changed)
		return therock_zipfile_commit(ctx, file, &output);
	TRY(therock_append_at(ctx, output.fd, path, 0, file->input));
	return therock_output_commit(ctx, &output);
}

static therock_status check_options(therock_ctx *ctx,
				    const struct therock_wheel_repairing *repairing,
				    const struct therock_wheel_writing *writing)
{
	AUTO_FREE char *version = NULL;

	TRY(therock_runpaths_check(ctx, writing));
	TRY(therock_requirements_check(ctx, repairing->requirements));
	return repairing->suffix ? therock_version_add_suffix(ctx, "0", repairing->suffix, &version)
				 : THEROCK_OK;
}

static therock_status name_output(therock_ctx *ctx, const therock_wheel *wheel, const char *version,
				  const char *directory, char **output)
{
	TRY(therock_amend_file_name(ctx, wheel, version, output));
	TRY(therock_sprintf(ctx, output, "%s/%s", directory, *output));
	if (therock_same_file(wheel->path, *output))
		return FAIL(ctx, THEROCK_E_IO,
			    "cannot write %s: it is the input, which is never changed\n"
			    "  choose another directory with -d",
			    *output);
	return THEROCK_OK;
}

therock_status therock_wheel_repair(therock_ctx *ctx, const char *input,
				    const struct therock_wheel_repairing *repairing,
				    const struct therock_wheel_writing *writing, char **path)
{
	AUTO(clear_repair) struct repair repair = { .ctx = ctx };
	AUTO_FREE char *version = NULL;
	AUTO_FREE char *output = NULL;

	*path = NULL;
	TRY(check_options(ctx, repairing, writing));
	TRY(therock_wheel_open(ctx, input, &repair.wheel));

	therock_wheel *const wheel = repair.wheel;
	if (!therock_wheel_info(wheel, "WHEEL"))
		return FAIL(
			ctx, THEROCK_E_FORMAT,
			"%s is not a wheel: it needs exactly one .dist-info directory, with a WHEEL file",
			input);
	TRY(therock_amend_version(ctx, wheel, repairing->suffix, &version));
	TRY(name_output(ctx, wheel, version, writing->directory, &output));
	TRY(therock_runpaths_set(ctx, &(struct therock_runpaths_job){ &wheel->contents, writing,
								      wheel->python, repairing->all,
								      fetch, store, &repair }));
	TRY(therock_wheel_verify_record(ctx, wheel,
					&(struct therock_reporter){ on_problem, &repair }));
	TRY(note_bundled(ctx, wheel));
	TRY(therock_amend(ctx, wheel, version, repairing->requirements, &repair.spool,
			  &repair.amended));
	TRY(write_wheel(ctx, &repair, writing, output));
	*path = TAKE(output);
	return THEROCK_OK;
}
