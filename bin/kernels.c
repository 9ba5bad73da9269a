/* SPDX-License-Identifier: MIT */
/* therock kernels */
#include "commands.h"
#include "progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum verb {
	BUILD,
	LIST,
	PATH
};

struct request {
	enum verb verb;
	therock_kernels_options options;
	char *archs; /* or NULL */
	const char *jobs;
	bool trigger;
};

static void print_json(struct cli *cli, const therock_kernels *kernels)
{
	json_object *const report = cli_json_object(cli);
	json_object *const items = cli_json_array(cli);
	const therock_kernel *kernel;

	for (size_t i = 0; (kernel = therock_kernels_get(kernels, i)); i++) {
		json_object *const item = cli_json_object(cli);
		const char *const fields[][2] = {
			{ "name", therock_kernel_name(kernel) },
			{ "target", therock_kernel_target(kernel) },
			{ "state", therock_kernel_state_text(therock_kernel_get_state(kernel)) },
			{ "message", therock_kernel_message(kernel) },
			{ "manifest", therock_kernel_manifest(kernel) },
			{ "path", therock_kernel_file(kernel) },
		};

		for (size_t j = 0; j < sizeof fields / sizeof fields[0]; j++)
			cli_json_set_text(cli, item, fields[j][0], fields[j][1]);
		json_object_array_add(items, item);
	}
	cli_json_set_text(cli, report, "store", therock_kernels_store(kernels));
	json_object_object_add(report, "kernels", items);
	json_object_object_add(report, "problems",
			       cli_json_list(cli, therock_kernels_problems(kernels)));
	cli_json_print(cli, report);
}

static int wider(int width, const char *text)
{
	return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static int first_line(const char *text)
{
	return (int)strcspn(text, "\n");
}

static void print_table(struct cli *cli, const therock_kernels *kernels)
{
	const therock_kernel *kernel;
	int names = 0;
	int targets = 0;

	for (size_t i = 0; (kernel = therock_kernels_get(kernels, i)); i++) {
		names = wider(names, therock_kernel_name(kernel));
		targets = wider(targets, therock_kernel_target(kernel));
	}
	for (size_t i = 0; (kernel = therock_kernels_get(kernels, i)); i++) {
		const therock_kernel_state state = therock_kernel_get_state(kernel);
		/* The compiler's own words have gone to stderr. */
		const char *const why =
			state == THEROCK_KERNEL_BUILT || state == THEROCK_KERNEL_FAILED
				? ""
				: therock_kernel_message(kernel);
		char *const line = cli_format(
			cli, "%-*s  %-*s  %s%s%.*s", names, therock_kernel_name(kernel), targets,
			therock_kernel_target(kernel), therock_kernel_state_text(state),
			*why ? "  " : "", first_line(why), why);

		cli_put(stdout, line);
		putchar('\n');
		free(line);
	}
	if (!therock_kernels_count(kernels) &&
	    !therock_list_count(therock_kernels_problems(kernels)))
		cli_say(cli, "no manifest names a kernel; see therock-manifest(5)");
}

/* Says what went wrong, and gives the exit status. A trigger keeps to a line for each thing. */
static int complain(struct cli *cli, const therock_kernels *kernels, bool brief)
{
	const therock_list *const problems = therock_kernels_problems(kernels);
	const therock_kernel *kernel;
	const char *said = NULL;

	for (const char *const *problem = therock_list_items(problems); *problem; problem++)
		cli_say(cli, "%.*s", brief ? first_line(*problem) : -1, *problem);
	for (size_t i = 0; (kernel = therock_kernels_get(kernels, i)); i++) {
		const therock_kernel_state state = therock_kernel_get_state(kernel);
		const char *const message = therock_kernel_message(kernel);

		if (state == THEROCK_KERNEL_BUILT && !brief)
			cli_put_lines(stderr, message);
		/* With no ROCm, every kernel fails alike. */
		if (state != THEROCK_KERNEL_FAILED || (said && strcmp(said, message) == 0))
			continue;
		cli_say(cli, "%s: %.*s", therock_kernel_name(kernel),
			brief ? first_line(message) : -1, message);
		said = message;
	}
	return said || therock_list_count(problems) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int report(struct cli *cli, const struct request *request, therock_status status,
		  therock_kernels *kernels)
{
	if (status != THEROCK_OK)
		return cli_report(cli, status);

	const int result = complain(cli, kernels, request->trigger);
	if (cli->json)
		print_json(cli, kernels);
	else if (!request->trigger)
		print_table(cli, kernels);
	else if (result != EXIT_SUCCESS)
		cli_say(cli, "not every kernel was built; 'therock kernels build' says more");
	therock_kernels_free(kernels);
	return result;
}

static int build(struct cli *cli, const struct request *request)
{
	struct progress progress;
	const therock_batch_options batch = progress_start(&progress, cli, request->jobs);
	therock_kernels *kernels;

	progress.wanted = progress.wanted && !request->trigger;

	const therock_status status = therock_kernels_build(
		cli->ctx, request->archs, request->trigger ? THEROCK_KERNELS_ISOLATED : 0,
		&request->options, &batch, &kernels);
	progress_end(&progress);
	return report(cli, request, status, kernels);
}

static char *absolute(struct cli *cli, const char *path)
{
	char *const here = path && *path != '/' ? getcwd(NULL, 0) : NULL;

	if (path && *path != '/' && !here) {
		cli_say(cli, "cannot find the working directory, for %s: %s", path,
			strerror(errno));
		cli_exit(cli, EXIT_FAILURE);
	}

	char *const whole = path ? cli_format(cli, "%s/%s", here ? here : "", path) : NULL;
	free(here);
	return whole;
}

/* hipRTC takes a header from the working directory. What the options name is fixed first. */
static int build_from_root(struct cli *cli, struct request request)
{
	char *const manifests = absolute(cli, request.options.manifests);
	char *const store = absolute(cli, request.options.store);
	therock_install *install;

	therock_ctx_clearenv(cli->ctx);
	if (therock_install_choose(cli->ctx, &install) == THEROCK_OK)
		cli_check(cli, therock_ctx_set_rocm(cli->ctx, therock_install_root(install)));
	therock_install_free(install);
	request.options.manifests = manifests;
	request.options.store = store;

	const int status = chdir("/") == 0 ? build(cli, &request) : EXIT_FAILURE;
	free(manifests);
	free(store);
	return status;
}

/* A child does the work, so that not even a crash or a closed pipe can fail a package install. */
static int trigger(struct cli *cli, const struct request *request)
{
	const pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		return build_from_root(cli, *request);
	}
	if (child < 0)
		cli_say(cli, "cannot start the build of the kernels: %s", strerror(errno));
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	_exit(EXIT_SUCCESS);
}

static int print_path(struct cli *cli, const struct request *request)
{
	char *path;
	const therock_status status =
		therock_kernels_path(cli->ctx, therock_list_get(cli->operands, 1), request->archs,
				     &request->options, &path);

	if (path && cli->json) {
		json_object *const object = cli_json_object(cli);

		cli_json_set_text(cli, object, "path", path);
		cli_json_print(cli, object);
	} else if (path) {
		cli_result(path);
	}
	free(path);
	return cli_report(cli, status);
}

static void check_usage(struct cli *cli, struct request *request)
{
	static const char *const verbs[] = { "build", "list", "path", NULL };
	const size_t operands = therock_list_count(cli->operands);

	if (!operands)
		cli_usage(cli, "one of build, list and path is needed");
	request->verb = cli_choose(cli, "verb", therock_list_get(cli->operands, 0), verbs);
	if (request->verb == PATH && operands != 2)
		cli_usage(cli, "path takes one kernel's name, such as acme/saxpy");
	if (request->verb != PATH && operands != 1)
		cli_usage(cli, "unexpected '%s': %s covers every kernel",
			  therock_list_get(cli->operands, 1), verbs[request->verb]);
	if (request->verb != BUILD && (request->trigger || request->jobs))
		cli_usage(cli, "%s goes only with build", request->trigger ? "--trigger" : "-j");
}

static void parse(struct cli *cli, struct request *request, int argc, char *const *argv)
{
	therock_list *archs = NULL;
	const struct cli_option options[] = {
		{ "-a", "--arch", "ARCHS", "these targets, instead of each manifest's",
		  .list = &archs },
		{ "--offload-arch", NULL, "ARCHS", "the same as --arch", .list = &archs },
		{ "--manifests", NULL, "DIR", "read only the manifests in DIR",
		  .text = &request->options.manifests },
		{ "--store", NULL, "DIR", "use the store in DIR", .text = &request->options.store },
		{ "-j", "--jobs", "N", "compile N at once (default: the usable cores)",
		  .text = &request->jobs },
		{ "--trigger", .help = "for package managers: ignore the environment, exit with 0",
		  .flag = &request->trigger },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.name = "therock kernels",
		.usage = "build | list | path NAME [OPTION...]",
		.about = "Looks after the kernels that packages name in their manifests.\n\n"
			 "  build  compile what is missing or stale into the store, and remove "
			 "what\n"
			 "         no manifest names\n"
			 "  list   show each kernel's state\n"
			 "  path   print a kernel's file: the store's, or else one in your cache",
		.examples = "  sudo therock kernels build\n"
			    "  therock kernels list\n"
			    "  therock kernels path acme/saxpy -a gfx90a",
		.options = options,
	};

	cli_parse(cli, &syntax, argc, argv);
	check_usage(cli, request);
	for (size_t i = 0; i < therock_list_count(archs); i++) {
		char *const before = request->archs;

		request->archs = cli_format(cli, "%s%s%s", i ? before : "", i ? "," : "",
					    therock_list_get(archs, i));
		free(before);
	}
}

static int run(struct cli *cli, const struct request *request)
{
	therock_kernels *kernels;

	if (request->verb == PATH)
		return print_path(cli, request);
	if (request->verb == BUILD)
		return request->trigger ? trigger(cli, request) : build(cli, request);

	const therock_status status =
		therock_kernels_list(cli->ctx, request->archs, &request->options, &kernels);
	return report(cli, request, status, kernels);
}

int command_kernels(struct cli *cli, int argc, char *const *argv)
{
	struct request request = { .options.size = sizeof request.options };

	parse(cli, &request, argc, argv);

	const int status = run(cli, &request);
	free(request.archs);
	return status;
}
