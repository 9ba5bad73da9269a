/* SPDX-License-Identifier: MIT */
/* therock compile: naming and writing the outputs. */
#include "compile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_standard(const char *path)
{
	return strcmp(path, "-") == 0;
}

static char *stem_of(struct cli *cli, const char *path)
{
	const char *const slash = strrchr(path, '/');
	const char *const base = slash ? slash + 1 : path;
	const char *const dot = strrchr(base, '.');

	return cli_format(cli, "%.*s",
			  (int)(dot && dot != base ? (size_t)(dot - base) : strlen(base)), base);
}

static const char *name_of(const struct build *build, const char *source)
{
	return build->name ? build->name : is_standard(source) ? "stdin" : source;
}

static char *output_path(const struct build *build, const char *source, const char *target)
{
	struct cli *const cli = build->cli;
	const char *const dir = build->output_dir ? build->output_dir : "";
	const char *const slash = *dir && dir[strlen(dir) - 1] != '/' ? "/" : "";

	if (build->output_file)
		return cli_format(cli, "%s", build->output_file);

	char *const stem = stem_of(cli, is_standard(source) ? name_of(build, source) : source);
	char *const path = build->emit == EMIT_HSACO
				   ? cli_format(cli, "%s%s%s.%s.hsaco", dir, slash, stem, target)
				   : cli_format(cli, "%s%s%s.%s", dir, slash, stem,
						build->emit == EMIT_BUNDLE ? "hipfb" : "hsaco.h");
	free(stem);
	return path;
}

void build_add_outputs(struct build *build, const char *source, size_t first_job)
{
	const size_t jobs = therock_batch_count(build->batch) - first_job;
	const size_t each = build->emit == EMIT_HSACO ? 1 : jobs;

	build->outputs =
		cli_need(build->cli, reallocarray(build->outputs, build->output_count + jobs,
						  sizeof *build->outputs));
	for (size_t job = first_job; job < first_job + jobs; job += each) {
		const char *const target = therock_job_target(therock_batch_get(build->batch, job));

		build->outputs[build->output_count] =
			(struct output){ source, output_path(build, source, target), job, each,
					 false };
		build->output_count++;
	}
}

static bool same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	if (is_standard(a) || is_standard(b))
		return false;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void build_check_outputs(struct build *build)
{
	if (build->output_file && build->output_count > 1)
		cli_usage(build->cli,
			  "-o names one file, but there are %zu targets\n"
			  "  use -d DIR for a file each, or --emit=bundle",
			  build->output_count);
	for (size_t i = 0; i < build->output_count; i++) {
		const struct output *const output = &build->outputs[i];

		if (same_file(output->path, output->source) ||
		    (build->depfile && same_file(build->depfile, output->source)))
			cli_usage(build->cli, "an output would replace the source %s",
				  output->source);
		if (build->depfile && strcmp(build->depfile, output->path) == 0)
			cli_usage(build->cli, "the depfile and the code would both go to %s",
				  output->path);
		for (size_t j = 0; j < i; j++)
			if (strcmp(build->outputs[j].path, output->path) == 0)
				cli_usage(build->cli, "%s and %s would both be written to %s",
					  build->outputs[j].source, output->source, output->path);
	}
}

static therock_status save(struct cli *cli, const char *path, const void *data, size_t size)
{
	if (!is_standard(path))
		return therock_save(cli->ctx, path, data, size);
	if (fwrite(data, 1, size, stdout) != size) {
		cli_say(cli, "cannot write the output: %m");
		clearerr(stdout);
		cli_exit(cli, EXIT_FAILURE);
	}
	return THEROCK_OK;
}

static therock_status save_codes(const struct build *build, const struct output *output,
				 const therock_hsaco *const *codes)
{
	therock_ctx *const ctx = build->cli->ctx;
	therock_status status;
	const void *bytes = NULL;
	void *made = NULL;
	size_t size = 0;

	if (build->emit == EMIT_HSACO) {
		status = therock_hsaco_bytes(ctx, codes[0], &bytes, &size);
	} else if (build->emit == EMIT_BUNDLE) {
		status = therock_hsaco_bundle(ctx, codes, output->job_count, &made, &size);
	} else {
		char *const stem = stem_of(build->cli, name_of(build, output->source));
		char *text;

		status = therock_hsaco_c_header(ctx, codes, output->job_count, stem, &text);
		size = text ? strlen(text) : 0;
		made = text;
		free(stem);
	}
	if (status == THEROCK_OK)
		status = save(build->cli, output->path, made ? made : bytes, size);
	free(made);
	return status;
}

/* A failure shows in the write that follows. */
static void make_output_dir(const struct build *build)
{
	char *const path = cli_format(build->cli, "%s/", build->output_dir);

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	free(path);
}

static int write_output(const struct build *build, struct output *output)
{
	const therock_hsaco **const codes =
		cli_need(build->cli, calloc(output->job_count, sizeof *codes));
	int status = EXIT_SUCCESS;
	bool whole = true;

	for (size_t i = 0; i < output->job_count; i++) {
		codes[i] = therock_job_code(therock_batch_get(build->batch, output->first_job + i));
		whole &= codes[i] != NULL;
	}
	if (whole) {
		if (build->output_dir)
			make_output_dir(build);
		status = cli_report(build->cli, save_codes(build, output, codes));
		output->written = status == EXIT_SUCCESS;
	}
	free(codes);
	return status;
}

static void add_inputs(const struct build *build, const struct output *output, therock_list *inputs,
		       therock_list *headers)
{
	struct cli *const cli = build->cli;

	if (!is_standard(output->source))
		cli_check(cli, therock_list_add(cli->ctx, inputs, output->source));
	for (size_t i = 0; i < output->job_count; i++) {
		const therock_job *const job =
			therock_batch_get(build->batch, output->first_job + i);
		const therock_list *const read = therock_hsaco_headers(therock_job_code(job));

		for (const char *const *header = therock_list_items(read); *header; header++) {
			cli_check(cli, therock_list_add(cli->ctx, inputs, *header));
			cli_check(cli, therock_list_add(cli->ctx, headers, *header));
		}
	}
}

static therock_status print_rule(struct cli *cli, FILE *stream, const char *const *outputs,
				 const char *const *inputs)
{
	char *text;
	const therock_status status = therock_depfile_text(cli->ctx, outputs, inputs, &text);

	if (text)
		fputs(text, stream);
	free(text);
	return status;
}

/* One rule for all outputs, since Ninja takes no more. */
static int write_depfile(const struct build *build)
{
	enum {
		OUTPUTS,
		INPUTS,
		HEADERS,
		LISTS
	};
	static const char *const none[] = { NULL };
	struct cli *const cli = build->cli;
	therock_list *lists[LISTS];
	char *text = NULL;
	size_t size = 0;
	FILE *const stream = cli_need(cli, open_memstream(&text, &size));

	for (size_t i = 0; i < LISTS; i++)
		cli_check(cli, therock_list_new(cli->ctx, &lists[i]));
	for (size_t i = 0; i < build->output_count; i++) {
		const char *const target =
			build->depfile_target ? build->depfile_target : build->outputs[i].path;

		if (!build->depfile_target || i == 0)
			cli_check(cli, therock_list_add(cli->ctx, lists[OUTPUTS], target));
		add_inputs(build, &build->outputs[i], lists[INPUTS], lists[HEADERS]);
	}

	therock_status status = print_rule(cli, stream, therock_list_items(lists[OUTPUTS]),
					   therock_list_items(lists[INPUTS]));
	for (const char *const *header = therock_list_items(lists[HEADERS]);
	     *header && build->phony_headers && status == THEROCK_OK; header++)
		status = print_rule(cli, stream, (const char *const[]){ *header, NULL }, none);
	cli_need(cli, fclose(stream) == 0 ? text : NULL);
	if (status == THEROCK_OK)
		status = save(cli, build->depfile, text, size);
	free(text);
	for (size_t i = 0; i < LISTS; i++)
		therock_list_free(lists[i]);
	return cli_report(cli, status);
}

/* The library's message gives the way out; this names the option that takes it. */
static const char *option_for(const therock_job *job)
{
	const char *const message = therock_job_message(job);
	const char *const advice = strstr(message, "choose the hipcc dialect");

	if (therock_job_status(job) == THEROCK_E_TIMEOUT)
		return "\n  allow more time with --timeout";
	if (therock_job_status(job) == THEROCK_E_NO_ROCM ||
	    therock_job_stage(job) == THEROCK_STAGE_TARGET)
		return "\n  choose a ROCm with --rocm=DIR; 'therock-config --installs' lists the ones found";
	return advice && advice < strstr(message, "\n  stage: ")
		       ? "\n  try again with --dialect=hipcc"
		       : "";
}

static int print_messages(const struct build *build)
{
	const therock_job *job;
	int status = EXIT_SUCCESS;

	for (size_t i = 0; (job = therock_batch_get(build->batch, i)); i++)
		if (therock_job_status(job) == THEROCK_OK) {
			cli_put_lines(stderr, therock_job_log(job));
		} else {
			cli_say(build->cli, "%s%s", therock_job_message(job), option_for(job));
			if (status != EXIT_USAGE)
				status = therock_job_status(job) == THEROCK_E_INVALID
						 ? EXIT_USAGE
						 : EXIT_FAILURE;
		}
	return status;
}

int build_write(struct build *build)
{
	int status = print_messages(build);

	/* First, so that no output is new while the list of what it depends on is old. */
	if (build->depfile && status == EXIT_SUCCESS) {
		if (build->output_dir)
			make_output_dir(build);
		status = write_depfile(build);
		if (status != EXIT_SUCCESS)
			return status;
	}
	for (size_t i = 0; i < build->output_count; i++)
		if (write_output(build, &build->outputs[i]) != EXIT_SUCCESS && !status)
			status = EXIT_FAILURE;
	return status;
}

static json_object *job_json(struct cli *cli, const struct output *output, const therock_job *job)
{
	json_object *const entry = cli_json_object(cli);
	const therock_hsaco *const code = therock_job_code(job);
	const bool failed = therock_job_stage(job) != THEROCK_STAGE_NONE;
	const bool cached = code && therock_hsaco_origin(code) == THEROCK_ORIGIN_CACHE;
	const struct {
		const char *key;
		json_object *value;
	} fields[] = {
		{ "source", cli_json_text(cli, output->source) },
		{ "target", cli_json_text(cli, therock_job_target(job)) },
		{ "options", cli_json_list(cli, therock_job_options(job)) },
		{ "output", cli_json_text(cli, output->written ? output->path : NULL) },
		{ "cached", cli_need(cli, json_object_new_boolean(cached)) },
		{ "log", cli_json_text(cli, therock_job_log(job)) },
		{ "error", cli_json_text(cli, failed ? therock_job_message(job) : NULL) },
		{ "stage",
		  cli_json_text(cli, failed ? therock_stage_text(therock_job_stage(job)) : NULL) },
		{ "hiprtc_result",
		  cli_need(cli, json_object_new_int(therock_job_hiprtc_result(job))) },
	};

	for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
		json_object_object_add(entry, fields[i].key, fields[i].value);
	return entry;
}

void build_print_json(const struct build *build)
{
	struct cli *const cli = build->cli;
	json_object *const report = cli_json_object(cli);
	json_object *const jobs = cli_json_array(cli);

	json_object_object_add(report, "jobs", jobs);
	for (const struct output *output = build->outputs;
	     output < build->outputs + build->output_count; output++)
		for (size_t i = 0; i < output->job_count; i++)
			json_object_array_add(
				jobs,
				job_json(cli, output,
					 therock_batch_get(build->batch, output->first_job + i)));
	cli_json_print(cli, report);
}

void build_clear(struct build *build)
{
	for (size_t i = 0; i < build->output_count; i++)
		free(build->outputs[i].path);
	free(build->outputs);
	therock_batch_free(build->batch);
}
