/* SPDX-License-Identifier: MIT */
/* The finding missing-library, and the search for its cause. */
#include "check/installed.h"
#include "check/nearby.h"
#include "check/packages.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/runpath.h"
#include "install/hint.h"
#include "install/sdk.h"

#define CODE "missing-library"

struct inquiry {
	struct therock_audit *audit;
	const struct therock_edge *edge;
	const char *asker;
	therock_list searched; /* the directories that the loader tried */
	therock_list others;   /* those that may hold it, the likeliest first */
	char *cause;           /* follows "is not found" */
	char *fix;
};

static void clear_inquiry(struct inquiry *inquiry)
{
	therock_list_clear(&inquiry->searched);
	therock_list_clear(&inquiry->others);
	free(inquiry->cause);
	free(inquiry->fix);
}

static struct therock_view *view_of(const struct inquiry *inquiry)
{
	return &inquiry->audit->checker->loader.view;
}

/* Whether an entry would lead to dir, if it went up by another number of directories. */
static bool differs_in_depth(const char *entry, const char *dir)
{
	const size_t origin = therock_runpath_token(entry, "ORIGIN");
	const char *rest = entry + origin;

	while (therock_after(rest, "/../"))
		rest += strlen("/..");
	return origin && therock_sdk_find(rest) && therock_ends_with(dir, rest);
}

static therock_status why_unreached(therock_ctx *ctx, const struct inquiry *inquiry,
				    const struct therock_node *dir, const char **why)
{
	const struct therock_object *const first = inquiry->audit->objects[0];
	const struct therock_image *const asker = inquiry->edge->from->image;
	const char *const list = asker->links.runpath ? asker->links.runpath : asker->links.rpath;
	AUTO_LIST therock_list entries = { 0 };
	bool inherited = false;
	bool depth = false;

	TRY(therock_entries_split(ctx, inquiry->asker, list, &entries));
	EACH(entry, &entries)
		depth |= differs_in_depth(entry, dir->path);
	for (size_t i = 0; first->places && i < first->places->count; i++)
		inherited |= first->places->items[i].dir == dir && inquiry->edge->from != first;
	if (inherited)
		*why = "the checked file's list has that directory, but a RUNPATH is not "
		       "inherited, and a library that has one inherits no RPATH";
	else if (strstr(dir->path, "/python3") && strstr(asker->node->path, "/python3") &&
		 !strstr(dir->path, "/lib64/python3") !=
			 !strstr(asker->node->path, "/lib64/python3"))
		*why = "the environment is split between lib and lib64";
	else if (depth)
		*why = "the list does not reach it from the file's depth";
	else if (!list)
		*why = "the file has no RUNPATH";
	else if (therock_ends_with(dir->path, "/rocm_sysdeps/lib"))
		*why = "ROCm keeps its own dependencies in rocm_sysdeps/lib, which the list lacks";
	else if (therock_sdk_kind(dir->path) == THEROCK_SDK_FAMILY)
		*why = "the list does not reach that GPU family's wheel";
	else
		*why = "the list has no entry for that directory";
	return THEROCK_OK;
}

/* Sets the fix if the library is one that a package such as torch loads for its extensions. */
static therock_status advise_host(therock_ctx *ctx, struct inquiry *inquiry)
{
	AUTO_LIST therock_list patterns = { 0 };
	AUTO_FREE char *option = NULL;
	const char *host;

	TRY(therock_host_of_library(ctx, inquiry->edge->name, &host, &patterns));
	if (!host)
		return THEROCK_OK;
	TRY(therock_list_join(ctx, &patterns, ",", &option));
	TRY(therock_shell_word(ctx, option, &option));
	return therock_sprintf(ctx, &inquiry->fix,
			       "%s supplies it, so do not bundle it: import %s first, and check "
			       "with: therock check --provided=%s",
			       host, host, option);
}

static therock_status explain_elsewhere(therock_ctx *ctx, struct inquiry *inquiry,
					const struct therock_node *dir)
{
	const struct therock_object *const asker = inquiry->edge->from;
	AUTO_FREE char *package = NULL;
	const char *why;

	TRY(why_unreached(ctx, inquiry, dir, &why));
	TRY(therock_checker_package_of(ctx, inquiry->audit->checker, asker->image->node, dir,
				       &package));
	if (!package) {
		TRY(therock_sprintf(ctx, &inquiry->cause, ", but %s has it: %s", dir->path, why));
		return therock_audit_advise_entry(ctx, inquiry->audit, asker, dir, &inquiry->fix);
	}
	TRY(therock_sprintf(ctx, &inquiry->cause, ", but the package %s has it, in %s", package,
			    dir->path));
	TRY(advise_host(ctx, inquiry));
	if (inquiry->fix)
		return THEROCK_OK;
	TRY(therock_audit_advise_entry(ctx, inquiry->audit, asker, dir, &inquiry->fix));
	return therock_sprintf(ctx, &inquiry->fix, "require %s, and %s", package, inquiry->fix);
}

static therock_status look_elsewhere(therock_ctx *ctx, struct inquiry *inquiry)
{
	EACH(path, &inquiry->others) {
		struct therock_candidate found;

		TRY(therock_audit_try_dir(ctx, inquiry->audit, path, inquiry->edge->name, &found));
		if (found.dir && !therock_list_has(&inquiry->searched, found.dir->path))
			return explain_elsewhere(ctx, inquiry, found.dir);
	}
	return THEROCK_OK;
}

static bool is_other_version(const char *wanted, const char *name)
{
	const char *const end = strstr(wanted, ".so");
	const size_t length = end ? (size_t)(end - wanted) + strlen(".so") : 0;

	return end && strncmp(wanted, name, length) == 0 && name[length] == '.' &&
	       strcmp(wanted, name) != 0;
}

static therock_status try_version(therock_ctx *ctx, struct inquiry *inquiry, const char *path,
				  const char *name)
{
	const char *const wanted = inquiry->edge->name;
	const char *const rest = therock_after(name, wanted);
	struct therock_candidate found = { 0 };

	if (!inquiry->cause && is_other_version(wanted, name))
		TRY(therock_audit_try_dir(ctx, inquiry->audit, path, name, &found));
	if (!found.dir)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &inquiry->cause, "; only another version is there: %s/%s", path,
			    name));
	if (rest && *rest == '.' && !therock_ends_with(wanted, ".so"))
		return therock_sprintf(ctx, &inquiry->fix,
				       "make the link %s to it, as ldconfig does", wanted);
	return therock_sprintf(ctx, &inquiry->fix,
			       "install the release that has %s, or build %s against this one",
			       wanted, inquiry->asker);
}

static therock_status look_for_versions(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_system *const system = inquiry->audit->closure.system;
	AUTO_FREE char *path = NULL;

	TRY(therock_list_add_all(ctx, &inquiry->searched, therock_list_items(&inquiry->others)));
	EACH(place, &inquiry->searched) {
		const therock_list *names = NULL;
		struct therock_node *dir;

		TRY(therock_view_find(ctx, view_of(inquiry), NULL, place, &dir));
		if (therock_node_is(dir, S_IFDIR) && !inquiry->cause)
			TRY(therock_view_names(ctx, dir, &names));
		EACH(name, names)
			TRY(try_version(ctx, inquiry, dir->path, name));
	}
	for (size_t i = 0; i < system->cached_count && !inquiry->cause; i++) {
		if (!is_other_version(inquiry->edge->name, system->cached[i].name))
			continue;
		TRY(therock_sprintf(ctx, &path, "%s%s", view_of(inquiry)->sysroot,
				    system->cached[i].path));
		TRY(therock_path_dir(ctx, path, &path));
		TRY(try_version(ctx, inquiry, path, system->cached[i].name));
	}
	return THEROCK_OK;
}

static therock_status explain_passed_over(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_image *const image = inquiry->edge->foreign;
	const struct therock_machine_name ours =
		therock_machine_name(inquiry->audit->closure.system->abi);

	if (!image->is_elf) {
		TRY(therock_sprintf(ctx, &inquiry->cause, ": %s", image->problem));
		return therock_strdup(ctx, &inquiry->fix, "make that file readable");
	}
	TRY(therock_sprintf(ctx, &inquiry->cause, ": %s is for %s, not %s", image->node->path,
			    therock_machine_name(image->abi).text, ours.text));
	return therock_sprintf(
		ctx, &inquiry->fix,
		"install the library for %s, or name that machine's files with --sysroot=DIR",
		ours.text);
}

static therock_status advise_rocm(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_object *const asker = inquiry->edge->from;
	const char *const name = inquiry->edge->name;
	const therock_install *install = NULL;
	AUTO_FREE char *hint = NULL;

	if (asker->image->rocm)
		TRY(therock_checker_install_at(ctx, inquiry->audit->checker, asker->origin,
					       &install));
	if (!install)
		TRY(therock_checker_install_for(ctx, inquiry->audit->checker, asker->image->node,
						&install));
	if (therock_after(name + therock_library_stem_length(name), ".so"))
		TRY(therock_hint_library(ctx, install, name, &hint));
	if (!hint)
		return therock_sprintf(
			ctx, &inquiry->fix,
			"that is auditwheel's name for a bundled copy; build %s again, "
			"and give auditwheel the options of 'therock wheel excludes'",
			inquiry->asker);
	if (asker->image->rocm || asker->image->links.runpath || asker->image->links.rpath)
		return therock_strdup(ctx, &inquiry->fix, hint);
	return therock_sprintf(ctx, &inquiry->fix, "link with $(therock-config --rpaths), and %s",
			       hint);
}

static therock_status give_general_fix(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_system *const system = inquiry->audit->closure.system;
	const char *fix =
		"install it, or add its directory to the RUNPATH with 'therock patch --add=DIR'";
	AUTO_FREE char *rocm = NULL;

	TRY(advise_host(ctx, inquiry));
	if (inquiry->fix)
		return THEROCK_OK;
	TRY(therock_rocm_stem(ctx, inquiry->edge->name, &rocm));
	if (strchr(inquiry->edge->name, '/'))
		fix = "give that library a SONAME and link again, so that only its name is recorded";
	else if (!system->loader && !therock_abi_is_native(system->abi) &&
		 !inquiry->edge->from->image->node->placed)
		fix = "the file is for another machine: name that machine's files with "
		      "--sysroot=DIR";
	else if (rocm)
		return advise_rocm(ctx, inquiry);
	else if (inquiry->audit->checker->loader.other_machine || inquiry->edge->barred)
		fix = "put it in the wheel with 'auditwheel repair $(therock wheel excludes WHEEL) "
		      "WHEEL'; if another package supplies it, check with --provided or --site";
	return therock_strdup(ctx, &inquiry->fix, fix);
}

static therock_status find_cause(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_edge *const edge = inquiry->edge;

	if (!strchr(edge->name, '/')) {
		TRY(therock_audit_searched_dirs(ctx, inquiry->audit, edge->from,
						&inquiry->searched));
		TRY(therock_audit_other_dirs(ctx, inquiry->audit, edge->from, edge->name,
					     &inquiry->others));
		TRY(look_elsewhere(ctx, inquiry));
	}
	if (!inquiry->cause && edge->barred)
		TRY(therock_sprintf(ctx, &inquiry->cause,
				    ": this machine has %s, but the tag %s does not let a wheel "
				    "count on it",
				    edge->barred->node->path,
				    inquiry->audit->checker->loader.policy->name));
	if (!inquiry->cause && edge->foreign)
		TRY(explain_passed_over(ctx, inquiry));
	return inquiry->cause || strchr(edge->name, '/') ? THEROCK_OK
							 : look_for_versions(ctx, inquiry);
}

static therock_status report_edge(therock_ctx *ctx, struct therock_audit *audit,
				  const struct therock_edge *edge)
{
	AUTO(clear_inquiry)
	struct inquiry inquiry = { audit, edge, .asker = therock_object_name(edge->from) };
	const char *const how = edge->opened_later ? "opened at run time" : "needed";

	if (edge->refusal)
		return therock_report_add(
			ctx, audit->report, edge->unmappable ? "unloadable" : CODE,
			THEROCK_SEVERITY_ERROR,
			edge->unmappable
				? THEROCK_UNLOADABLE_FIX
				: "replace or remove that file: the loader looks no further",
			"%s, %s by %s, cannot be loaded: %s", edge->name, how, inquiry.asker,
			edge->refusal);
	if (audit->report->finding_count < THEROCK_MAX_EXPLAINED)
		TRY(find_cause(ctx, &inquiry));
	if (!inquiry.fix)
		TRY(give_general_fix(ctx, &inquiry));
	return therock_report_add(ctx, audit->report, CODE, THEROCK_SEVERITY_ERROR, inquiry.fix,
				  "%s, %s by %s, is not found%s", edge->name, how, inquiry.asker,
				  inquiry.cause ? inquiry.cause : "");
}

static therock_status check_interpreter(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_image *const image = audit->objects[0]->image;
	const struct therock_node *const loader = audit->closure.system->loader;

	if (audit->closure.interpreter || (loader && loader->placed) || !image->links.interpreter ||
	    !image->is_program)
		return THEROCK_OK;
	return therock_report_add(
		ctx, audit->report, CODE, THEROCK_SEVERITY_ERROR,
		"install the C library that it was built for, or name that system's "
		"files with --sysroot=DIR",
		"%s, the interpreter of %s, is not found", image->links.interpreter,
		therock_object_name(audit->objects[0]));
}

/* A library that was already missing may, for another asker, meet a file that is in the way. */
static bool needs_finding(const struct therock_audit *audit, const therock_dependency *dependency,
			  const struct therock_edge *edge)
{
	const therock_report *const report = audit->report;

	if (dependency->path || !dependency->repeat)
		return !dependency->path;
	if (!edge->refusal || report->finding_count >= THEROCK_MAX_EXPLAINED)
		return false;
	for (size_t i = 0; i < report->finding_count; i++)
		if (therock_ends_with(report->findings[i].message, edge->refusal))
			return false;
	return true;
}

therock_status therock_audit_missing(therock_ctx *ctx, struct therock_audit *audit)
{
	TRY(check_interpreter(ctx, audit));
	for (size_t i = 0; i < audit->report->dependency_count; i++)
		if (needs_finding(audit, &audit->report->dependencies[i], audit->edges[i]))
			TRY(report_edge(ctx, audit, audit->edges[i]));
	return THEROCK_OK;
}
