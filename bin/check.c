/* SPDX-License-Identifier: MIT */
/* therock check */
#include "check.h"
#include "commands.h"

#include <stdlib.h>

struct run {
	struct batch batch;
	therock_check_options options;
	const char *site;
	bool strict;
	bool quiet;
	size_t errors;
	size_t warnings;
};

static void show(void *data, const char *name, const struct therock_placement *placements,
		 size_t count)
{
	struct run *const run = data;
	const therock_finding *finding;

	if (count == 0) {
		batch_fail(&run->batch, name, THEROCK_E_FORMAT);
		return;
	}
	for (size_t i = 0; (finding = therock_report_finding(placements->report, i)); i++) {
		if (therock_finding_severity(finding) == THEROCK_SEVERITY_ERROR)
			run->errors++;
		else
			run->warnings++;
	}
	if (run->batch.cli->json)
		check_print_json(&run->batch, name, placements, count);
	else
		check_print_text(&run->batch, name, placements, count, run->quiet);
}

static bool show_file(void *data, const char *path, const therock_report *report)
{
	show(data, path, &(struct therock_placement){ .report = report }, report != NULL);
	return true;
}

/* The plain files go first and together, so that they share what is read. */
static therock_status check_all(struct run *run)
{
	therock_ctx *const ctx = run->batch.cli->ctx;
	const char *const *const paths = therock_list_items(run->batch.files);
	therock_list *plain;
	therock_status status = therock_list_new(ctx, &plain);

	for (const char *const *path = paths; *path && status == THEROCK_OK; path++)
		if (!batch_is_wheel(*path))
			status = therock_list_add(ctx, plain, *path);
	if (status == THEROCK_OK)
		status = therock_check_files(ctx, therock_list_items(plain), &run->options,
					     show_file, run);
	therock_list_free(plain);
	for (const char *const *path = paths; *path && status == THEROCK_OK; path++) {
		if (!batch_is_wheel(*path))
			continue;

		const therock_status result =
			therock_wheel_check(ctx, *path, run->site, &run->options, show, run);
		if (result != THEROCK_OK)
			batch_fail(&run->batch, *path, result);
	}
	return status;
}

static int finish(struct run *run, therock_status status)
{
	struct cli *const cli = run->batch.cli;
	const bool failed = run->errors || (run->strict && run->warnings);

	if (status != THEROCK_OK)
		cli->json &= run->batch.count > 0;
	else if (!cli->json && !run->quiet && run->batch.count)
		printf("\n%zu %s checked: %zu %s, %zu %s\n", run->batch.count,
		       run->batch.count == 1 ? "file" : "files", run->errors,
		       run->errors == 1 ? "error" : "errors", run->warnings,
		       run->warnings == 1 ? "warning" : "warnings");

	const int of_files = batch_finish(&run->batch);
	if (status != THEROCK_OK)
		return cli_report(cli, status);
	return of_files ? of_files : failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_check(struct cli *cli, int argc, char *const *argv)
{
	struct run run = { .options = { .size = sizeof run.options } };
	const struct cli_option options[] = {
		{ "--site", NULL, "DIR", "take a wheel as installed in this site-packages",
		  .text = &run.site },
		{ "--gpu", NULL, "TARGET", "need code for these GPUs, not for this machine's",
		  .text = &run.options.gpus },
		{ "--exports", NULL, "PREFIXES", "allow only exported symbols that start so",
		  .text = &run.options.exports },
		{ "--strict", .help = "fail on a warning too", .flag = &run.strict },
		{ "-q", "--quiet", .help = "print only the findings", .flag = &run.quiet },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.name = "therock check",
		.usage = "[OPTION...] PATH...",
		.about = "Says what each PATH will load, from where and why, and what is wrong "
			 "with it,\n"
			 "without running it. A PATH is an ELF file, a code object, an offload "
			 "bundle, a\n"
			 "wheel, or a directory of those. With a list option, such as --profile, "
			 "its\n"
			 "RUNPATH must hold that list.",
		.examples = "  therock check build/ext.so\n"
			    "  therock check --gpu=gfx942 --profile=rocm --strict dist/*.whl\n"
			    "  therock check --site=.venv/lib/python3.12/site-packages dist/*.whl",
		.options = options,
		.list_options = true,
	};

	cli_parse(cli, &syntax, argc, argv);
	if (cli->rpath.dtags && !cli->rpath_given)
		cli_usage(cli, "--dtags needs a list to compare with, such as --profile=rocm");
	if (run.quiet && cli->json)
		cli_usage(cli, "--quiet and --json conflict");
	run.options.rpath = cli->rpath_given ? &cli->rpath : NULL;
	batch_start(&run.batch, cli, run.site);
	return finish(&run, check_all(&run));
}
