/* SPDX-License-Identifier: MIT */
#include "check.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_INDENT = 32 /* levels; a deeper tree goes on at that margin */
};

static const char *severity_of(const therock_finding *finding)
{
	return therock_finding_severity(finding) == THEROCK_SEVERITY_ERROR ? "error" : "warning";
}

static void print_marked(const char *text, const char *colour)
{
	cli_colour(stdout, colour);
	fputs(text, stdout);
	cli_colour(stdout, "0");
}

void check_print_severity(const therock_finding *finding)
{
	print_marked(severity_of(finding),
		     therock_finding_severity(finding) == THEROCK_SEVERITY_ERROR ? "1;31" : "1;33");
}

size_t check_count(const therock_report *report, therock_severity severity)
{
	const therock_finding *finding;
	size_t count = 0;

	for (size_t i = 0; (finding = therock_report_finding(report, i)); i++)
		count += therock_finding_severity(finding) == severity;
	return count;
}

static void indent(unsigned depth)
{
	printf("%*s", 2 * (int)(depth < MAX_INDENT ? depth : MAX_INDENT), "");
}

static void print_dependency(const therock_dependency *dependency, unsigned depth, bool opened)
{
	const char *const entry = therock_dependency_entry(dependency);
	const char *const end = opened ? " (at run time)" : "";

	indent(depth);
	cli_put(stdout, therock_dependency_name(dependency));
	fputs(" => ", stdout);
	if (!therock_dependency_path(dependency)) {
		print_marked("not found", "1;31");
		puts(end);
		return;
	}
	cli_put(stdout, therock_dependency_path(dependency));
	printf(" [%s%s", therock_dependency_via(dependency), entry ? " " : "");
	cli_put(stdout, !entry ? "" : *entry ? entry : "(empty entry)");
	printf("]%s\n", end);
}

/* therock_report_dependency() or therock_report_opened(). */
typedef const therock_dependency *(*dependency_fn)(const therock_report *report, size_t index);

/* The dependency at index if parent asked for it, else NULL. */
static const therock_dependency *child_at(const therock_report *report, dependency_fn get,
					  size_t index, const therock_dependency *parent)
{
	const therock_dependency *const child = get(report, index);

	return child && therock_dependency_parent(child) == parent ? child : NULL;
}

static void print_repeats(const therock_report *report, dependency_fn get,
			  const therock_dependency *parent, size_t first, unsigned depth)
{
	const therock_dependency *child;
	bool any = false;

	for (size_t i = first; (child = child_at(report, get, i, parent)); i++) {
		if (!therock_dependency_is_repeat(child) || !therock_dependency_path(child))
			continue;
		indent(any ? 0 : depth);
		fputs(any ? ", " : "", stdout);
		cli_put(stdout, therock_dependency_name(child));
		any = true;
	}
	if (any)
		puts(" [already loaded]");
}

/* A library's own dependencies come after it, so the search for them starts at first. */
static void print_tree(const therock_report *report, dependency_fn get,
		       const therock_dependency *parent, size_t first, unsigned depth)
{
	const therock_dependency *child;

	while (get(report, first) && !child_at(report, get, first, parent))
		first++;
	for (size_t i = first; (child = child_at(report, get, i, parent)); i++) {
		const therock_list *const searched = therock_dependency_searched(child);

		if (therock_dependency_is_repeat(child) && therock_dependency_path(child))
			continue;
		print_dependency(child, depth, get == therock_report_opened);
		for (const char *const *line = therock_list_items(searched); *line; line++) {
			indent(depth + 2);
			fputs("searched ", stdout);
			cli_put(stdout, *line);
			putchar('\n');
		}
		if (therock_dependency_path(child))
			print_tree(report, get, child, i + 1, depth + 1);
	}
	print_repeats(report, get, parent, first, depth);
	if (get != therock_report_opened)
		print_tree(report, therock_report_opened, parent, 0, depth);
}

/* Whether the same name has the same answer at the same place in the first layout. */
static bool is_as_in(const therock_report *first, size_t index,
		     const therock_dependency *dependency)
{
	const therock_dependency *const twin = therock_report_dependency(first, index);
	const char *const path = therock_dependency_path(dependency);

	return twin && path && therock_dependency_path(twin) &&
	       strcmp(path, therock_dependency_path(twin)) == 0;
}

/* A further layout shows only what differs from the first. */
static void print_layout(const struct therock_placement *placement, const therock_report *first)
{
	const therock_dependency *dependency;
	bool any = false;

	for (size_t i = 0; (dependency = therock_report_dependency(placement->report, i)); i++) {
		if (therock_dependency_is_repeat(dependency) || is_as_in(first, i, dependency))
			continue;
		if (!any)
			printf("  in the layout %s:\n", placement->layout);
		print_dependency(dependency, 2, false);
		any = true;
	}
}

static void print_finding(const char *name, const therock_finding *finding)
{
	cli_put(stdout, name ? name : "");
	fputs(name ? ": " : "  ", stdout);
	check_print_severity(finding);
	fputs(": ", stdout);
	cli_put(stdout, therock_finding_message(finding));
	printf(" [%s]\n    fix: ", therock_finding_code(finding));
	cli_put(stdout, therock_finding_fix(finding));
	putchar('\n');
}

void check_print_findings(const char *name, const therock_report *report)
{
	for (size_t i = 0; i < therock_report_finding_count(report); i++)
		print_finding(name, therock_report_finding(report, i));
}

void check_print_tree(struct batch *batch, const char *name,
		      const struct therock_placement *placements, size_t count)
{
	const therock_report *const report = placements->report;

	batch_title(batch, name);
	if (placements->layout) {
		printf("\n  in the layout %s, as ", placements->layout);
		cli_put(stdout, placements->path);
		putchar(':');
	}
	putchar('\n');
	print_tree(report, therock_report_dependency, NULL, 0, placements->layout ? 2 : 1);
	for (size_t i = 1; i < count; i++)
		print_layout(&placements[i], report);
	check_print_findings(NULL, report);
}

static json_object *libraries_json(struct cli *cli, const therock_report *report, dependency_fn get)
{
	json_object *const libraries = cli_json_array(cli);
	const therock_dependency *dependency;

	for (size_t i = 0; (dependency = get(report, i)); i++) {
		const therock_dependency *const parent = therock_dependency_parent(dependency);

		if (therock_dependency_is_repeat(dependency))
			continue;

		json_object *const item = cli_json_object(cli);
		json_object_array_add(libraries, item);
		cli_json_set_text(cli, item, "name", therock_dependency_name(dependency));
		cli_json_set_text(cli, item, "path", therock_dependency_path(dependency));
		cli_json_set_text(cli, item, "via", therock_dependency_via(dependency));
		cli_json_set_text(cli, item, "entry", therock_dependency_entry(dependency));
		cli_json_set_text(cli, item, "needed_by",
				  parent ? therock_dependency_name(parent) : NULL);
		if (!therock_dependency_path(dependency))
			json_object_object_add(
				item, "searched",
				cli_json_list(cli, therock_dependency_searched(dependency)));
	}
	return libraries;
}

json_object *check_findings_json(struct cli *cli, const therock_report *report)
{
	json_object *const findings = cli_json_array(cli);
	const therock_finding *finding;

	for (size_t i = 0; (finding = therock_report_finding(report, i)); i++) {
		json_object *const item = cli_json_object(cli);

		json_object_array_add(findings, item);
		cli_json_set_text(cli, item, "code", therock_finding_code(finding));
		cli_json_set_text(cli, item, "severity", severity_of(finding));
		cli_json_set_text(cli, item, "message", therock_finding_message(finding));
		cli_json_set_text(cli, item, "fix", therock_finding_fix(finding));
	}
	return findings;
}

static json_object *add_placement(struct cli *cli, json_object *object,
				  const struct therock_placement *placement)
{
	if (placement->layout) {
		cli_json_set_text(cli, object, "layout", placement->layout);
		cli_json_set_text(cli, object, "installed", placement->path);
	}
	json_object_object_add(object, "libraries",
			       libraries_json(cli, placement->report, therock_report_dependency));
	json_object_object_add(object, "opened",
			       libraries_json(cli, placement->report, therock_report_opened));
	return object;
}

void check_print_json(struct batch *batch, const char *name,
		      const struct therock_placement *placements, size_t count)
{
	struct cli *const cli = batch->cli;
	json_object *const file = cli_json_object(cli);

	cli_json_set_text(cli, file, "path", name);
	add_placement(cli, file, placements);
	json_object_object_add(file, "findings", check_findings_json(cli, placements->report));
	if (placements->layout) {
		json_object *const others = cli_json_array(cli);

		json_object_object_add(file, "other_layouts", others);
		for (size_t i = 1; i < count; i++)
			json_object_array_add(
				others, add_placement(cli, cli_json_object(cli), &placements[i]));
	}
	batch_print(batch, file);
}
