/* SPDX-License-Identifier: MIT */
/* therock doctor: one screen about this machine's ROCm, with the fix for each problem. */
#include "check.h"
#include "commands.h"

#include <stdlib.h>
#include <string.h>

#define MARGIN "           "

/* The topics after the variables, in the order that they are shown. */
static const struct {
	therock_topic topic;
	const char *title;
	const char *key; /* NULL if its JSON is not the text */
} topics[] = {
	{ THEROCK_TOPIC_LIBRARIES, "libraries", "libraries" },
	{ THEROCK_TOPIC_COMPILER, "compiler", "compiler" },
	{ THEROCK_TOPIC_DROP_IN, "drop-in", NULL },
	{ THEROCK_TOPIC_CACHE, "cache", "cache" },
	{ THEROCK_TOPIC_REMOTE_CACHE, "remote", "remote_cache" },
};

static void print_line(const char *title, const char *text)
{
	if (!text)
		return;
	printf("%-*s", (int)strlen(MARGIN), title);
	cli_put(stdout, text);
	putchar('\n');
}

static void print_problems(const therock_report *report)
{
	const therock_finding *finding;

	if (therock_report_finding_count(report) == 0)
		puts("\nNo problems found.");
	for (size_t i = 0; (finding = therock_report_finding(report, i)); i++) {
		putchar('\n');
		check_print_severity(finding);
		printf(" [%s]: ", therock_finding_code(finding));
		cli_put_lines(stdout, therock_finding_message(finding));
		printf("\n  fix: ");
		cli_put_lines(stdout, therock_finding_fix(finding));
		putchar('\n');
	}
}

static void print_text(const therock_diagnosis *diagnosis)
{
	const therock_installs *const installs = therock_diagnosis_installs(diagnosis);
	const therock_list *const variables = therock_diagnosis_variables(diagnosis);

	print_line("libtherock", therock_version());
	print_line("system", therock_diagnosis_text(diagnosis, THEROCK_TOPIC_SYSTEM));
	if (installs) {
		printf("%-*s%zu\n", (int)strlen(MARGIN), "installs",
		       therock_installs_count(installs));
		cli_installs_print(installs, MARGIN);
	} else {
		print_line("installs", "none");
	}
	print_line("GPUs", therock_diagnosis_text(diagnosis, THEROCK_TOPIC_GPUS));
	for (size_t i = 0; i < therock_list_count(variables); i++)
		print_line(i ? "" : "variables", therock_list_get(variables, i));
	for (size_t i = 0; i < sizeof topics / sizeof topics[0]; i++)
		print_line(topics[i].title, therock_diagnosis_text(diagnosis, topics[i].topic));
	print_problems(therock_diagnosis_report(diagnosis));
}

static json_object *variables_json(struct cli *cli, const therock_list *variables)
{
	json_object *const set = cli_json_object(cli);

	for (const char *const *variable = therock_list_items(variables); *variable; variable++) {
		const size_t length = strcspn(*variable, "=");
		char *const name = cli_format(cli, "%.*s", (int)length, *variable);

		cli_json_set_text(cli, set, name, *variable + length + 1);
		free(name);
	}
	return set;
}

static json_object *drop_in_json(struct cli *cli)
{
	json_object *const state = cli_json_object(cli);
	char *path;

	cli_check(cli, therock_drop_in_loaded(cli->ctx, &path));
	json_object_object_add(state, "active", json_object_new_boolean(path != NULL));
	cli_json_set_text(cli, state, "path", path);
	free(path);
	return state;
}

static void print_json(struct cli *cli, const therock_diagnosis *diagnosis)
{
	const therock_installs *const installs = therock_diagnosis_installs(diagnosis);
	json_object *const facts = cli_json_object(cli);

	cli_json_set_text(cli, facts, "version", therock_version());
	cli_json_set_text(cli, facts, "system",
			  therock_diagnosis_text(diagnosis, THEROCK_TOPIC_SYSTEM));
	json_object_object_add(facts, "installs",
			       installs ? cli_installs_json(cli, installs) : cli_json_array(cli));
	json_object_object_add(facts, "gpus",
			       cli_json_list(cli, therock_diagnosis_gpus(diagnosis)));
	json_object_object_add(facts, "variables",
			       variables_json(cli, therock_diagnosis_variables(diagnosis)));
	for (size_t i = 0; i < sizeof topics / sizeof topics[0]; i++)
		if (topics[i].key && therock_diagnosis_text(diagnosis, topics[i].topic))
			cli_json_set_text(cli, facts, topics[i].key,
					  therock_diagnosis_text(diagnosis, topics[i].topic));
	json_object_object_add(facts, "drop_in", drop_in_json(cli));
	json_object_object_add(facts, "problems",
			       check_findings_json(cli, therock_diagnosis_report(diagnosis)));
	cli_json_print(cli, facts);
}

int command_doctor(struct cli *cli, int argc, char *const *argv)
{
	static const struct cli_syntax syntax = {
		.name = "therock doctor",
		.usage = "[OPTION...]",
		.about =
			"Shows this machine's ROCm for a bug report, with the fix for each problem.",
		.examples = "  therock doctor\n  therock doctor --rocm=.venv --json",
	};
	therock_diagnosis *diagnosis;

	cli_parse(cli, &syntax, argc, argv);
	if (therock_list_count(cli->operands))
		cli_usage(cli, "unexpected '%s'", therock_list_get(cli->operands, 0));
	/* What the notes would say is among the problems. */
	if (!cli->verbose)
		therock_ctx_set_log(cli->ctx, THEROCK_LOG_NOTE, NULL, NULL);
	cli_check(cli, therock_diagnose(cli->ctx, &diagnosis));
	if (cli->json)
		print_json(cli, diagnosis);
	else
		print_text(diagnosis);

	const size_t errors =
		check_count(therock_diagnosis_report(diagnosis), THEROCK_SEVERITY_ERROR);
	therock_diagnosis_free(diagnosis);
	return errors ? EXIT_FAILURE : EXIT_SUCCESS;
}
