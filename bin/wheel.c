/* SPDX-License-Identifier: MIT */
/* therock wheel */
#include "wheel/wheel.h"
#include "commands.h"
#include "patch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum verb {
	NAME,
	PACK,
	REPAIR,
	EXCLUDES,
};

static const char *const verbs[] = { "name", "pack", "repair", "excludes", NULL };
static const char *const platforms[] = { "rocm", "oneapi", "cuda", NULL };

struct choices {
	enum verb verb;
	struct therock_wheel_packing packing;
	const char *directory;
	therock_list *requirements;
	therock_list *excluded;
	therock_list *added;
	bool sdist;
	bool all;
};

/* An option's help starts with the verbs that take it, up to a colon. */
static void refuse_foreign(struct cli *cli, const struct cli_option *option, const char *verb)
{
	for (; option->name; option++) {
		const char *const named = strstr(option->help, verb);
		const bool given = option->flag   ? *option->flag
				   : option->text ? *option->text != NULL
						  : *option->list != NULL;

		if (given && !(named && named < strchr(option->help, ':')))
			cli_usage(cli, "'therock wheel %s' does not take %s", verb, option->name);
	}
}

static void parse(struct cli *cli, struct choices *choices, int argc, char *const *argv)
{
	struct therock_wheel_packing *const packing = &choices->packing;
	struct therock_wheel_naming *const naming = &packing->naming;
	const struct cli_option options[] = {
		{ "--name", NULL, "NAME", "name, pack: the project", .text = &naming->name },
		{ "--wheel-version", NULL, "VERSION", "name, pack: its version",
		  .text = &naming->version },
		{ "--version-suffix", NULL, "SUFFIX", "name, pack, repair: such as .dev1 or +rocm7",
		  .text = &naming->suffix },
		{ "--python-version", NULL, "3.M", "name, pack: the CPython that it is built for",
		  .text = &naming->python },
		{ "--free-threaded", .help = "name, pack: for that Python without the GIL",
		  .flag = &naming->free_threaded },
		{ "--abi3", .help = "name, pack: for that Python and all later ones",
		  .flag = &naming->abi3 },
		{ "--no-abi", .help = "name, pack: for any Python 3 on the platform",
		  .flag = &naming->no_abi },
		{ "--pure", .help = "name, pack: for any Python 3 anywhere",
		  .flag = &naming->pure },
		{ "--os", NULL, "SYSTEM", "name, pack: Linux, Darwin or Windows",
		  .text = &naming->os },
		{ "--cpu", NULL, "CPU", "name, pack: such as x86_64 (default: this machine's)",
		  .text = &naming->cpu },
		{ "--platform-tag", NULL, "TAG", "name, pack: instead of --os and --cpu",
		  .text = &naming->platform_tag },
		{ "--sdist", .help = "name: the name of the source archive instead",
		  .flag = &choices->sdist },
		{ "--gpu-platform", NULL, "PLATFORM", "pack, excludes: rocm, oneapi or cuda",
		  .text = &packing->gpu_platform },
		{ "--platform-version", NULL, "V",
		  "pack: the GPU platform's version (required with it)",
		  .text = &packing->platform_version },
		{ "--git-hash", NULL, "HASH", "pack: the commit to record",
		  .text = &packing->git_hash },
		{ "--requires", NULL, "REQUIREMENT", "pack, repair: a dependency; may repeat",
		  .list = &choices->requirements },
		{ "--allow-vendor-libraries", .help = "pack: let it carry the vendor's libraries",
		  .flag = &packing->allow_vendor_libraries },
		{ "--editable", .help = "pack: write a directory instead",
		  .flag = &packing->editable },
		{ "--all", .help = "repair: set the RUNPATH of every binary",
		  .flag = &choices->all },
		{ "--add", NULL, "A:B", "pack, repair: more entries, like {site}/torch/lib",
		  .list = &choices->added },
		{ "--exclude", NULL, "PATTERN", "pack, repair: leave these binaries as they are",
		  .list = &choices->excluded },
		{ "-d", "--directory", "DIR", "pack, repair: write there (default ., wheelhouse)",
		  .text = &choices->directory },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		"therock wheel",
		"name | pack DIR | repair WHEEL... | excludes WHEEL... [OPTION...]",
		"name prints a wheel's file name. pack makes a wheel of a staged tree. repair copies\n"
		"a wheel, giving each binary that needs ROCm the RUNPATH for its depth. excludes\n"
		"prints the options that keep auditwheel from putting ROCm into a wheel.",
		"  therock wheel name --name=my-ext --wheel-version=1.0 --python-version=3.12\n"
		"  therock wheel pack stage -d dist --name=my-ext --wheel-version=1.0 \\\n"
		"      --python-version=3.12 --gpu-platform=rocm --platform-version=7\n"
		"  therock wheel repair -d wheelhouse --version-suffix=+rocm7 dist/*.whl\n"
		"  auditwheel repair $(therock wheel excludes dist/*.whl) dist/*.whl",
		options,
		.list_options = true,
	};

	cli_parse(cli, &syntax, argc, argv);
	if (!therock_list_count(cli->operands))
		cli_usage(cli, "a verb is needed: name, pack, repair or excludes");
	choices->verb = cli_choose(cli, "verb", therock_list_get(cli->operands, 0), verbs);
	refuse_foreign(cli, options, verbs[choices->verb]);
	if ((choices->verb == NAME || choices->verb == EXCLUDES) &&
	    (cli->rpath_given || cli->rpath.dtags))
		cli_usage(cli, "'therock wheel %s' does not take the options of a RUNPATH list",
			  verbs[choices->verb]);
	if (packing->gpu_platform)
		packing->gpu_platform = platforms[cli_choose(cli, "GPU platform",
							     packing->gpu_platform, platforms)];
	packing->requirements = therock_list_items(choices->requirements);
}

static int run_name(struct cli *cli, const struct choices *choices)
{
	char *name;

	if (therock_list_count(cli->operands) > 1)
		cli_usage(cli, "'therock wheel name' takes only options, not '%s'",
			  therock_list_get(cli->operands, 1));
	cli_check(cli,
		  therock_wheel_name(cli->ctx, &choices->packing.naming, choices->sdist, &name));
	if (cli->json) {
		json_object *const report = cli_json_object(cli);

		cli_json_set_text(cli, report, "name", name);
		cli_json_print(cli, report);
	} else {
		cli_result(name);
	}
	free(name);
	return EXIT_SUCCESS;
}

static void print_excludes(struct cli *cli, const therock_list *names)
{
	therock_list *words;
	char *text;

	cli_check(cli, therock_list_new(cli->ctx, &words));
	for (const char *const *name = therock_list_items(names); *name; name++) {
		cli_check(cli, therock_list_add(cli->ctx, words, "--exclude"));
		cli_check(cli, therock_list_add(cli->ctx, words, *name));
	}
	cli_check(cli, therock_flags_text(cli->ctx, words, THEROCK_FORMAT_SHELL, &text));
	cli_result(text);
	free(text);
	therock_list_free(words);
}

/* Part of the list would let auditwheel take the rest, so any failure prints nothing. */
static int run_excludes(struct cli *cli, const struct choices *choices)
{
	const char *const platform = choices->packing.gpu_platform;
	const char *const *input = therock_list_items(cli->operands) + 1;
	int status = EXIT_SUCCESS;
	therock_list *names;

	if (!*input)
		cli_usage(cli, "'therock wheel excludes' needs a wheel");
	cli_check(cli, therock_list_new(cli->ctx, &names));
	for (; *input && status == EXIT_SUCCESS; input++)
		status = cli_report(cli,
				    therock_wheel_excludes(cli->ctx, *input,
							   platform ? platform : "rocm", names));
	if (status == EXIT_SUCCESS && cli->json) {
		json_object *const report = cli_json_object(cli);

		json_object_object_add(report, "excludes", cli_json_list(cli, names));
		cli_json_print(cli, report);
	} else if (status == EXIT_SUCCESS) {
		print_excludes(cli, names);
	}
	therock_list_free(names);
	return status;
}

/* The entries that the members of one wheel lost, by member. */
struct losses {
	struct cli *cli;
	json_object *dropped;
};

static void add_dropped(void *data, const char *member, const therock_list *entries)
{
	const struct losses *const losses = data;
	json_object *const file = cli_json_object(losses->cli);

	cli_json_set_text(losses->cli, file, "member", member);
	json_object_object_add(file, "entries", cli_json_list(losses->cli, entries));
	json_object_array_add(losses->dropped, file);
}

static json_object *describe(struct cli *cli, const char *input, const char *path,
			     const therock_list *patched, json_object *dropped)
{
	json_object *const wheel = cli_json_object(cli);

	cli_json_set_text(cli, wheel, "input", input);
	if (path) {
		cli_json_set_text(cli, wheel, "path", path);
		json_object_object_add(wheel, "patched", cli_json_list(cli, patched));
		json_object_object_add(wheel, "dropped", json_object_get(dropped));
	} else {
		cli_json_set_text(cli, wheel, "error", therock_error_message(cli->ctx));
	}
	return wheel;
}

static int write_one(struct cli *cli, const struct choices *choices, const char *input,
		     json_object *wheels)
{
	const char *const usual = choices->verb == PACK ? "." : "wheelhouse";
	const struct therock_wheel_packing *const packing = &choices->packing;
	const struct therock_wheel_repairing repairing = { choices->all, packing->naming.suffix,
							   packing->requirements };
	struct losses losses = { cli, cli_json_array(cli) };
	therock_list *const added = split_entries(cli, choices->added);
	struct therock_wheel_writing writing = {
		.directory = choices->directory ? choices->directory : usual,
		.rpath = &cli->rpath,
		.excluded = therock_list_items(choices->excluded),
		.added = therock_list_items(added),
		.on_dropped = add_dropped,
		.data = &losses,
	};
	char *path;

	cli_check(cli, therock_list_new(cli->ctx, &writing.patched));

	const int status = cli_report(
		cli, choices->verb == PACK
			     ? therock_wheel_pack(cli->ctx, input, packing, &writing, &path)
			     : therock_wheel_repair(cli->ctx, input, &repairing, &writing, &path));
	if (cli->json)
		json_object_array_add(wheels,
				      describe(cli, input, path, writing.patched, losses.dropped));
	else if (path)
		cli_result(path);
	json_object_put(losses.dropped);
	therock_list_free(writing.patched);
	therock_list_free(added);
	free(path);
	return status;
}

static void check_inputs(struct cli *cli, enum verb verb, const char *const *inputs)
{
	if (!*inputs || (verb == PACK && inputs[1]))
		cli_usage(cli, "'therock wheel %s' needs %s", verbs[verb],
			  verb == PACK ? "exactly one directory" : "a wheel");
	for (const char *const *a = inputs; *a; a++)
		for (const char *const *b = a + 1; *b; b++)
			if (strcmp(basename(*a), basename(*b)) == 0)
				cli_usage(cli, "%s and %s would be written to the same file", *a,
					  *b);
}

static int run_writing(struct cli *cli, const struct choices *choices)
{
	const char *const *input = therock_list_items(cli->operands) + 1;
	int worst = EXIT_SUCCESS;

	check_inputs(cli, choices->verb, input);
	/* A zip archive holds local times. */
	if (setenv("TZ", "UTC0", 1) != 0)
		cli_need(cli, NULL);
	tzset();

	json_object *const report = cli_json_object(cli);
	json_object *const wheels = cli_json_array(cli);
	json_object_object_add(report, "wheels", wheels);
	for (; *input && worst != EXIT_USAGE; input++) {
		const int status = write_one(cli, choices, *input, wheels);

		worst = status > worst ? status : worst;
	}
	if (cli->json)
		cli_json_print(cli, report);
	else
		json_object_put(report);
	return worst;
}

int command_wheel(struct cli *cli, int argc, char *const *argv)
{
	struct choices choices = { 0 };

	parse(cli, &choices, argc, argv);
	if (choices.verb == EXCLUDES)
		return run_excludes(cli, &choices);
	return choices.verb == NAME ? run_name(cli, &choices) : run_writing(cli, &choices);
}
