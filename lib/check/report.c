/* SPDX-License-Identifier: MIT */
/* Reports: making one from a closure, and reading it. */
#include "check/audit.h"
#include "core/path.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	FEW_DIRS = 6,
	MAX_SOURCES = 16, /* that are described for one library */
};

static const char *const via_names[] = {
	[THEROCK_VIA_LOADED] = "loaded",   [THEROCK_VIA_INTERPRETER] = "interpreter",
	[THEROCK_VIA_PATH] = "path",       [THEROCK_VIA_ENVIRONMENT] = "LD_LIBRARY_PATH",
	[THEROCK_VIA_RPATH] = "rpath",     [THEROCK_VIA_RUNPATH] = "runpath",
	[THEROCK_VIA_DEFAULT] = "default", [THEROCK_VIA_CACHE] = "ld.so.cache",
};

const char *therock_object_name(const struct therock_object *object)
{
	return therock_path_base(object->path);
}

therock_status therock_list_some(therock_ctx *ctx, const therock_list *list, size_t few,
				 const char *quote, char **text)
{
	AUTO_BUFFER struct therock_buffer joined = { 0 };

	for (size_t i = 0; i < list->count && i < few; i++)
		therock_buffer_printf(&joined, "%s%s%.1000s%s", i ? ", " : "", quote,
				      list->items[i], quote);
	if (list->count > few)
		therock_buffer_printf(&joined, " and %zu more", list->count - few);
	return therock_buffer_finish(ctx, &joined, text);
}

therock_status therock_report_new(therock_ctx *ctx, therock_report **report)
{
	*report = calloc(1, sizeof **report);
	return *report ? THEROCK_OK : FAIL_MEMORY(ctx);
}

therock_status therock_report_add(therock_ctx *ctx, therock_report *report, const char *code,
				  therock_severity severity, const char *fix, const char *format,
				  ...)
{
	va_list args;
	char *message;

	TRY(GROW(ctx, report->findings, report->finding_count));
	va_start(args, format);
	const int length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0)
		return FAIL_MEMORY(ctx);

	therock_finding *const finding = &report->findings[report->finding_count++];
	*finding = (therock_finding){ code, severity, message, NULL };
	return therock_strdup(ctx, &finding->fix, fix);
}

static void describe_places(const struct therock_places *places, struct therock_buffer *line)
{
	size_t existing = 0;

	for (size_t i = 0; i < places->count; i++)
		if (!places->items[i].subdir && ++existing <= FEW_DIRS)
			therock_buffer_printf(line, "%s%s", existing == 1 ? ": " : ", ",
					      places->items[i].path);
	if (existing > FEW_DIRS)
		therock_buffer_printf(line, " and %zu more", existing - FEW_DIRS);
	if (existing == 0)
		therock_buffer_printf(line, ": none exists of %zu", places->entry_count);
	else if (existing < places->entry_count)
		therock_buffer_printf(line, " (all that exist of %zu)", places->entry_count);
}

static therock_status describe_search(therock_ctx *ctx, const struct therock_closure *closure,
				      const struct therock_edge *edge, therock_list *lines)
{
	struct therock_source source = { 0 };

	if (strchr(edge->name, '/'))
		return therock_list_add(ctx, lines, "only that path, since the name has a slash");
	while (!edge->refusal && lines->count < MAX_SOURCES &&
	       therock_closure_next_source(closure, edge->from, &source)) {
		AUTO_BUFFER struct therock_buffer line = { 0 };

		if (source.owner)
			therock_buffer_printf(&line, "%s of %s",
					      source.via == THEROCK_VIA_RPATH ? "RPATH" : "RUNPATH",
					      therock_object_name(source.owner));
		else
			therock_buffer_puts(&line, source.via == THEROCK_VIA_DEFAULT
							   ? "the default directories"
							   : via_names[source.via]);
		if (source.places)
			describe_places(source.places, &line);
		else if (edge->from->image->links.flags_1 & DF_1_NODEFLIB)
			therock_buffer_puts(&line, ", but not the default directories (NODEFLIB)");
		TRY(therock_buffer_check(ctx, &line));
		TRY(therock_list_add(ctx, lines, line.data));
	}
	return THEROCK_OK;
}

struct tracer {
	struct therock_audit *audit;
	struct therock_map missing;
};

static void clear_tracer(struct tracer *tracer)
{
	therock_map_clear(&tracer->missing, NULL);
}

static therock_status add_dependency(therock_ctx *ctx, struct tracer *tracer,
				     struct therock_edge *edge)
{
	struct therock_audit *const audit = tracer->audit;
	therock_dependency *const added =
		&audit->report->dependencies[audit->report->dependency_count++];
	struct therock_object *const to = edge->to;

	added->parent = edge->from->reported;
	added->repeat = to ? to->reported || to == audit->objects[0]
			   : therock_map_get(&tracer->missing, edge->name) != NULL;
	TRY(therock_strdup(ctx, &added->name, edge->name));
	if (!to) {
		TRY(therock_map_add(ctx, &tracer->missing, edge->name, added));
		if (added->repeat || tracer->missing.count > THEROCK_MAX_EXPLAINED)
			return THEROCK_OK;
		return describe_search(ctx, &audit->closure, edge, &added->searched);
	}
	added->via = via_names[added->repeat ? THEROCK_VIA_LOADED : to->via];
	if (!added->repeat) {
		to->reported = added;
		audit->objects[audit->count++] = to;
		TRY(therock_strdup(ctx, &added->entry, to->entry));
	}
	return therock_strdup(ctx, &added->path, to->path);
}

therock_status therock_audit_trace(therock_ctx *ctx, struct therock_audit *audit,
				   struct therock_object *first)
{
	const struct therock_closure *const closure = &audit->closure;
	AUTO(clear_tracer) struct tracer tracer = { .audit = audit };

	audit->objects = calloc(closure->count, sizeof *audit->objects);
	audit->report->dependencies = calloc(closure->edge_count + 1, sizeof(therock_dependency));
	if (!audit->objects || !audit->report->dependencies)
		return FAIL_MEMORY(ctx);
	audit->objects[audit->count++] = first;
	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];

		for (size_t j = 0; j < object->image->links.needed.count; j++)
			TRY(add_dependency(ctx, &tracer, &closure->edges[object->first_edge + j]));
	}
	return THEROCK_OK;
}

void therock_report_free(therock_report *report)
{
	if (!report)
		return;
	for (size_t i = 0; i < report->dependency_count; i++) {
		free(report->dependencies[i].name);
		free(report->dependencies[i].path);
		free(report->dependencies[i].entry);
		therock_list_clear(&report->dependencies[i].searched);
	}
	for (size_t i = 0; i < report->finding_count; i++) {
		free(report->findings[i].message);
		free(report->findings[i].fix);
	}
	free(report->dependencies);
	free(report->findings);
	free(report);
}

size_t therock_report_dependency_count(const therock_report *report)
{
	return report->dependency_count;
}

const therock_dependency *therock_report_dependency(const therock_report *report, size_t index)
{
	return index < report->dependency_count ? &report->dependencies[index] : NULL;
}

size_t therock_report_finding_count(const therock_report *report)
{
	return report->finding_count;
}

const therock_finding *therock_report_finding(const therock_report *report, size_t index)
{
	return index < report->finding_count ? &report->findings[index] : NULL;
}

const char *therock_dependency_name(const therock_dependency *dependency)
{
	return dependency->name;
}

const char *therock_dependency_path(const therock_dependency *dependency)
{
	return dependency->path;
}

const therock_dependency *therock_dependency_parent(const therock_dependency *dependency)
{
	return dependency->parent;
}

bool therock_dependency_is_repeat(const therock_dependency *dependency)
{
	return dependency->repeat;
}

const char *therock_dependency_via(const therock_dependency *dependency)
{
	return dependency->via;
}

const char *therock_dependency_entry(const therock_dependency *dependency)
{
	return dependency->entry;
}

const therock_list *therock_dependency_searched(const therock_dependency *dependency)
{
	return &dependency->searched;
}

const char *therock_finding_code(const therock_finding *finding)
{
	return finding->code;
}

therock_severity therock_finding_severity(const therock_finding *finding)
{
	return finding->severity;
}

const char *therock_finding_message(const therock_finding *finding)
{
	return finding->message;
}

const char *therock_finding_fix(const therock_finding *finding)
{
	return finding->fix;
}
