/* SPDX-License-Identifier: MIT */
/* Inspecting and checking a wheel. */
#include "wheel/layout.h"
#include "check/checker.h"
#include "core/path.h"
#include "wheel/archive.h"
#include "wheel/layout-place.h"
#include "wheel/needs.h"

enum {
	FEW = 8,
	MAX_PROBLEMS = 100, /* of RECORD and the tags, in one report */
};

struct job {
	therock_ctx *ctx;
	therock_check_options options;
	struct therock_unpacked unpacked;
	struct therock_layout layouts[THEROCK_LAYOUT_COUNT];
	therock_checker *checkers[THEROCK_LAYOUT_COUNT];
	size_t count;
	struct therock_manylinux tag;
	struct therock_policy policy; /* if that is a manylinux tag */
	char *tag_name;
	char *tag_fix;
	therock_list bundled;
	therock_report *report; /* on the wheel itself */
};

/* The check of one member. */
struct results {
	char *paths[THEROCK_LAYOUT_COUNT];
	therock_report *reports[THEROCK_LAYOUT_COUNT];
};

static void clear_job(struct job *job)
{
	for (size_t i = 0; i < job->count; i++) {
		therock_checker_free(job->checkers[i]);
		therock_layout_clear(&job->layouts[i]);
	}
	free(job->tag_name);
	free(job->tag_fix);
	therock_list_clear(&job->bundled);
	therock_report_free(job->report);
	therock_unpacked_clear(&job->unpacked);
}

static void clear_results(struct results *results)
{
	for (size_t i = 0; i < THEROCK_LAYOUT_COUNT; i++) {
		free(results->paths[i]);
		therock_report_free(results->reports[i]);
	}
}

/* Sets *name to what reports call a member. */
static therock_status name_of(therock_ctx *ctx, const struct therock_unpacked *unpacked,
			      const struct therock_wheel_member *member, char **name)
{
	return therock_sprintf(ctx, name, "%s/%s", unpacked->path, member->name);
}

therock_status therock_wheel_inspect(therock_ctx *ctx, const char *wheel, const char *site,
				     unsigned flags, therock_member_fn fn, void *data)
{
	AUTO_UNPACKED struct therock_unpacked unpacked = { 0 };
	AUTO_LAYOUT struct therock_layout layout = { 0 };
	AUTO_VIEW struct therock_view view = { 0 };
	const struct therock_wheel_member *member;

	TRY(therock_unpack(ctx, wheel, &unpacked));
	TRY(therock_layout_make(ctx, &unpacked, site, 0, &layout));
	TRY(therock_view_start(ctx, &view));
	TRY(therock_layout_place(ctx, &layout, &unpacked, &view));
	for (size_t i = 0; (member = therock_wheel_get(unpacked.wheel, i)); i++) {
		AUTO(therock_binary_freep) therock_binary *binary = NULL;
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *path = NULL;
		AUTO_FREE char *absolute = NULL;
		struct therock_node *node;

		if (member->kind == THEROCK_WHEEL_PLAIN)
			continue;
		TRY(name_of(ctx, &unpacked, member, &name));
		TRY(therock_layout_path(ctx, &layout, member, &path));
		TRY(therock_view_find_file(ctx, &view, path, &absolute, &node));
		if (therock_binary_load(ctx, &view, node, name, flags, &binary) ==
		    THEROCK_E_NO_MEMORY)
			return THEROCK_E_NO_MEMORY;
		fn(data, name, path, binary);
	}
	return THEROCK_OK;
}

static bool tag_has_library(const void *tag, const char *library)
{
	return therock_manylinux_has_library(tag, library);
}

static bool tag_has_version(const void *tag, const char *library, const char *version)
{
	(void)library;
	return therock_manylinux_has_version(tag, version);
}

static therock_status make_policy(therock_ctx *ctx, struct job *job)
{
	const therock_wheel *const wheel = job->unpacked.wheel;
	AUTO_NEEDS struct therock_needs needs = { 0 };
	AUTO_FREE char *true_tag = NULL;

	TRY(therock_manylinux_of(ctx, wheel->id.platform, &job->tag));
	if (!job->tag.glibc)
		return THEROCK_OK;
	TRY(therock_needs_read(ctx, &wheel->contents, therock_unpacked_open, &job->unpacked,
			       &needs));
	TRY(therock_needs_true_tag(ctx, &needs, job->tag, &true_tag));
	/* A single tag is named as the wheel spells it, such as manylinux2014_x86_64. */
	TRY(strchr(wheel->id.platform, '.')
		    ? therock_manylinux_name(ctx, &job->tag, &job->tag_name)
		    : therock_strdup(ctx, &job->tag_name, wheel->id.platform));
	TRY(therock_sprintf(
		ctx, &job->tag_fix,
		"build on an older system, or correct the wheel's tag: python -m wheel tags --platform-tag=%s WHEEL",
		true_tag));
	job->policy = (struct therock_policy){ job->tag_name, job->tag_fix, tag_has_library,
					       tag_has_version, &job->tag };
	return THEROCK_OK;
}

static therock_status describe(therock_ctx *ctx, const struct job *job, size_t layout,
			       const struct therock_wheel_member *member,
			       struct therock_file_facts *facts)
{
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *path = NULL;

	TRY(name_of(ctx, &job->unpacked, member, &name));
	TRY(therock_layout_path(ctx, &job->layouts[layout], member, &path));
	return therock_checker_describe(ctx, job->checkers[layout], path, name, facts);
}

/* A standard layout stands for a customer's machine, which has whichever ROCm the wheel needs. */
static therock_status assume_needed(therock_ctx *ctx, const struct job *job, size_t layout,
				    const struct therock_file_facts *facts)
{
	struct therock_view *const view = therock_checker_view(job->checkers[layout]);

	EACH(name, facts->needed)
		TRY(therock_layout_assume(ctx, &job->layouts[layout], name, facts->foreign, view));
	if (facts->foreign && facts->interpreter && *facts->interpreter == '/')
		TRY(therock_view_assume(ctx, view, facts->interpreter));
	return THEROCK_OK;
}

/* Only the first layout gives findings. The others show where each library would come from. */
static therock_status add_layout(therock_ctx *ctx, struct job *job, const char *site)
{
	const size_t index = job->count++;
	const unsigned flags = (site ? 0 : THEROCK_CHECKER_OTHER_MACHINE) |
			       (index ? THEROCK_CHECKER_DEPENDENCIES_ONLY : 0);
	const struct therock_wheel_member *member;
	struct therock_file_facts facts;

	TRY(therock_layout_make(ctx, &job->unpacked, site, index, &job->layouts[index]));
	TRY(therock_checker_new(ctx, &job->options, flags, &job->checkers[index]));
	if (job->tag.glibc)
		therock_checker_set_policy(job->checkers[index], &job->policy);
	TRY(therock_layout_place(ctx, &job->layouts[index], &job->unpacked,
				 therock_checker_view(job->checkers[index])));
	for (size_t i = 0; (member = therock_wheel_get(job->unpacked.wheel, i)); i++) {
		if (member->kind != THEROCK_WHEEL_BINARY)
			continue;
		TRY(describe(ctx, job, index, member, &facts));
		if (!site)
			TRY(assume_needed(ctx, job, index, &facts));
	}
	return THEROCK_OK;
}

static therock_status add_importers(therock_ctx *ctx, struct job *job, size_t layout)
{
	const struct therock_wheel_member *member;
	AUTO_FREE char *path = NULL;

	for (size_t i = 0; (member = therock_wheel_get(job->unpacked.wheel, i)); i++) {
		if (member->kind != THEROCK_WHEEL_BINARY)
			continue;
		TRY(therock_layout_path(ctx, &job->layouts[layout], member, &path));
		TRY(therock_checker_add_importer(ctx, job->checkers[layout], path));
	}
	return THEROCK_OK;
}

static therock_status needs_vendor(therock_ctx *ctx, const therock_list *needed, bool *needs)
{
	*needs = false;
	for (size_t i = 0; i < needed->count && !*needs; i++) {
		TRY(therock_wheel_is_vendor_library(ctx, "rocm", needed->items[i], needs));
		if (!*needs)
			TRY(therock_wheel_is_vendor_library(ctx, "oneapi", needed->items[i],
							    needs));
	}
	return THEROCK_OK;
}

/* A profile is asked only of a file that needs the vendor's libraries, and for its own depth. */
static therock_status expected_of(therock_ctx *ctx, const struct job *job,
				  const struct therock_wheel_member *member,
				  const therock_list *needed, therock_list **expected)
{
	therock_rpath_options rpath;
	bool needs;

	if (!job->options.rpath || member->scheme != THEROCK_WHEEL_SITE)
		return THEROCK_OK;
	TRY(needs_vendor(ctx, needed, &needs));
	TRY(therock_options_read(ctx, &rpath, sizeof rpath, job->options.rpath));
	if (!rpath.depths && !rpath.for_path)
		rpath.for_path = member->path;
	return needs ? therock_rpath_entries(ctx, &rpath, expected) : THEROCK_OK;
}

static therock_status check_member(therock_ctx *ctx, struct job *job,
				   const struct therock_wheel_member *member, const char *name,
				   struct results *results)
{
	AUTO(therock_list_freep) therock_list *expected = NULL;
	struct therock_file_facts facts;

	TRY(describe(ctx, job, 0, member, &facts));
	if (facts.is_rocm)
		TRY(therock_list_add(ctx, &job->bundled, member->name));
	TRY(expected_of(ctx, job, member, facts.needed, &expected));
	for (size_t i = 0; i < job->count; i++) {
		TRY(therock_layout_path(ctx, &job->layouts[i], member, &results->paths[i]));
		TRY(therock_checker_run(
			ctx, job->checkers[i],
			&(struct therock_subject){ results->paths[i], name, expected },
			&results->reports[i]));
	}
	return THEROCK_OK;
}

static therock_status report_member(therock_ctx *ctx, struct job *job,
				    const struct therock_wheel_member *member,
				    therock_placement_fn fn, void *data)
{
	struct therock_placement placements[THEROCK_LAYOUT_COUNT];
	AUTO(clear_results) struct results results = { 0 };
	AUTO_FREE char *name = NULL;

	TRY(name_of(ctx, &job->unpacked, member, &name));

	const therock_status status = check_member(ctx, job, member, name, &results);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	for (size_t i = 0; i < job->count; i++)
		placements[i] = (struct therock_placement){ job->layouts[i].name, results.paths[i],
							    results.reports[i] };
	fn(data, name, placements, status == THEROCK_OK ? job->count : 0);
	return THEROCK_OK;
}

static therock_status add_problem(void *data, const struct therock_wheel_problem *problem)
{
	const struct job *const job = data;

	if (therock_report_finding_count(job->report) >= MAX_PROBLEMS &&
	    problem->fault != THEROCK_WHEEL_BAD_TAG)
		return THEROCK_OK;
	return therock_report_add(job->ctx, job->report,
				  problem->fault == THEROCK_WHEEL_BAD_TAG ? "tag-mismatch"
									  : "record-mismatch",
				  THEROCK_SEVERITY_ERROR, problem->fix, "%s", problem->message);
}

static therock_status check_archive(therock_ctx *ctx, struct job *job)
{
	AUTO_FREE char *some = NULL;

	TRY(therock_report_new(ctx, &job->report));
	TRY(therock_list_some(ctx, &job->bundled, FEW, "", &some));
	if (job->bundled.count)
		TRY(therock_report_add(
			ctx, job->report, "bundled-rocm", THEROCK_SEVERITY_ERROR,
			THEROCK_WHEEL_FIX_BUNDLED,
			"the wheel carries ROCm's own libraries, which clash with the copies that other packages load: %s",
			some));
	TRY(therock_wheel_verify(ctx, job->unpacked.wheel, add_problem, job));
	return therock_checker_conclude(ctx, job->checkers[0], job->unpacked.path, job->report);
}

therock_status therock_wheel_check(therock_ctx *ctx, const char *wheel, const char *site,
				   const therock_check_options *options, therock_placement_fn fn,
				   void *data)
{
	AUTO(clear_job) struct job job = { .ctx = ctx };
	const struct therock_wheel_member *member;

	TRY(therock_options_read(ctx, &job.options, sizeof job.options, options));
	TRY(therock_unpack(ctx, wheel, &job.unpacked));
	TRY(make_policy(ctx, &job));
	while (job.count < (site ? 1 : THEROCK_LAYOUT_COUNT)) {
		TRY(add_layout(ctx, &job, site));
		TRY(add_importers(ctx, &job, job.count - 1));
	}
	for (size_t i = 0; (member = therock_wheel_get(job.unpacked.wheel, i)); i++)
		if (member->kind != THEROCK_WHEEL_PLAIN)
			TRY(report_member(ctx, &job, member, fn, data));
	therock_unpacked_remove(&job.unpacked);
	TRY(check_archive(ctx, &job));
	fn(data, wheel, &(struct therock_placement){ .report = job.report }, 1);
	return THEROCK_OK;
}
