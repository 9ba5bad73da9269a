/* SPDX-License-Identifier: MIT */
/* What a file on the disk finds through its list, by the model of the loader. */
#include "check/checker.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"
#include "install/install.h"
#include "patch/merge.h"

/* Whether one of the entries leads from the file at path to a library. */
static therock_status reaches(therock_ctx *ctx, const char *path, const therock_list *entries,
			      const char *library, bool *found)
{
	AUTO_FREE char *origin = NULL;
	AUTO_FREE char *file = NULL;

	*found = false;
	TRY(therock_path_dir(ctx, path, &origin));
	for (const char *const *entry = therock_list_items(entries); *entry && !*found; entry++) {
		const size_t token = therock_runpath_token(*entry, "ORIGIN");

		TRY(therock_sprintf(ctx, &file, "%s%s/%s",
				    token ? origin : therock_ctx_sysroot(ctx), *entry + token,
				    library));
		*found = therock_is_file(file);
	}
	return THEROCK_OK;
}

/* The entry of entries that led to a dependency, or NULL. Only a DT_RPATH serves other files. */
static const char *entry_of(const therock_dependency *dependency, const therock_list *entries)
{
	const char *const entry = therock_dependency_entry(dependency);

	if (!entry || !therock_list_has(entries, entry))
		return NULL;
	if (therock_dependency_parent(dependency) &&
	    strcmp(therock_dependency_via(dependency), "rpath") != 0)
		return NULL;
	return entry;
}

static therock_status add_dependency(therock_ctx *ctx, const char *path,
				     struct therock_merge *merge,
				     const therock_dependency *dependency)
{
	const char *const library = therock_dependency_name(dependency);
	const char *const entry = entry_of(dependency, &merge->old);
	const bool direct = !therock_dependency_parent(dependency);
	bool found = false;
	bool is_rocm;

	TRY(therock_library_is_rocm(ctx, library, &is_rocm));
	if (!therock_dependency_path(dependency) || (direct && is_rocm) ||
	    (entry && therock_leads_to_rocm(entry) && strcmp(library, THEROCK_OPENMP_LIBRARY) == 0))
		TRY(therock_list_add(ctx, &merge->needed, library));
	if (!entry)
		return THEROCK_OK;

	/* The profile is there to replace the ROCm of the build, unless that is a released one. */
	const bool relative = therock_runpath_token(entry, "ORIGIN");
	if (relative ? therock_runpath_kind(entry) == THEROCK_RUNPATH_SANDBOX
		     : is_rocm && !therock_after(entry, "/opt/rocm"))
		return THEROCK_OK;
	if (is_rocm || therock_leads_to_rocm(entry))
		TRY(reaches(ctx, path, &merge->profile, library, &found));
	return found ? THEROCK_OK : therock_list_add(ctx, &merge->in_use, entry);
}

static therock_status trace(therock_ctx *ctx, const char *path, therock_report **report)
{
	AUTO(therock_checker_freep) therock_checker *checker = NULL;

	TRY(therock_checker_new(ctx, NULL,
				THEROCK_CHECKER_OTHER_MACHINE | THEROCK_CHECKER_DEPENDENCIES_ONLY,
				&checker));
	return therock_checker_run(ctx, checker, &(struct therock_subject){ path, path, NULL },
				   report);
}

therock_status therock_merge_probe(therock_ctx *ctx, const char *path, struct therock_merge *merge,
				   therock_report **report)
{
	const therock_dependency *dependency;
	const therock_status status = trace(ctx, path, report);

	if (status == THEROCK_E_NO_MEMORY)
		return status;
	if (status != THEROCK_OK) {
		*report = NULL;
		return THEROCK_OK;
	}
	for (size_t i = 0; (dependency = therock_report_dependency(*report, i)); i++)
		if (!therock_dependency_is_repeat(dependency))
			TRY(add_dependency(ctx, path, merge, dependency));
	return THEROCK_OK;
}

therock_status therock_merge_note_lost(therock_ctx *ctx, const char *path,
				       const therock_report *report, const therock_list *list,
				       const therock_list *dropped)
{
	const therock_dependency *dependency;
	AUTO_LIST therock_list noted = { 0 };

	for (size_t i = 0; report && (dependency = therock_report_dependency(report, i)); i++) {
		const char *const entry = entry_of(dependency, dropped);
		bool found = true;

		if (entry && !therock_list_has(&noted, entry) && !therock_is_default_dir(entry))
			TRY(reaches(ctx, path, list, therock_dependency_name(dependency), &found));
		if (found)
			continue;
		TRY(therock_list_add(ctx, &noted, entry));
		therock_log(
			ctx, THEROCK_LOG_NOTE,
			"%s: %s was found through '%s', but the new search list does not find it\n"
			"  if the file must still run from this directory, add that entry again",
			path, therock_dependency_name(dependency), entry);
	}
	return THEROCK_OK;
}
