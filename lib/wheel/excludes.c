/* SPDX-License-Identifier: MIT */
/* The libraries that auditwheel must leave out. It follows them as this machine's loader would. */
#include "check/checker.h"
#include "check/packages.h"
#include "core/path.h"
#include "patch/merge.h"
#include "wheel/layout-place.h"
#include "wheel/manylinux.h"

struct search {
	const char *platform;
	struct therock_layout layout;
	therock_list own; /* the file names of the wheel's binaries */
	therock_list *names;
};

static void clear_search(struct search *search)
{
	therock_layout_clear(&search->layout);
	therock_list_clear(&search->own);
}

/* A library that we do not know by name is still ROCm's if it is found there. */
static therock_status must_stay_out(therock_ctx *ctx, const struct search *search,
				    const therock_dependency *dependency, bool *out)
{
	const char *const name = therock_dependency_name(dependency);
	const char *const path = therock_dependency_path(dependency);
	AUTO_LIST therock_list patterns = { 0 };
	const char *host;
	bool of_system;

	*out = false;
	TRY(therock_is_system_library(ctx, name, &of_system));
	if (of_system || therock_list_has(&search->own, name))
		return THEROCK_OK;
	TRY(therock_wheel_is_vendor_library(ctx, search->platform, name, out));
	if (!*out && !path)
		TRY(therock_wheel_comes_with(ctx, search->platform, name, out));
	TRY(therock_host_of_library(ctx, name, &host, &patterns));
	*out |= host != NULL;
	*out |= path && strcmp(search->platform, "rocm") == 0 && therock_leads_to_rocm(path);
	return THEROCK_OK;
}

/* auditwheel does not follow a library that it leaves out. */
static bool is_followed(const struct search *search, const therock_dependency *dependency)
{
	while ((dependency = therock_dependency_parent(dependency)))
		if (therock_list_has(search->names, therock_dependency_name(dependency)))
			return false;
	return true;
}

static therock_status add_member(therock_ctx *ctx, const struct search *search,
				 therock_checker *checker, const char *wheel,
				 const struct therock_wheel_member *member)
{
	AUTO(therock_report_freep) therock_report *report = NULL;
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *path = NULL;
	const therock_dependency *dependency;

	TRY(therock_sprintf(ctx, &name, "%s/%s", wheel, member->name));
	TRY(therock_layout_path(ctx, &search->layout, member, &path));
	TRY(therock_checker_run(ctx, checker, &(struct therock_subject){ path, name, NULL },
				&report));
	for (size_t i = 0; (dependency = therock_report_dependency(report, i)); i++) {
		bool out = false;

		if (is_followed(search, dependency))
			TRY(must_stay_out(ctx, search, dependency, &out));
		if (out)
			TRY(therock_list_add_unique(ctx, search->names,
						    therock_dependency_name(dependency)));
	}
	return THEROCK_OK;
}

therock_status therock_wheel_excludes(therock_ctx *ctx, const char *wheel, const char *platform,
				      therock_list *names)
{
	AUTO_UNPACKED struct therock_unpacked unpacked = { 0 };
	AUTO(clear_search) struct search search = { .platform = platform, .names = names };
	AUTO(therock_checker_freep) therock_checker *checker = NULL;
	const struct therock_wheel_member *member;

	TRY(therock_unpack(ctx, wheel, &unpacked));
	TRY(therock_layout_make(ctx, &unpacked, NULL, 0, &search.layout));
	TRY(therock_checker_new(ctx, NULL, THEROCK_CHECKER_DEPENDENCIES_ONLY, &checker));
	TRY(therock_layout_place(ctx, &search.layout, &unpacked, therock_checker_view(checker)));
	for (size_t i = 0; (member = therock_wheel_get(unpacked.wheel, i)); i++)
		if (member->kind == THEROCK_WHEEL_BINARY)
			TRY(therock_list_add(ctx, &search.own, therock_path_base(member->path)));
	for (size_t i = 0; (member = therock_wheel_get(unpacked.wheel, i)); i++)
		if (member->kind == THEROCK_WHEEL_BINARY)
			TRY(add_member(ctx, &search, checker, wheel, member));
	therock_list_sort(names, strcmp);
	return THEROCK_OK;
}
