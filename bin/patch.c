/* SPDX-License-Identifier: MIT */
/* therock patch */
#include "patch.h"
#include "commands.h"

#include <stdlib.h>
#include <string.h>

struct choices {
	const char *set;
	therock_list *add;
	bool remove;
	const char *output;
	bool dry_run;
};

static void parse(struct cli *cli, struct choices *choices, int argc, char *const *argv)
{
	const struct cli_option options[] = {
		{ "--set", NULL, "A:B", "set the RUNPATH to exactly this", .text = &choices->set },
		{ "--add", NULL, "A:B", "append these entries, unless they are there",
		  .list = &choices->add },
		{ "--remove", .help = "remove the RUNPATH", .flag = &choices->remove },
		{ "-o", "--output", "FILE", "write FILE, and leave the input as it is",
		  .text = &choices->output },
		{ "-n", "--dry-run", .help = "print the new RUNPATH, and write nothing",
		  .flag = &choices->dry_run },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		"therock patch",
		"[OPTION...] FILE...",
		"Sets, extends or replaces the RUNPATH of executables and shared libraries.\n"
		"By default a file gets the profile's entries, and keeps the old entries through\n"
		"which it may find a library. Build directories are dropped, with a note.",
		"  therock patch --for=pkg/_ext.so build/_ext.so\n"
		"  therock patch --add='$ORIGIN/../lib' bin/tool\n"
		"  therock patch --set=/opt/rocm/lib -o fixed.so ext.so",
		options,
		.list_options = true,
	};

	cli_parse(cli, &syntax, argc, argv);
	if (!therock_list_count(cli->operands))
		cli_usage(cli, "a file to patch is needed");
	if (!!choices->set + !!choices->add + choices->remove + cli->rpath_given > 1)
		cli_usage(cli, "--set, --add, --remove and the options of a profile conflict\n"
			       "  give one of them; a second run can --add to the first");
	if (choices->remove && cli->rpath.dtags)
		cli_usage(cli, "--dtags conflicts with --remove");
	if (choices->output && therock_list_count(cli->operands) > 1)
		cli_usage(cli, "-o takes the result of one file, but %zu are given",
			  therock_list_count(cli->operands));
	if (choices->output && strcmp(choices->output, "-") == 0)
		cli_usage(cli, "-o needs a file, since the result is read back and verified");
}

static void add_entries(struct cli *cli, therock_list *entries, const char *text)
{
	char *const copy = cli_format(cli, "%s", text);

	for (char *rest = copy; rest;)
		cli_check(cli, therock_list_add(cli->ctx, entries, strsep(&rest, ":")));
	free(copy);
}

therock_list *split_entries(struct cli *cli, const therock_list *texts)
{
	therock_list *entries;

	cli_check(cli, therock_list_new(cli->ctx, &entries));
	for (const char *const *text = therock_list_items(texts); *text; text++)
		add_entries(cli, entries, *text);
	return entries;
}

static const char *tag_name(const therock_patch *patch)
{
	static const char *const names[] = { NULL, "runpath", "rpath" };

	return names[therock_patch_dtags(patch)];
}

static json_object *describe(struct cli *cli, const char *path, const therock_patch *patch)
{
	json_object *const file = cli_json_object(cli);

	cli_json_set_text(cli, file, "path", path);
	if (!patch) {
		cli_json_set_text(cli, file, "error", therock_error_message(cli->ctx));
		return file;
	}
	json_object_object_add(
		file, "changed",
		cli_need(cli, json_object_new_boolean(therock_patch_changed(patch))));
	cli_json_set_text(cli, file, "tag", tag_name(patch));
	json_object_object_add(file, "before",
			       cli_json_list(cli, therock_patch_old_entries(patch)));
	json_object_object_add(file, "after", cli_json_list(cli, therock_patch_new_entries(patch)));
	json_object_object_add(file, "dropped",
			       cli_json_list(cli, therock_patch_dropped_entries(patch)));
	return file;
}

static bool holds(const therock_list *list, const char *entry)
{
	for (const char *const *item = therock_list_items(list); *item; item++)
		if (strcmp(*item, entry) == 0)
			return true;
	return false;
}

static void print_entry(char sign, const char *entry)
{
	printf("%c ", sign);
	cli_put(stdout, entry);
	putchar('\n');
}

/* As a diff does: what goes, and then the new list with what is new in it. */
static void print_plan(const char *path, const therock_patch *patch)
{
	const therock_list *const before = therock_patch_old_entries(patch);
	const therock_list *const after = therock_patch_new_entries(patch);

	cli_put(stdout, path);
	printf(": would %s %s%s\n", therock_patch_changed(patch) ? "get" : "keep",
	       tag_name(patch) ? "this " : "no list", tag_name(patch) ? tag_name(patch) : "");
	for (const char *const *entry = therock_list_items(before); *entry; entry++)
		if (!holds(after, *entry))
			print_entry('-', *entry);
	for (const char *const *entry = therock_list_items(after); *entry; entry++)
		print_entry(holds(before, *entry) ? ' ' : '+', *entry);
}

static int patch_all(struct cli *cli, const therock_patch_options *options)
{
	json_object *const files = cli_json_array(cli);
	json_object *const report = cli_json_object(cli);
	int worst = EXIT_SUCCESS;

	json_object_object_add(report, "files", files);
	/* Wrong usage would only be said again for each file. */
	for (const char *const *path = therock_list_items(cli->operands);
	     *path && worst != EXIT_USAGE; path++) {
		therock_patch *patch;
		const int status =
			cli_report(cli, therock_patch_file(cli->ctx, *path, options, &patch));

		if (cli->json)
			json_object_array_add(files, describe(cli, *path, patch));
		else if (patch && (options->flags & THEROCK_PATCH_DRY_RUN))
			print_plan(*path, patch);
		worst = status > worst ? status : worst;
		therock_patch_free(patch);
	}
	if (cli->json)
		cli_json_print(cli, report);
	else
		json_object_put(report);
	return worst;
}

int command_patch(struct cli *cli, int argc, char *const *argv)
{
	therock_patch_options options = { .size = sizeof options, .rpath = &cli->rpath };
	struct choices choices = { 0 };

	parse(cli, &choices, argc, argv);

	therock_list *const entries = split_entries(cli, choices.add);
	if (choices.set)
		add_entries(cli, entries, choices.set);
	if (choices.set || choices.add || choices.remove) {
		options.mode = choices.add ? THEROCK_PATCH_ADD : THEROCK_PATCH_SET;
		options.entries = therock_list_items(entries);
	}
	options.output = choices.output;
	options.flags = choices.dry_run ? THEROCK_PATCH_DRY_RUN : 0;

	const int status = patch_all(cli, &options);
	therock_list_free(entries);
	return status;
}
