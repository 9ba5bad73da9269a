/* SPDX-License-Identifier: MIT */
/* The finding missing-library, and the search for its cause. */
#include "check/audit.h"
#include "core/path.h"
#include "core/text.h"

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

static therock_status add_places(therock_ctx *ctx, const struct therock_places *places,
				 therock_list *dirs)
{
	for (size_t i = 0; places && i < places->count; i++)
		if (!places->items[i].subdir)
			TRY(therock_list_add(ctx, dirs, places->items[i].dir->path));
	return THEROCK_OK;
}

static therock_status list_dirs(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_object *const asker = inquiry->edge->from;
	const struct therock_view *const view = view_of(inquiry);
	therock_list *const others = &inquiry->others;
	struct therock_source source = { 0 };

	while (therock_closure_next_source(&inquiry->audit->closure, asker, &source))
		TRY(add_places(ctx, source.places, &inquiry->searched));
	TRY(therock_list_drop_repeats(ctx, &inquiry->searched));
	TRY(add_places(ctx, inquiry->audit->objects[0]->places, others));
	TRY(therock_list_add(ctx, others, asker->image->node->parent->path));
	for (size_t i = 0; i < view->placed_count; i++)
		if (strcmp(therock_path_base(view->placed[i]->path), inquiry->edge->name) == 0)
			TRY(therock_list_add(ctx, others, view->placed[i]->parent->path));
	EACH(dir, &inquiry->searched)
		TRY(therock_list_addf(ctx, others, "%s/rocm_sysdeps/lib", dir));
	return therock_checker_rocm_dirs(ctx, inquiry->audit->checker, asker->image->node, others);
}

/* Sets *dir if it has a library of that name that the loader would take. */
static therock_status holds(therock_ctx *ctx, const struct inquiry *inquiry, const char *path,
			    const char *name, struct therock_node **dir)
{
	struct therock_loader *const loader = &inquiry->audit->checker->loader;
	struct therock_node *file = NULL;
	struct therock_image *image = NULL;

	TRY(therock_view_find(ctx, &loader->view, NULL, path, dir));
	if (*dir)
		TRY(therock_view_find(ctx, &loader->view, *dir, name, &file));
	if (therock_node_is(file, S_IFREG))
		TRY(therock_loader_image(ctx, loader, file, file->path, &image));
	if (!image || image->problem ||
	    (loader->without_rocm && image->rocm && !image->node->placed) ||
	    (image->is_elf && !therock_abi_same(image->abi, inquiry->audit->closure.system->abi)))
		*dir = NULL;
	return THEROCK_OK;
}

static bool is_above(const struct therock_node *dir, const struct therock_node *node)
{
	return therock_path_below(node->path, dir->path) != NULL;
}

/* The entry that leads from origin to dir: a relative one, if the two are installed together. */
static therock_status entry_to(therock_ctx *ctx, const struct therock_view *view,
			       const struct therock_node *origin, const struct therock_node *dir,
			       char **entry)
{
	const char *const inside = therock_path_below(dir->path, view->sysroot);
	const bool in_site =
		dir->placed || strstr(dir->path, "/_rocm_sdk_") || strstr(dir->path, "-packages/");
	const struct therock_node *common = origin;

	TRY(therock_strdup(ctx, entry, "$ORIGIN"));
	for (; !is_above(common, dir); common = common->parent)
		TRY(therock_sprintf(ctx, entry, "%s/..", *entry));

	const char *const rest = dir->path + strlen(common->path);
	const char *const lib = strstr(rest, "/lib");
	/* Two sites of one environment part at its lib directory, or below it. */
	const bool together = in_site && (!strstr(rest, "-packages/") || lib == rest ||
					  therock_after(rest, "/python"));
	if ((common == origin || together) && strlen(common->path) > strlen(view->sysroot))
		return therock_sprintf(ctx, entry, "%s%s", *entry, rest);
	return therock_strdup(ctx, entry, inside ? inside : dir->path);
}

static const char *why_unreached(const struct inquiry *inquiry, const struct therock_node *dir)
{
	const struct therock_places *const first = inquiry->audit->objects[0]->places;
	const char *const asker = inquiry->edge->from->image->node->path;

	for (size_t i = 0; first && i < first->count; i++)
		if (first->items[i].dir == dir && inquiry->edge->from != inquiry->audit->objects[0])
			return "the checked file's list has that directory, but a RUNPATH is not "
			       "inherited, and a library that has one inherits no RPATH";
	if (therock_ends_with(dir->path, "/rocm_sysdeps/lib"))
		return "ROCm keeps its own dependencies in rocm_sysdeps/lib, which the list lacks";
	if (strstr(dir->path, "/python3") && strstr(asker, "/python3") &&
	    !strstr(dir->path, "/lib64/python3") != !strstr(asker, "/lib64/python3"))
		return "the environment is split between lib and lib64";
	if (strstr(dir->path, "/_rocm_sdk_libraries_"))
		return "the list does not reach that GPU family's wheel";
	return strstr(dir->path, "/_rocm_sdk_") ? "the list does not reach it from the file's depth"
						: "no search list reaches that directory";
}

static therock_status explain_elsewhere(therock_ctx *ctx, struct inquiry *inquiry,
					const struct therock_node *dir)
{
	AUTO_LIST therock_list words = { 0 };
	AUTO_FREE char *entry = NULL;
	AUTO_FREE char *quoted = NULL;
	struct therock_node *origin;

	TRY(therock_sprintf(ctx, &inquiry->cause, ", but %s has it: %s", dir->path,
			    why_unreached(inquiry, dir)));
	TRY(therock_view_find(ctx, view_of(inquiry), NULL, inquiry->edge->from->origin, &origin));
	TRY(entry_to(ctx, view_of(inquiry), origin ? origin : view_of(inquiry)->top, dir, &entry));
	if (inquiry->edge->from->image->node->placed)
		return therock_sprintf(ctx, &inquiry->fix, "%s the RUNPATH of %s the entry %s",
				       strstr(entry, "/_rocm_sdk_")
					       ? "run 'therock wheel repair', or give"
					       : "give",
				       inquiry->asker, entry);
	TRY(therock_list_addf(ctx, &words, "--add=%s", entry));
	TRY(therock_list_add(ctx, &words, inquiry->edge->from->path));
	if (therock_flags_text(ctx, &words, THEROCK_FORMAT_SHELL, &quoted) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	if (!quoted || strchr(entry, ':'))
		return therock_strdup(ctx, &inquiry->fix,
				      "rename that directory, and add it to the RUNPATH");
	return therock_sprintf(ctx, &inquiry->fix, "add it to the list: therock patch %s", quoted);
}

static therock_status look_elsewhere(therock_ctx *ctx, struct inquiry *inquiry)
{
	EACH(path, &inquiry->others) {
		struct therock_node *dir;

		TRY(holds(ctx, inquiry, path, inquiry->edge->name, &dir));
		if (dir && !therock_list_has(&inquiry->searched, dir->path))
			return explain_elsewhere(ctx, inquiry, dir);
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
	struct therock_node *dir = NULL;

	if (!inquiry->cause && is_other_version(wanted, name))
		TRY(holds(ctx, inquiry, path, name, &dir));
	if (!dir)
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

static therock_status give_general_fix(therock_ctx *ctx, struct inquiry *inquiry)
{
	const struct therock_system *const system = inquiry->audit->closure.system;
	const char *fix =
		"install it, or add its directory to the RUNPATH with 'therock patch --add=DIR'";
	AUTO_FREE char *rocm = NULL;

	TRY(therock_rocm_stem(ctx, inquiry->edge->name, &rocm));
	if (strchr(inquiry->edge->name, '/'))
		fix = "give that library a SONAME and link again, so that only its name is "
		      "recorded";
	else if (!system->loader && !therock_abi_is_native(system->abi))
		fix = "the file is for another machine: name that machine's files with "
		      "--sysroot=DIR";
	else if (rocm)
		fix = "install ROCm (pip install 'rocm[libraries]', or the distribution's "
		      "packages), "
		      "and link with $(therock-config --rpaths)";
	else if (inquiry->audit->checker->loader.without_rocm)
		fix = "put it in the wheel, as auditwheel does; if another package brings it, "
		      "check "
		      "with --site=DIR";
	return therock_strdup(ctx, &inquiry->fix, fix);
}

static therock_status find_cause(therock_ctx *ctx, struct inquiry *inquiry)
{
	if (strchr(inquiry->edge->name, '/'))
		return THEROCK_OK;
	TRY(list_dirs(ctx, inquiry));
	TRY(look_elsewhere(ctx, inquiry));
	if (!inquiry->cause && inquiry->edge->foreign)
		TRY(explain_passed_over(ctx, inquiry));
	return inquiry->cause ? THEROCK_OK : look_for_versions(ctx, inquiry);
}

static therock_status report_edge(therock_ctx *ctx, struct therock_audit *audit,
				  const struct therock_edge *edge)
{
	AUTO(clear_inquiry)
	struct inquiry inquiry = { audit, edge, .asker = therock_object_name(edge->from) };

	if (edge->refusal)
		return therock_report_add(
			ctx, audit->report, CODE, THEROCK_SEVERITY_ERROR,
			"replace or remove that file: the loader looks no further",
			"%s, needed by %s, cannot be loaded: %s", edge->name, inquiry.asker,
			edge->refusal);
	if (audit->report->finding_count < THEROCK_MAX_EXPLAINED)
		TRY(find_cause(ctx, &inquiry));
	if (!inquiry.fix)
		TRY(give_general_fix(ctx, &inquiry));
	return therock_report_add(ctx, audit->report, CODE, THEROCK_SEVERITY_ERROR, inquiry.fix,
				  "%s, needed by %s, is not found%s", edge->name, inquiry.asker,
				  inquiry.cause ? inquiry.cause : "");
}

static therock_status check_interpreter(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_image *const image = audit->objects[0]->image;
	const struct therock_node *const loader = audit->closure.system->loader;

	if (audit->closure.interpreter || (loader && loader->placed) || !image->links.interpreter ||
	    !therock_elf_is_program(&image->header, &image->links))
		return THEROCK_OK;
	return therock_report_add(
		ctx, audit->report, CODE, THEROCK_SEVERITY_ERROR,
		"install the C library that it was built for, or name that system's "
		"files with --sysroot=DIR",
		"%s, the interpreter of %s, is not found", image->links.interpreter,
		therock_object_name(audit->objects[0]));
}

/* A library that was already missing may, for another asker, meet a file that is in the way. */
static bool is_news(const struct therock_audit *audit, const therock_dependency *dependency,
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
	const therock_dependency *dependency = audit->report->dependencies;

	TRY(check_interpreter(ctx, audit));
	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];

		for (size_t j = 0; j < object->image->links.needed.count; j++) {
			const struct therock_edge *const edge =
				&audit->closure.edges[object->first_edge + j];

			if (is_news(audit, dependency++, edge))
				TRY(report_edge(ctx, audit, edge));
		}
	}
	return THEROCK_OK;
}
