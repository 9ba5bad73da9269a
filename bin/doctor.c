/* SPDX-License-Identifier: MIT */
/* therock doctor: one screen about this machine's ROCm, with the fix for each problem. */
#include "commands.h"

#include <errno.h>
#include <glob.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Every hipRTC knows this one. */
#define USUAL_TARGET "gfx90a"

struct doctor {
	struct cli *cli;
	json_object *facts;
	json_object *problems;
	therock_installs *installs;
	const therock_install *chosen; /* NULL if there is none */
	therock_list *gpus;
	size_t libraries;
	size_t broken_libraries;
	bool failed;
};

/* Takes message, which is from cli_format(). */
static void add_problem(struct doctor *doctor, therock_severity severity, const char *code,
			char *message, const char *fix)
{
	struct cli *const cli = doctor->cli;
	json_object *const problem = cli_json_object(cli);
	const bool error = severity == THEROCK_SEVERITY_ERROR;

	cli_json_set_text(cli, problem, "code", code);
	cli_json_set_text(cli, problem, "severity", error ? "error" : "warning");
	cli_json_set_text(cli, problem, "message", message);
	cli_json_set_text(cli, problem, "fix", fix);
	json_object_array_add(doctor->problems, problem);
	doctor->failed |= error;
	free(message);
}

static void add_failure(struct doctor *doctor, therock_severity severity, const char *code,
			const char *fix)
{
	add_problem(doctor, severity, code,
		    cli_format(doctor->cli, "%s", therock_error_message(doctor->cli->ctx)), fix);
}

/* Records a fact for JSON, or prints it. Takes text, which is from cli_format(). */
static void state(struct doctor *doctor, const char *title, char *text, const char *key,
		  json_object *value)
{
	json_object_object_add(doctor->facts, key, value);
	if (!doctor->cli->json) {
		printf("%-11s", title);
		cli_put(stdout, text);
		putchar('\n');
	}
	free(text);
}

static void state_text(struct doctor *doctor, const char *title, const char *key, char *text)
{
	state(doctor, title, text, key, cli_json_text(doctor->cli, text));
}

static void note_variable(void *data, therock_log_level level, const char *message)
{
	struct doctor *const doctor = data;

	(void)level;
	add_problem(doctor, THEROCK_SEVERITY_WARNING, "stale-variable",
		    cli_format(doctor->cli, "%s", message), "unset it, or point it at an install");
}

static void examine_installs(struct doctor *doctor)
{
	struct cli *const cli = doctor->cli;
	therock_install *none = NULL;

	therock_ctx_set_log(cli->ctx, THEROCK_LOG_NOTE, note_variable, doctor);
	const therock_status status = therock_installs_find(cli->ctx, &doctor->installs);
	therock_ctx_set_log(cli->ctx, THEROCK_LOG_NOTE, NULL, NULL);

	doctor->chosen = status == THEROCK_OK ? therock_installs_get(doctor->installs, 0) : NULL;
	if (!doctor->chosen && therock_install_choose(cli->ctx, &none) != THEROCK_OK)
		add_failure(doctor, THEROCK_SEVERITY_ERROR, "no-rocm",
			    "install ROCm, or correct --rocm or ROCM_PATH");
	therock_install_free(none);
	if (!doctor->chosen) {
		state(doctor, "installs", cli_format(cli, "none"), "installs", cli_json_array(cli));
		return;
	}
	state(doctor, "installs", cli_format(cli, "%zu", therock_installs_count(doctor->installs)),
	      "installs", cli_installs_json(cli, doctor->installs));
	if (!cli->json)
		cli_installs_print(doctor->installs, "           ");
}

static void examine_gpus(struct doctor *doctor)
{
	struct cli *const cli = doctor->cli;
	therock_list *real;
	char *text;

	if (therock_gpu_list(cli->ctx, THEROCK_GPU_HARDWARE, &real) != THEROCK_OK ||
	    therock_gpu_list(cli->ctx, 0, &doctor->gpus) != THEROCK_OK)
		add_failure(doctor, THEROCK_SEVERITY_ERROR, "unknown-gpus",
			    "correct or unset HSA_OVERRIDE_GFX_VERSION");
	cli_check(cli, therock_flags_text(cli->ctx, real, THEROCK_FORMAT_FLAGS, &text));
	state(doctor, "GPUs", cli_format(cli, "%s", *text ? text : "none; compiling needs none"),
	      "gpus", cli_json_list(cli, real));
	for (size_t i = 0; i < therock_list_count(doctor->gpus) && i < therock_list_count(real);
	     i++)
		if (strcmp(therock_list_get(doctor->gpus, i), therock_list_get(real, i)) != 0)
			add_problem(doctor, THEROCK_SEVERITY_WARNING, "gpu-override",
				    cli_format(cli,
					       "HSA_OVERRIDE_GFX_VERSION makes GPU %zu, a %s, "
					       "load %s code",
					       i, therock_list_get(real, i),
					       therock_list_get(doctor->gpus, i)),
				    "unset it, unless your ROCm has no code for this GPU");
	if (*text && access("/dev/kfd", R_OK | W_OK) != 0 && errno == EACCES)
		add_problem(doctor, THEROCK_SEVERITY_ERROR, "no-gpu-access",
			    cli_format(cli, "you may not open /dev/kfd"),
			    "join the group that owns it, usually render, and log in again");
	free(text);
	therock_list_free(real);
}

static bool is_chosen_libdir(const struct doctor *doctor, const char *dir)
{
	struct stat wanted;
	struct stat own;

	for (const char *const *at = therock_list_items(therock_install_libdirs(doctor->chosen));
	     *at; at++)
		if (stat(dir, &wanted) == 0 && stat(*at, &own) == 0 &&
		    wanted.st_dev == own.st_dev && wanted.st_ino == own.st_ino)
			return true;
	return false;
}

/* The first file in dir whose name starts with stem, or NULL. */
static char *find_library(struct cli *cli, const char *dir, const char *stem)
{
	char *const pattern = cli_need(cli, malloc(2 * strlen(dir) + strlen(stem) + sizeof "/*"));
	char *end = pattern;
	char *path = NULL;
	glob_t found;

	for (; *dir; *end++ = *dir++)
		if (strchr("*?[\\", *dir))
			*end++ = '\\';
	stpcpy(stpcpy(stpcpy(end, "/"), stem), "*");
	if (glob(pattern, 0, NULL, &found) == 0)
		path = cli_format(cli, "%s", found.gl_pathv[0]);
	globfree(&found);
	free(pattern);
	return path;
}

static void examine_library_path(struct doctor *doctor, const char *value)
{
	struct cli *const cli = doctor->cli;
	char *const dirs = cli_format(cli, "%s", value);
	char *rest = dirs;

	for (const char *dir; (dir = strsep(&rest, ":;"));) {
		char *const runtime = find_library(cli, *dir ? dir : ".", "libamdhip64.so");

		if (runtime && !is_chosen_libdir(doctor, *dir ? dir : "."))
			add_problem(
				doctor, THEROCK_SEVERITY_WARNING, "conflicting-variables",
				cli_format(cli,
					   "LD_LIBRARY_PATH leads to %s, which a program will load "
					   "instead of the chosen ROCm's",
					   runtime),
				"take that directory out of LD_LIBRARY_PATH");
		free(runtime);
	}
	free(dirs);
}

/* Those that name an install which lost to the chosen one. */
static void examine_losers(struct doctor *doctor, const char *name)
{
	const char *const winner = therock_install_reason(doctor->chosen);

	for (size_t i = 1; i < therock_installs_count(doctor->installs); i++) {
		const therock_install *const other = therock_installs_get(doctor->installs, i);

		if (strcmp(therock_install_reason(other), name) == 0 && strcmp(winner, name) != 0)
			add_problem(doctor, THEROCK_SEVERITY_WARNING, "conflicting-variables",
				    cli_format(doctor->cli, "%s leads to %s, but %s chose %s", name,
					       therock_install_root(other), winner,
					       therock_install_root(doctor->chosen)),
				    "unset one of them, or other tools will use another ROCm");
	}
}

static void examine_variables(struct doctor *doctor)
{
	static const char *const names[] = {
		"ROCM_PATH",
		"ROCM_HOME",
		"HIP_PATH",
		"VIRTUAL_ENV",
		"CONDA_PREFIX",
		"LD_LIBRARY_PATH",
		"LD_PRELOAD",
		"HSA_OVERRIDE_GFX_VERSION",
		"HIP_VISIBLE_DEVICES",
		"ROCR_VISIBLE_DEVICES",
		"CPATH",
		"HIPRTC_COMPILE_OPTIONS_APPEND",
		"THEROCK_DATA_DIR",
		"THEROCK_CACHE_DIR",
	};
	struct cli *const cli = doctor->cli;
	json_object *const set = cli_json_object(cli);

	for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
		const char *const value = therock_ctx_getenv(cli->ctx, names[i]);

		if (!value)
			continue;
		state(doctor, json_object_object_length(set) ? "" : "variables",
		      cli_format(cli, "%s=%s", names[i], value), "variables", NULL);
		cli_json_set_text(cli, set, names[i], value);
		if (doctor->chosen)
			examine_losers(doctor, names[i]);
		if (doctor->chosen && strcmp(names[i], "LD_LIBRARY_PATH") == 0)
			examine_library_path(doctor, value);
	}
	json_object_object_add(doctor->facts, "variables", set);
}

static bool take_report(void *data, const char *path, const therock_report *report)
{
	struct doctor *const doctor = data;
	bool broken = !report;

	if (!report)
		add_failure(doctor, THEROCK_SEVERITY_ERROR, "damaged-library",
			    "install ROCm again");
	for (size_t i = 0; report && i < therock_report_finding_count(report); i++) {
		const therock_finding *const finding = therock_report_finding(report, i);

		/* A warning about how AMD linked a library is nothing that a user can mend. */
		if (therock_finding_severity(finding) != THEROCK_SEVERITY_ERROR || broken)
			continue;
		broken = true;
		add_problem(
			doctor, THEROCK_SEVERITY_ERROR, therock_finding_code(finding),
			cli_format(doctor->cli, "%s: %s", path, therock_finding_message(finding)),
			therock_finding_fix(finding));
	}
	doctor->libraries++;
	doctor->broken_libraries += broken;
	return true;
}

static void add_library(struct doctor *doctor, const char *component, therock_list *paths)
{
	struct cli *const cli = doctor->cli;
	therock_list *flags;

	if (therock_component_libs(cli->ctx, (const char *[]){ component, NULL }, &flags) !=
	    THEROCK_OK)
		return;

	const char *const last = therock_list_get(flags, therock_list_count(flags) - 1);
	const char *const *dir = therock_list_items(therock_install_libdirs(doctor->chosen));
	if (last && strncmp(last, "-l", 2) == 0) {
		char *const name = last[2] == ':' ? cli_format(cli, "%s", last + 3)
						  : cli_format(cli, "lib%s.so", last + 2);
		char *path = NULL;
		size_t index;

		while (*dir && !path)
			path = find_library(cli, *dir++, name);
		if (path && therock_list_find(cli->ctx, paths, "path", path, &index) != THEROCK_OK)
			cli_check(cli, therock_list_add(cli->ctx, paths, path));
		free(path);
		free(name);
	}
	therock_list_free(flags);
}

static void examine_libraries(struct doctor *doctor)
{
	struct cli *const cli = doctor->cli;
	therock_list *components;
	therock_list *paths;

	cli_check(cli, therock_component_list(cli->ctx, &components));
	cli_check(cli, therock_list_new(cli->ctx, &paths));
	for (const char *const *name = therock_list_items(components); *name; name++)
		if (strcmp(*name, "therock") != 0)
			add_library(doctor, *name, paths);
	if (therock_check_files(cli->ctx, therock_list_items(paths), NULL, take_report, doctor) !=
	    THEROCK_OK)
		add_failure(doctor, THEROCK_SEVERITY_ERROR, "unchecked",
			    "run 'therock check' on them");
	state_text(doctor, "libraries", "libraries",
		   cli_format(cli, "%zu of %zu will load",
			      doctor->libraries - doctor->broken_libraries, doctor->libraries));
	therock_list_free(components);
	therock_list_free(paths);
}

static void examine_compiler(struct doctor *doctor)
{
	static const char source[] = "extern \"C\" __global__ void trial(float *x) { *x += 1; }\n";
	const therock_compile_options options = {
		.size = sizeof options,
		.name = "trial.hip",
		.flags = THEROCK_COMPILE_NO_CACHE | THEROCK_COMPILE_NO_PCH,
		.timeout_ms = 60 * 1000,
	};
	const char *const gpu = therock_list_get(doctor->gpus, 0);
	const char *const target = gpu ? gpu : USUAL_TARGET;
	therock_hsaco *code;
	const therock_status status =
		therock_compile(doctor->cli->ctx, source, target, &options, &code);

	if (status != THEROCK_OK)
		add_failure(doctor, THEROCK_SEVERITY_ERROR, "cannot-compile",
			    status == THEROCK_E_UNSUPPORTED
				    ? "install a ROCm that is new enough for this GPU"
				    : "install hipRTC and comgr again, or choose another ROCm");
	state_text(doctor, "compiler", "compiler",
		   cli_format(doctor->cli, "a trial kernel %s for %s",
			      code ? "compiles" : "does not compile", target));
	therock_hsaco_free(code);
}

/* Whether dir can be written to, or made. */
static bool is_writable(struct cli *cli, const char *dir)
{
	char *const path = cli_format(cli, "%s/.", dir);
	bool writable;

	while (!(writable = access(*path ? path : "/", W_OK) == 0) && errno == ENOENT &&
	       strchr(path, '/'))
		*strrchr(path, '/') = '\0';
	free(path);
	return writable;
}

static void examine_cache(struct doctor *doctor)
{
	static const char fix[] = "set THEROCK_CACHE_DIR to a directory that you can write to";
	struct cli *const cli = doctor->cli;
	therock_cache_stats *stats;

	if (therock_cache_stats_read(cli->ctx, &stats) != THEROCK_OK) {
		add_failure(doctor, THEROCK_SEVERITY_WARNING, "no-cache", fix);
		state_text(doctor, "cache", "cache", cli_format(cli, "none"));
		return;
	}

	const char *const dir = therock_cache_stats_dir(stats);
	state_text(
		doctor, "cache", "cache",
		cli_format(
			cli, "%s: %llu entries, %.0f of %.0f MiB", dir,
			(unsigned long long)therock_cache_stats_get(stats, THEROCK_CACHE_ENTRIES),
			(double)therock_cache_stats_get(stats, THEROCK_CACHE_BYTES) / (1 << 20),
			(double)therock_cache_stats_get(stats, THEROCK_CACHE_MAX_BYTES) /
				(1 << 20)));
	if (!is_writable(cli, dir))
		add_problem(doctor, THEROCK_SEVERITY_WARNING, "no-cache",
			    cli_format(cli, "the cache %s cannot be written to, so nothing is kept",
				       dir),
			    fix);
	therock_cache_stats_free(stats);
}

static const char *field(json_object *problem, const char *key)
{
	return json_object_get_string(json_object_object_get(problem, key));
}

static void print_problems(json_object *problems)
{
	if (json_object_array_length(problems) == 0)
		puts("\nNo problems found.");
	for (size_t i = 0; i < json_object_array_length(problems); i++) {
		json_object *const problem = json_object_array_get_idx(problems, i);

		putchar('\n');
		cli_colour(stdout,
			   strcmp(field(problem, "severity"), "error") == 0 ? "1;31" : "1;33");
		printf("%s", field(problem, "severity"));
		cli_colour(stdout, "0");
		printf(" [%s]: ", field(problem, "code"));
		cli_put_lines(stdout, field(problem, "message"));
		printf("\n  fix: ");
		cli_put_lines(stdout, field(problem, "fix"));
		putchar('\n');
	}
}

int command_doctor(struct cli *cli, int argc, char *const *argv)
{
	static const struct cli_syntax syntax = {
		.name = "therock doctor",
		.usage = "[OPTION...]",
		.about = "Shows this machine's ROCm for a bug report, with the fix for each "
			 "problem.",
		.examples = "  therock doctor\n  therock doctor --rocm=.venv --json",
	};
	struct doctor doctor = { .cli = cli };
	struct utsname machine = { 0 };

	cli_parse(cli, &syntax, argc, argv);
	if (therock_list_count(cli->operands))
		cli_usage(cli, "unexpected '%s'", therock_list_get(cli->operands, 0));
	doctor.facts = cli_json_object(cli);
	doctor.problems = cli_json_array(cli);
	uname(&machine);
	state_text(&doctor, "libtherock", "version", cli_format(cli, "%s", therock_version()));
	state_text(&doctor, "system", "system",
		   cli_format(cli, "Linux %s %s, glibc %s", machine.release, machine.machine,
			      gnu_get_libc_version()));
	examine_installs(&doctor);
	examine_gpus(&doctor);
	examine_variables(&doctor);
	if (doctor.chosen) {
		examine_libraries(&doctor);
		examine_compiler(&doctor);
	}
	examine_cache(&doctor);

	json_object_object_add(doctor.facts, "problems", doctor.problems);
	if (cli->json) {
		cli_json_print(cli, doctor.facts);
	} else {
		print_problems(doctor.problems);
		json_object_put(doctor.facts);
	}
	therock_installs_free(doctor.installs);
	therock_list_free(doctor.gpus);
	return doctor.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
