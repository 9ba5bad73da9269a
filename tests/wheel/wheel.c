/* SPDX-License-Identifier: MIT */
#include "oom.h"

#include "core/list.h"
#include "core/output.h"
#include "wheel/archive.h"
#include "wheel/manylinux.h"

#include <stdio.h>

#define WHEEL "demo-1-py3-none-linux_any.whl"

static const therock_rpath_options oneapi = { .size = sizeof oneapi, .profile = "oneapi" };

static const struct therock_wheel_packing demo = {
	.naming = { .name = "demo", .version = "1", .platform_tag = "linux_any", .no_abi = true },
	.requirements = (const char *[]){ "a>=1; extra == 'b'", NULL },
};

static therock_status pack(therock_ctx *ctx, const therock_rpath_options *rpath,
			   const struct therock_wheel_packing *packing)
{
	AUTO_LIST therock_list patched = { 0 };
	AUTO_FREE char *path = NULL;

	return therock_wheel_pack(
		ctx, "stage", packing,
		&(struct therock_wheel_writing){ ".", rpath, .patched = &patched }, &path);
}

static void stage_binary(void)
{
	if (system("command -v cc >/dev/null") != 0)
		tap_missing("cc");
	tap_write("lib.c", "int lib(void) { return 1; }\n");
	tap_shell("cc -shared -fPIC -s lib.c -Wl,-rpath,/build -o lib.so");
	tap_shell("mkdir -p stage/demo && cp lib.so stage/demo");
}

static therock_status collect(void *text, const struct therock_wheel_problem *problem)
{
	therock_buffer_printf(text, "%d %s\n", (int)problem->fault, problem->message);
	return THEROCK_OK;
}

/* A line for each problem, with its fault. */
static const char *problems(therock_ctx *ctx, const char *path)
{
	AUTO(therock_wheel_freep) therock_wheel *wheel = NULL;
	AUTO_BUFFER struct therock_buffer text = { 0 };

	CHECK_OK(therock_wheel_open(ctx, path, &wheel));
	CHECK_OK(therock_wheel_verify(ctx, wheel, collect, &text));
	return tap_format("%s", text.data ? text.data : "");
}

TEST(members_are_placed_as_pip_places_them)
{
	const struct therock_wheel_packing packing = {
		.naming = { "demo", "1", .python = "3.13", .free_threaded = true,
			    .platform_tag = "linux_any" },
	};
	AUTO(therock_wheel_freep) therock_wheel *wheel = NULL;

	stage_binary();
	tap_write("stage/x.data/purelib/a.py", "a = 1\n");
	tap_write("stage/x.data/scripts/tool", "#!python\n");
	CHECK_OK(pack(ctx, &oneapi, &packing));
	CHECK_OK(therock_wheel_open(ctx, "demo-1-cp313-cp313t-linux_any.whl", &wheel));
	CHECK_TEXT(therock_wheel_python(wheel), "3.13t");
	CHECK_TEXT(therock_wheel_get(wheel, 0)->name, "demo-1.data/purelib/a.py");
	CHECK_TEXT(therock_wheel_get(wheel, 0)->path, "a.py");
	CHECK(therock_wheel_get(wheel, 1)->kind == THEROCK_WHEEL_BINARY);
	CHECK(therock_wheel_count(wheel) == 7 && !therock_wheel_get(wheel, 7));
	CHECK(therock_wheel_get(wheel, 6)->scheme == THEROCK_WHEEL_SCRIPTS);
	CHECK_OK(therock_wheel_extract(ctx, wheel, 0, "out/deep/a.py"));
	tap_shell("cmp out/deep/a.py stage/x.data/purelib/a.py");
}

TEST(a_renamed_wheel_has_tags_that_do_not_match)
{
	stage_binary();
	CHECK_OK(pack(ctx, &oneapi, &demo));
	CHECK(link(WHEEL, "demo-1-py3-none-any.whl") == 0);
	CHECK_HAS(problems(ctx, "demo-1-py3-none-any.whl"), "2 the file name has the tags");
	CHECK_HAS(problems(ctx, "demo-1-py3-none-any.whl"), "2 demo/lib.so is a Linux binary");
	CHECK(link(WHEEL, "demo-2-py3-none-linux_any.whl") == 0);
	CHECK_HAS(problems(ctx, "demo-2-py3-none-linux_any.whl"), "holds demo-1.dist-info");
	CHECK(link(WHEEL, "demo.whl") == 0);
	CHECK_HAS(problems(ctx, "demo.whl"), "so it has no tags");
}

TEST(record_is_read_as_csv)
{
	char text[] = "\"a \"\"b\"\",c\", sha256=x ,1\r\n\r\nbad\nd,,";
	struct therock_wheel_record record = { 0 };

	CHECK_OK(therock_wheel_record_parse(ctx, text, &record));
	CHECK(record.count == 2 && record.bad_line == 3);
	CHECK_TEXT(therock_wheel_record_find(&record, "a \"b\",c")->hash, "sha256=x");
	CHECK_TEXT(therock_wheel_record_find(&record, "d")->size, "");
	free(record.rows);
}

static void stage_at_random(unsigned *seed)
{
	static const char *const tops[] = { "", "demo/", "demo.libs/", "demo.data/platlib/demo/",
					    "demo.data/scripts/" };
	static const char *const dirs[] = { "a/", "b c/", "d,\"e\"/", "\xc3\xa9#/" };

	for (int i = 0, count = 1 + rand_r(seed) % 8; i < count; i++) {
		const char *path = tap_format("stage/%s", tops[rand_r(seed) % ARRAY_SIZE(tops)]);

		for (int depth = rand_r(seed) % 4; depth > 0; depth--)
			path = tap_format("%s%s", path, dirs[rand_r(seed) % ARRAY_SIZE(dirs)]);
		path = tap_format("%sfile%d.so", path, i);
		tap_write(path, tap_format("%*s", rand_r(seed) % 3 * 40000, ""));
		if (rand_r(seed) % 2)
			CHECK(unlink(path) == 0 && link("lib.so", path) == 0);
	}
}

TEST(pack_then_check_is_clean)
{
	static const char *const profiles[] = { "rocm", "rocm-multiarch", "rocm-portable",
						"oneapi" };

	stage_binary();
	for (unsigned round = 0, seed = 1; round < 16; round++) {
		const therock_rpath_options rpath = { .size = sizeof rpath,
						      .profile = profiles[round % 4] };

		CHECK(therock_remove_tree("stage"));
		stage_at_random(&seed);
		CHECK_OK(pack(ctx, &rpath, &demo));
		CHECK_TEXT(problems(ctx, WHEEL), "");
		tap_shell(
			tap_format("\"$TEST_BUILD/bin/therock\" check --strict --profile=%s " WHEEL
				   " >report || { cat report >&2; false; }",
				   rpath.profile));
	}
}

static therock_status editable_job(therock_ctx *ctx, const void *packing)
{
	return pack(ctx, &oneapi, packing);
}

TEST(each_allocation_of_an_editable_build_may_fail)
{
	struct therock_wheel_packing packing = demo;

	stage_binary();
	tap_write("stage/demo.dist-info/METADATA", "Summary: s\n\nText\n");
	packing.allow_vendor_libraries = packing.editable = true;
	oom_sweep(editable_job, &packing);
	tap_shell("grep -q Text demo-1/demo-1.dist-info/METADATA");
}

static therock_status forbid(void *data, const struct therock_wheel_problem *problem)
{
	(void)data;
	tap_fail(__FILE__, __LINE__, "%s", problem->message);
}

static therock_status verify(therock_ctx *ctx, const char *path)
{
	AUTO(therock_wheel_freep) therock_wheel *wheel = NULL;

	TRY(therock_wheel_open(ctx, path, &wheel));
	return therock_wheel_verify(ctx, wheel, forbid, NULL);
}

static therock_status pack_job(therock_ctx *ctx, const void *packing)
{
	TRY(pack(ctx, &oneapi, packing));
	return verify(ctx, WHEEL);
}

static therock_status repair_job(therock_ctx *ctx, const void *data)
{
	AUTO_LIST therock_list patched = { 0 };
	AUTO_FREE char *path = NULL;
	const struct therock_wheel_repairing repairing = { true, "+x",
							   (const char *[]){ "c", NULL } };
	const struct therock_wheel_writing writing = {
		"out", &oneapi, .patched = &patched, .added = (const char *[]){ "{site}/x", NULL }
	};

	(void)data;
	TRY(therock_wheel_repair(ctx, WHEEL, &repairing, &writing, &path));
	CHECK(patched.count == 1);
	return verify(ctx, path);
}

/* libzip leaks a block of its own when an allocation fails inside it. */
TEST(each_allocation_of_pack_may_fail)
{
	struct therock_wheel_packing packing = demo;

	stage_binary();
	packing.allow_vendor_libraries = true;
	oom_sweep_leaky(pack_job, &packing);
}

TEST(each_allocation_of_repair_may_fail)
{
	struct therock_wheel_packing packing = demo;
	const therock_rpath_options rpath = { .size = sizeof rpath };

	stage_binary();
	packing.gpu_platform = "cuda";
	packing.platform_version = "12";
	CHECK_OK(pack(ctx, &rpath, &packing));
	oom_sweep_leaky(repair_job, NULL);
}

/* Each line is a tag, an item, and whether auditwheel's policy of that name has the item. */
TEST(the_manylinux_table_agrees_with_auditwheel)
{
	const char *const tools = getenv("TEST_CONDA_TOOLS");
	char platform[64];
	char item[64];
	char allowed[4];
	size_t count = 0;

	if (!tools || access(tap_format("%s/bin/auditwheel", tools), X_OK) != 0)
		tap_missing("auditwheel (TEST_CONDA_TOOLS)");
	tap_shell(
		"\"$TEST_CONDA_TOOLS/bin/python\" \"$TEST_SOURCE/tests/wheel/auditwheel-policy.py\" >facts");

	FILE *const facts = fopen("facts", "r");
	CHECK(facts);
	for (; fscanf(facts, "%63s %63s %3s", platform, item, allowed) == 3; count++) {
		struct therock_manylinux tag;

		CHECK_OK(therock_manylinux_of(ctx, platform, &tag));
		if ((strstr(item, ".so")
			     ? therock_manylinux_has_library(&tag, item)
			     : therock_manylinux_has_version(&tag, item)) != (*allowed == 'y'))
			tap_fail(__FILE__, __LINE__, "for %s in %s, auditwheel says %s", item,
				 platform, allowed);
	}
	fclose(facts);
	CHECK(count > 1000);
}
