/* SPDX-License-Identifier: MIT */
#include "store/manifest.h"
#include "core/buffer.h"
#include "core/dirs.h"
#include "oom.h"

#define AUTO_MANIFESTS AUTO(therock_manifests_clear) struct therock_manifests

static therock_status parse(therock_ctx *ctx, const char *text, struct therock_manifests *found)
{
	therock_manifests_clear(found);
	tap_write("d/a.conf", text);
	return therock_manifest_read(ctx, tap_path("d/a.conf"), found);
}

static const char *repeated(const char *piece, size_t count)
{
	AUTO_BUFFER struct therock_buffer text = { 0 };

	while (count--)
		therock_buffer_puts(&text, piece);
	return tap_format("%s", text.data);
}

TEST(every_way_of_saving_a_manifest_reads_alike)
{
	const char *const texts[] = {
		"[acme/k]\nsource = k.hip\narch = gfx90a,gfx908\noptions = -DA=1 -O2 -g\n",
		"\xef\xbb\xbf[acme/k]\r\nsource=k.hip\r\narch=gfx90a gfx908\r\noptions=-DA=1 -O2 "
		"-g",
		"[acme/k]\rsource=k.hip\rarch=gfx90a;gfx908\roptions=-D A=1 -O 2 -g\r",
		" [ ACME/K ] \n\tSOURCE\t= k.hip \n  Arch: GFX90A, GFX908\n  Options = -DA=1 -O2 "
		"-g\n",
		"; a\n[acme/k] ; b\nsource = \"k.hip\" # c\narch = gfx90a, ; d\n\n  gfx908 ; e\n"
		"options =\n  -DA=1 # f\n  # g\n\t-O2 -- -g\n",
		tap_format("#%s\n[acme/k]\nsource = ./k.hip%s\narch = 'gfx90a gfx908'\n"
			   "options = '-DA=1' -O2 -g ;%s\n",
			   repeated("x", 999), repeated(" ", 999), repeated("y", 999)),
	};
	AUTO_MANIFESTS found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		CHECK_OK(parse(ctx, texts[i], &found));
		CHECK(found.count == 1 && !found.recipes->native);
		CHECK_TEXT(found.recipes->name, "acme/k");
		CHECK_TEXT(found.recipes->source, tap_path("d/k.hip"));
		CHECK_LIST(&found.recipes->targets, "gfx90a gfx908");
		CHECK_LIST(&found.recipes->defines, "A=1");
		CHECK_TEXT(found.recipes->optimization, "2");
		CHECK_LIST(&found.recipes->raw_options, "-g");
	}
}

TEST(arch_is_native_by_default_and_takes_families)
{
	AUTO_MANIFESTS found = { 0 };

	CHECK_OK(parse(ctx,
		       "[a]\nsource=/k\n[b]\nsource=k\narch=native,gfx120X-all\n gfx90a:xnack+",
		       &found));
	CHECK(found.count == 2 && found.recipes[0].native && found.recipes[1].native);
	CHECK_TEXT(found.recipes[0].source, "/k");
	CHECK_LIST(&found.recipes[0].targets, "");
	CHECK_LIST(&found.recipes[1].targets, "gfx1200 gfx1201 gfx90a:xnack+");
}

TEST(options_are_quoted_as_in_sh_and_directories_start_at_the_manifest)
{
	AUTO_MANIFESTS found = { 0 };

	CHECK_OK(parse(
		ctx,
		"[a]\nsource=k\noptions=-I inc -I/abs --fast-math '-DS=\"a #b\"' -DT=x\\ \\;y\n"
		" \"-DU=\\\"$HOME\\n\"",
		&found));
	CHECK_LIST(&found.recipes->include_dirs, tap_format("%s /abs", tap_path("d/inc")));
	CHECK(found.recipes->defines.count == 3);
	CHECK_LIST(&found.recipes->defines, "S=\"a #b\" T=x ;y U=\"$HOME\\n");
	CHECK(found.recipes->fast_math == THEROCK_FAST_MATH_ON);
}

TEST(a_mistake_is_named_with_its_line)
{
	static const char *const cases[][2] = {
		{ "source = k", ":1: 'source' comes before any kernel" },
		{ "\n[a]\n[b]\nsource=k", ":2: [a] has no source" },
		{ "[a]\nsource=k\n[b]", ":3: [b] has no source" },
		{ "[a] source=k", ":1: expected [NAME] alone" },
		{ "[a]\nsource k", ":2: expected [NAME] or KEY = VALUE" },
		{ "[a]\nsorce=k", ":2: unknown key 'sorce'" },
		{ "[a]\nsource=k\nsource=j", ":3: source is already on line 2" },
		{ "[a]\nsource=k\n  j", ":3: a kernel has one source" },
		{ "[a]\nsource=k\n[A]\nsource=k", ":3: [a] is already on line 1" },
		{ "[a]\nsource=k\narch=", ":3: arch is empty" },
		{ "[a]\nsource=k\narch=mi300", ":3: " },
		{ "[a]\nsource=k\noptions=-I", ":3: the option -I needs a value" },
		{ "[a]\nsource=k\noptions='-g", ":3: options has a ' that is never closed" },
		{ "[a]\nsource=k\ndialect=cuda", ":3: unknown dialect 'cuda'" },
		{ "[a]\nsource=k\noptions=-g \\\n -O2", ":3: a backslash does not join lines" },
		{ "[a]\nsource=k\noptions=\"-DA -O2\"",
		  ":3: the quotes make all of options one word" },
		{ "[a]\nsource=\xc2\xa0k", ":2: the line has a no-break space" },
		{ "[../a]", "cannot be a kernel's name" },
		{ "[a/]", "cannot be a kernel's name" },
		{ "[/a]", "cannot be a kernel's name" },
		{ "[a@b]", "cannot be a kernel's name" },
		{ "[]", "cannot be a kernel's name" },
		{ "\xff\xfe[", "UTF-16" },
	};
	AUTO_MANIFESTS found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(parse(ctx, cases[i][0], &found), THEROCK_E_FORMAT, cases[i][1]);
}

TEST(the_dialect_is_hiprtc_unless_a_kernel_names_another)
{
	AUTO_MANIFESTS found = { 0 };

	CHECK_OK(parse(
		ctx,
		"[a]\nsource=k\nDialect = HIPCC\n[b]\nsource=k\n[c]\nsource=k\noptions=--dialect=hipcc",
		&found));
	CHECK(therock_recipe_options(&found.recipes[0]).dialect == THEROCK_DIALECT_HIPCC);
	CHECK(therock_recipe_options(&found.recipes[1]).dialect == THEROCK_DIALECT_HIPRTC);
	CHECK(therock_recipe_options(&found.recipes[2]).dialect == THEROCK_DIALECT_HIPCC);
}

TEST(a_line_may_have_any_length_and_a_name_is_whole_or_refused)
{
	const char *const word = repeated("x", 400000);
	const char *const name = repeated("x", THEROCK_KERNEL_MAX_NAME);
	AUTO_MANIFESTS found = { 0 };

	CHECK_OK(parse(ctx, tap_format("[%s]\nsource=k\noptions=%s\n '%s ;'", name, word, word),
		       &found));
	CHECK_TEXT(found.recipes->name, name);
	CHECK_LIST(&found.recipes->raw_options, tap_format("%s %s ;", word, word));
	CHECK_FAILS(parse(ctx, tap_format("[%sx]\nsource=k", name), &found), THEROCK_E_FORMAT,
		    "cannot be a kernel's name");
}

TEST(input_past_a_limit_is_refused)
{
	AUTO_BUFFER struct therock_buffer many = { 0 };
	AUTO_MANIFESTS found = { 0 };

	CHECK_FAILS(parse(ctx, repeated("\n", MIB + 1), &found), THEROCK_E_LIMIT, "1 MiB");
	CHECK_FAILS(parse(ctx, tap_format("[a]\nsource=k\noptions=\n%s", repeated(" -g\n", 1025)),
			  &found),
		    THEROCK_E_LIMIT, "1024");
	for (int i = 0; i <= THEROCK_MANIFEST_MAX_KERNELS; i++)
		therock_buffer_printf(&many, "[k%d]\nsource=k\n", i);
	CHECK_FAILS(parse(ctx, many.data, &found), THEROCK_E_LIMIT, "4096");
}

TEST(an_earlier_directory_overrides_a_file_or_a_kernel)
{
	AUTO_FREE char *system = NULL;
	AUTO_MANIFESTS found = { 0 };
	const char *data;

	CHECK_OK(therock_own_dir(ctx, THEROCK_DIR_DATA, &data));
	CHECK_OK(therock_sprintf(ctx, &system, "root%s/kernels.d", data));
	tap_write(tap_format("%s/a.conf", system), "[replaced]\nsource=k");
	tap_write(tap_format("%s/b.conf", system), "[kept]\nsource=k\n[mine]\nsource=theirs");
	tap_write(tap_format("%s/c.conf", system), "[masked]\nsource=k");
	tap_write(tap_format("%s/d.conf.dpkg-old", system), "[old]\nsource=k");
	tap_write("data/kernels.d/a.conf", "[mine]\nsource=k");
	tap_shell("ln -s /dev/null data/kernels.d/c.conf");
	CHECK_OK(therock_ctx_set_sysroot(ctx, "root"));
	CHECK_OK(therock_ctx_setenv(ctx, "THEROCK_DATA_DIR", "data"));
	CHECK_OK(therock_manifests_find(ctx, NULL, &found));
	CHECK(found.count == 2 && therock_manifests_get(&found, "kept"));
	CHECK_TEXT(therock_manifests_get(&found, "mine")->source, tap_path("data/kernels.d/k"));
	CHECK_LIST(&found.problems, "");
}

TEST(a_clash_or_an_unreadable_file_is_a_problem_and_the_rest_is_read)
{
	AUTO_MANIFESTS found = { 0 };

	tap_write("d/a.conf", "[k]\nsource=k");
	tap_write("d/b.conf", "[other]\nsource=k\n[k]\nsource=k");
	tap_write("d/z.conf", "[z]\nsource=k");
	tap_shell("cd d && mkfifo fifo.conf && ln -s loop.conf loop.conf && mkdir dir.conf");
	CHECK_OK(therock_manifests_find(ctx, "d", &found));
	CHECK(found.count == 2 && therock_manifests_get(&found, "z") && found.problems.count == 4);
	CHECK_HAS(found.problems.items[0], "b.conf:3: [k] is already in ");
}

static therock_status find_two(therock_ctx *ctx, const void *dir)
{
	AUTO_MANIFESTS found = { 0 };

	TRY(therock_manifests_find(ctx, dir, &found));
	CHECK(found.count == 2 && found.problems.count == 1 && found.recipes->defines.count == 1);
	return THEROCK_OK;
}

TEST(reading_survives_each_failed_allocation)
{
	tap_write("d/a.conf",
		  "[a]\nsource=k\noptions=-DA -Ii\n -O1 -g\n[b]\nsource=k\narch=gfx90a");
	tap_write("d/b.conf", "[c]\nsorce=k");
	oom_sweep(find_two, "d");
}
