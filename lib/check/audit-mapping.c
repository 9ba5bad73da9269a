/* SPDX-License-Identifier: MIT */
/* Findings on files that were found: unloadable, exec-stack and soname-mismatch. */
#include "check/nearby.h"
#include "core/text.h"

static therock_status report_stack(therock_ctx *ctx, struct therock_audit *audit,
				   const struct therock_object *object)
{
	const bool unmarked = object->image->stack == THEROCK_STACK_UNMARKED;
	AUTO_FREE char *file = NULL;
	AUTO_FREE char *fix = NULL;

	TRY(therock_shell_word(
		ctx, object->image->node->placed ? therock_object_name(object) : object->path,
		&file));
	TRY(therock_sprintf(
		ctx, &fix, "link it with -Wl,-z,noexecstack, or run: patchelf --clear-execstack %s",
		file));
	return therock_report_add(
		ctx, audit->report, "exec-stack", THEROCK_SEVERITY_WARNING, fix,
		"%s %s an executable stack, so glibc 2.41 and later refuse to "
		"dlopen it",
		object == audit->objects[0] ? therock_object_name(object) : object->path,
		unmarked ? "has no GNU_STACK header, and thus needs" : "asks for");
}

/* The libraries of this machine are for this machine's glibc, so only that one counts for them. */
static therock_status check_stacks(therock_ctx *ctx, struct therock_audit *audit)
{
	const bool strict = audit->closure.system->glibc_minor >= THEROCK_STRICT_STACK_GLIBC;
	const bool program = audit->objects[0]->image->is_program;

	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];

		if (object->image->stack == THEROCK_STACK_PLAIN ||
		    (program && !object->opened_later))
			continue;
		if (i == 0 || (strict && !object->image->node->placed && !object->preloaded))
			TRY(report_stack(ctx, audit, object));
	}
	return THEROCK_OK;
}

/* Such a library loads only as a program starts, so never from a wheel or into a host. */
static therock_status check_nodlopen(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_image *const first = audit->objects[0]->image;
	const bool plugin = !first->is_program && (first->node->placed || audit->closure.host ||
						   strstr(first->node->path, "-packages/"));

	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];

		if ((object->image->links.flags_1 & DF_1_NOOPEN) && !object->preloaded &&
		    (plugin || object->opened_later))
			TRY(therock_report_add(
				ctx, audit->report, "unloadable", THEROCK_SEVERITY_ERROR,
				"link it without -Wl,-z,nodlopen",
				"%s has the flag NOOPEN, so dlopen refuses to load it",
				i ? object->path : therock_object_name(object)));
	}
	return THEROCK_OK;
}

/* Whether one name is the other, or is the other with more of its version. */
static bool extends(const char *longer, const char *shorter)
{
	const char *const rest = therock_after(longer, shorter);

	return rest && (!*rest || *rest == '.');
}

/* A library may replace another, as OpenBLAS does BLAS, but not another version of itself. */
static bool is_passed_off(const char *name, const struct therock_image *image)
{
	const char *const soname = image->links.soname;
	const size_t length = therock_library_stem_length(name);

	if (!soname || strchr(name, '/') || !strstr(name, ".so.") || !strstr(soname, ".so.") ||
	    extends(strstr(name, ".so."), strstr(soname, ".so.")) ||
	    extends(strstr(soname, ".so."), strstr(name, ".so.")))
		return false;
	return image->rocm || (length == therock_library_stem_length(soname) &&
			       strncmp(name, soname, length) == 0);
}

static therock_status check_soname(therock_ctx *ctx, struct therock_audit *audit,
				   const struct therock_edge *edge)
{
	AUTO_FREE char *fix = NULL;

	if (!edge->to || !is_passed_off(edge->name, edge->to->image))
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &fix,
			    "install the release that has %s in place of that link or copy, or "
			    "build %s against %s",
			    edge->name, therock_object_name(edge->from),
			    edge->to->image->links.soname));
	return therock_report_add(ctx, audit->report, "soname-mismatch", THEROCK_SEVERITY_WARNING,
				  fix,
				  "%s needs %s, but the file of that name is really %s, which has "
				  "another ABI: %s",
				  therock_object_name(edge->from), edge->name,
				  edge->to->image->links.soname, edge->to->image->node->path);
}

therock_status therock_audit_mapping(therock_ctx *ctx, struct therock_audit *audit)
{
	const struct therock_object *const first = audit->objects[0];

	if (first->image->mapping_fault)
		TRY(therock_report_add(ctx, audit->report, "unloadable", THEROCK_SEVERITY_ERROR,
				       THEROCK_UNLOADABLE_FIX, "%s cannot be loaded: it %s",
				       therock_object_name(first), first->image->mapping_fault));
	for (size_t i = 0; i < audit->report->dependency_count; i++)
		if (audit->report->finding_count < THEROCK_MAX_EXPLAINED)
			TRY(check_soname(ctx, audit, audit->edges[i]));
	TRY(check_nodlopen(ctx, audit));
	return check_stacks(ctx, audit);
}
