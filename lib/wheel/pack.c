/* SPDX-License-Identifier: MIT */
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "wheel/claims.h"
#include "wheel/editable.h"
#include "wheel/metadata.h"
#include "wheel/record.h"
#include "wheel/runpaths.h"
#include "wheel/spool.h"
#include "wheel/stage.h"
#include "wheel/zipfile.h"

/* A zip archive holds times from 1980 to 2107. */
#define FIRST_TIME UINT64_C(315532800)
#define LAST_TIME UINT64_C(4354819198)

enum info {
	METADATA,
	WHEEL,
	BUILD_INFO,
	RECORD,
	INFO_COUNT,
};

static const char *const info_names[INFO_COUNT] = { "METADATA", "WHEEL", "build-info.json",
						    "RECORD" };

struct pack {
	therock_ctx *ctx;
	const struct therock_wheel_packing *packing;
	struct therock_wheel_id id;
	char *dist_info;
	time_t time;
	struct therock_contents contents;
	struct therock_wheel_entry *info[INFO_COUNT];
	struct therock_spool spool;
	struct therock_editable editable;
};

static void clear_pack(struct pack *pack)
{
	therock_wheel_id_clear(&pack->id);
	free(pack->dist_info);
	therock_contents_clear(&pack->contents);
	therock_spool_clear(&pack->spool);
	therock_editable_clear(&pack->editable);
}

/* With no SOURCE_DATE_EPOCH the time is fixed too, so that the bytes never depend on the clock. */
static therock_status choose_time(therock_ctx *ctx, time_t *time)
{
	const char *const text = therock_ctx_getenv(ctx, "SOURCE_DATE_EPOCH");
	uint64_t seconds = 0;

	if (text && !therock_parse_number(text, LAST_TIME, &seconds))
		return FAIL(
			ctx, THEROCK_E_INVALID,
			"SOURCE_DATE_EPOCH is '%s', not a time before 2108 in seconds since 1970",
			text);
	*time = (time_t)(seconds > FIRST_TIME ? seconds : FIRST_TIME);
	return THEROCK_OK;
}

static therock_status check_vendor_libraries(therock_ctx *ctx, const struct pack *pack)
{
	const char *const platform = pack->packing->gpu_platform;

	for (size_t i = 0; i < pack->contents.count; i++) {
		const struct therock_wheel_entry *const entry = &pack->contents.entries[i];
		bool is_vendor;

		TRY(therock_wheel_is_vendor_library(ctx, platform ? platform : "rocm",
						    therock_path_base(entry->member.path),
						    &is_vendor));
		if (is_vendor)
			return FAIL(
				ctx, THEROCK_E_UNSUPPORTED,
				"%s is one of the vendor's libraries, which a %s wheel must not "
				"carry: it would clash with the user's copy\n"
				"  remove it from the tree, or give --allow-vendor-libraries",
				entry->source, platform ? platform : "rocm");
	}
	return THEROCK_OK;
}

static therock_status refuse(void *data, const struct therock_wheel_problem *problem)
{
	const struct pack *const pack = data;

	return FAIL(pack->ctx, THEROCK_E_UNSUPPORTED, "%s: %s\n  %s", pack->contents.origin,
		    problem->message, problem->fix);
}

/* Adds an entry for each file of ours in .dist-info; a staged METADATA has one already. */
static therock_status add_info(therock_ctx *ctx, struct pack *pack)
{
	AUTO_LIST therock_list names = { 0 };
	struct therock_wheel_entry *entry;

	for (size_t i = 0; i < INFO_COUNT; i++)
		TRY(therock_list_addf(ctx, &names, "%s/%s", pack->dist_info, info_names[i]));
	TRY(therock_contents_sort(ctx, &pack->contents));

	const bool staged =
		therock_contents_find(&pack->contents, THEROCK_WHEEL_SITE, names.items[METADATA]);
	for (size_t i = 0; i < INFO_COUNT; i++)
		if (i != METADATA || !staged)
			TRY(therock_contents_add(ctx, &pack->contents, names.items[i], &entry));
	TRY(therock_contents_sort(ctx, &pack->contents));
	for (size_t i = 0; i < INFO_COUNT; i++)
		pack->info[i] =
			therock_contents_find(&pack->contents, THEROCK_WHEEL_SITE, names.items[i]);
	return THEROCK_OK;
}

static therock_status fetch(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry,
			    int *fd)
{
	struct stat status;

	(void)data;
	return therock_file_open(ctx, entry->source, fd, &status);
}

static therock_status store(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry, int fd)
{
	struct pack *const pack = data;

	entry->time = pack->time;
	if (pack->packing->editable)
		return therock_editable_add(ctx, &pack->editable, fd, entry);
	return therock_spool_add(ctx, &pack->spool, fd, entry);
}

static therock_status store_source(therock_ctx *ctx, struct pack *pack,
				   struct therock_wheel_entry *entry)
{
	AUTO_CLOSE int fd = -1;

	TRY(fetch(ctx, pack, entry, &fd));
	return store(ctx, pack, entry, fd);
}

static therock_status store_info(therock_ctx *ctx, struct pack *pack, enum info which)
{
	struct therock_wheel_entry *const info = pack->info[which];
	AUTO_OUTPUT struct therock_output scratch = { 0 };
	AUTO_BUFFER struct therock_buffer text = { 0 };

	if (which == METADATA)
		TRY(therock_metadata_text(ctx, pack->packing, &pack->id, info->source, &text));
	else if (which == WHEEL)
		TRY(therock_metadata_wheel(ctx, &pack->id, &text));
	else if (which == BUILD_INFO)
		therock_metadata_build(pack->packing, &text);
	for (size_t i = 0; which == RECORD && i < pack->contents.count; i++) {
		const struct therock_wheel_entry *const entry = &pack->contents.entries[i];

		therock_wheel_record_add(&text, entry->member.name, entry->stored.hash,
					 entry->stored.size);
	}
	TRY(therock_scratch_text(ctx, &scratch, &text));
	return store(ctx, pack, info, scratch.fd);
}

/* The platform has a profile of its name, except for CUDA: its files keep their lists. */
static therock_status set_runpaths(therock_ctx *ctx, struct pack *pack,
				   struct therock_wheel_writing writing)
{
	const char *const platform = pack->packing->gpu_platform;
	therock_rpath_options rpath = *writing.rpath;
	AUTO_FREE char *python = NULL;

	if (!rpath.profile && platform && strcmp(platform, "cuda") == 0)
		return writing.added && *writing.added
			       ? FAIL(ctx, THEROCK_E_INVALID,
				      "a CUDA wheel has no profile, so no entry can be added to it\n"
				      "  give --profile, or run 'therock patch --add' on the staged files")
			       : THEROCK_OK;
	rpath.profile = rpath.profile ? rpath.profile : platform;
	writing.rpath = &rpath;
	TRY(therock_wheel_id_python(ctx, &pack->id, &python));
	return therock_runpaths_set(ctx, &(struct therock_runpaths_job){ &pack->contents, &writing,
									 python, true, fetch, store,
									 pack });
}

static therock_status store_all(therock_ctx *ctx, struct pack *pack,
				const struct therock_wheel_writing *writing)
{
	for (enum info which = 0; which < RECORD; which++)
		TRY(store_info(ctx, pack, which));
	TRY(set_runpaths(ctx, pack, *writing));
	for (size_t i = 0; i < pack->contents.count; i++) {
		struct therock_wheel_entry *const entry = &pack->contents.entries[i];

		if (entry->source && !entry->stored.hash)
			TRY(store_source(ctx, pack, entry));
	}
	return store_info(ctx, pack, RECORD);
}

/* The specification asks for .dist-info at the end of the archive, and RECORD is its last. */
static int rank_of(const struct pack *pack, const struct therock_wheel_entry *entry)
{
	return (therock_path_below(entry->member.name, pack->dist_info) != NULL) +
	       (entry == pack->info[RECORD]);
}

static therock_status write_archive(therock_ctx *ctx, const struct pack *pack,
				    const char *directory, const char *path)
{
	AUTO(therock_zipfile_clear) struct therock_zipfile file = { 0 };
	AUTO_OUTPUT struct therock_output output = { 0 };

	TRY(therock_zipfile_open(ctx, &file, (struct therock_extent){ .fd = -1 }, path));
	for (int rank = 0; rank <= rank_of(pack, pack->info[RECORD]); rank++)
		for (size_t i = 0; i < pack->contents.count; i++)
			if (rank_of(pack, &pack->contents.entries[i]) == rank)
				TRY(therock_zipfile_put(ctx, &file, &pack->contents.entries[i],
							true));
	TRY(therock_dir_make(ctx, directory, 0777));
	TRY(therock_output_open(ctx, &output, path, 0666, THEROCK_OUTPUT_SYNC));
	return therock_zipfile_commit(ctx, &file, &output);
}

static therock_status prepare(therock_ctx *ctx, struct pack *pack, const char *directory,
			      char **path)
{
	const struct therock_wheel_packing *const packing = pack->packing;
	const struct therock_wheel_id *const id = &pack->id;

	TRY(therock_wheel_name(ctx, &packing->naming, false, path));
	TRY(therock_wheel_id_make(ctx, &packing->naming, &pack->id));
	TRY(therock_metadata_check(ctx, packing));
	TRY(choose_time(ctx, &pack->time));
	TRY(therock_sprintf(ctx, &pack->dist_info, "%s-%s.dist-info", id->name, id->version));
	if (packing->editable)
		TRY(therock_sprintf(ctx, path, "%s-%s", id->name, id->version));
	TRY(therock_sprintf(ctx, path, "%s/%s", directory, *path));
	TRY(therock_stage_read(ctx, id, *path, &pack->contents));
	if (!packing->allow_vendor_libraries)
		TRY(check_vendor_libraries(ctx, pack));
	TRY(therock_contents_check_tags(ctx, &pack->contents, id,
					&(struct therock_reporter){ refuse, pack }));
	TRY(therock_claims_check(ctx, &pack->contents, packing, id));
	return add_info(ctx, pack);
}

therock_status therock_wheel_pack(therock_ctx *ctx, const char *tree,
				  const struct therock_wheel_packing *packing,
				  const struct therock_wheel_writing *writing, char **path)
{
	AUTO(clear_pack) struct pack pack = { ctx, packing, .contents = { .origin = tree } };
	AUTO_FREE char *output = NULL;

	*path = NULL;
	TRY(therock_runpaths_check(ctx, writing));
	TRY(prepare(ctx, &pack, writing->directory, &output));
	if (packing->editable)
		TRY(therock_editable_open(ctx, &pack.editable, output, tree));
	TRY(store_all(ctx, &pack, writing));
	TRY(packing->editable ? therock_editable_commit(ctx, &pack.editable)
			      : write_archive(ctx, &pack, writing->directory, output));
	*path = TAKE(output);
	return THEROCK_OK;
}
