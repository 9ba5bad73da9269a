/* SPDX-License-Identifier: MIT */
#include "../elf/make.h"
#include "check/checker.h"

#include <pthread.h>
#include <stdio.h>

TEST(a_report_gives_each_edge_and_each_finding)
{
	therock_report *report;

	make("needing lib/liba.so 'libgone.so top.so'\nneeding top.so liba.so -rpath "
	     "'$ORIGIN/lib'");
	CHECK_OK(therock_check_file(ctx, "top.so", NULL, &report));
	CHECK(therock_report_dependency_count(report) == 3 &&
	      !therock_report_dependency(report, 3));

	const therock_dependency *const found = therock_report_dependency(report, 0);
	CHECK_TEXT(therock_dependency_name(found), "liba.so");
	CHECK_TEXT(therock_dependency_path(found), tap_path("lib/liba.so"));
	CHECK_TEXT(therock_dependency_via(found), "runpath");
	CHECK_TEXT(therock_dependency_entry(found), "$ORIGIN/lib");
	CHECK(!therock_dependency_parent(found) && !therock_dependency_is_repeat(found));

	const therock_dependency *const gone = therock_report_dependency(report, 1);
	CHECK(therock_dependency_parent(gone) == found);
	CHECK(!therock_dependency_path(gone) && !therock_dependency_via(gone));
	CHECK_TEXT(therock_list_get(therock_dependency_searched(gone), 0), "ld.so.cache");
	CHECK(therock_dependency_is_repeat(therock_report_dependency(report, 2)));
	CHECK_TEXT(therock_dependency_via(therock_report_dependency(report, 2)), "loaded");

	const therock_finding *const finding = therock_report_finding(report, 0);
	CHECK(therock_report_finding_count(report) == 1 && !therock_report_finding(report, 1));
	CHECK_TEXT(therock_finding_code(finding), "missing-library");
	CHECK(therock_finding_severity(finding) == THEROCK_SEVERITY_ERROR);
	CHECK_HAS(therock_finding_message(finding), "libgone.so, needed by liba.so");
	CHECK_HAS(therock_finding_fix(finding), "install it");
	therock_report_free(report);
	CHECK_FAILS(therock_check_file(ctx, "make.bash", NULL, &report), THEROCK_E_FORMAT,
		    "not an ELF");
	CHECK(!report);
}

static size_t findings_of(therock_ctx *ctx, const char *path)
{
	therock_report *report;

	CHECK_OK(therock_check_file(ctx, path, NULL, &report));

	const size_t count = therock_report_finding_count(report);
	therock_report_free(report);
	return count;
}

TEST(a_later_call_sees_what_has_changed)
{
	make("needing top.so liba.so -rpath '$ORIGIN/lib'\nlibrary new/liba.so");
	CHECK(findings_of(ctx, "top.so") == 1);
	CHECK(rename("new", "lib") == 0 && findings_of(ctx, "top.so") == 0);
	CHECK(rename("lib", "new") == 0 && findings_of(ctx, "top.so") == 1);
	CHECK_OK(therock_ctx_setenv(ctx, "LD_LIBRARY_PATH", "new"));
	CHECK(findings_of(ctx, "top.so") == 0);
}

static bool note_file(void *data, const char *path, const therock_report *report)
{
	sprintf(strchr(data, '\0'), "%s=%d ", path, report != NULL);
	return strcmp(path, "stop.so") != 0;
}

TEST(a_batch_goes_on_past_a_bad_file_until_it_is_stopped)
{
	const char *const paths[] = { "absent", "a.so", "stop.so", "a.so", NULL };
	const therock_check_options bad = { .size = sizeof bad, .gpus = "gfx9x" };
	char seen[100] = "";

	make("library a.so\nlibrary stop.so");
	CHECK_FAILS(therock_check_files(ctx, paths, &bad, note_file, seen), THEROCK_E_INVALID,
		    "gfx9x");
	CHECK_FAILS(therock_check_files(ctx, paths, NULL, note_file, seen), THEROCK_E_CANCELLED,
		    "stop.so");
	CHECK_TEXT(seen, "absent=0 a.so=1 stop.so=1 ");
}

static void *check_alone(void *path)
{
	therock_ctx *ctx;

	CHECK(therock_ctx_new(&ctx) == THEROCK_OK);
	for (int i = 0; i < 20; i++)
		CHECK(findings_of(ctx, path) == 1);
	therock_ctx_free(ctx);
	return NULL;
}

TEST(threads_with_their_own_contexts_need_no_lock)
{
	pthread_t threads[8];

	make("needing top.so 'libc.so.6 libgone.so'");
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(pthread_create(&threads[i], NULL, check_alone, "top.so") == 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static therock_status check_everything(therock_ctx *ctx, const void *data)
{
	static const char *const codes[] = {
		"missing-library",   "missing-library",  "mangled-origin", "unsafe-path",
		"build-path",        "profile-mismatch", "mixed-installs", "shadowed",
		"duplicate-runtime", "no-gpu-code",      "missing-kpack",  "unexpected-export"
	};
	const therock_rpath_options rpath = { .size = sizeof rpath, .profile = "oneapi" };
	const therock_check_options options = {
		.size = sizeof options, .gpus = "gfx942", .exports = "api_", .rpath = &rpath
	};
	therock_report *report;

	TRY(therock_ctx_set_sysroot(ctx, "root"));
	TRY(therock_ctx_setenv(ctx, "LD_LIBRARY_PATH", "/env"));
	TRY(therock_check_file(ctx, data, &options, &report));
	CHECK(therock_report_finding_count(report) == ARRAY_SIZE(codes));
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		CHECK_TEXT(therock_finding_code(therock_report_finding(report, i)), codes[i]);
	therock_report_free(report);
	return THEROCK_OK;
}

TEST(every_finding_survives_each_failed_allocation)
{
	make("library root/env/librccl.so.1\nlibrary root/a/lib/librccl.so.1\n"
	     "gpu_library root/a/lib/librccl.so.2 gfx90a\n"
	     "split_library root/a/lib/librocblas.so.4 @GFXARCH@.kpack\n"
	     "library root/a/lib/libv.so.1\nlibrary root/opt/rocm/lib/libamdhip64.so.7\n"
	     "needing top.so 'librccl.so.1 librccl.so.2 librocblas.so.4 libamdhip64.so.7 "
	     "libv.so.2' "
	     "-rpath /a/lib:RIGIN:x:/tmp/gone");
	oom_sweep(check_everything, "top.so");
}

static bool has_library(const void *data, const char *library)
{
	(void)data;
	return strcmp(library, "libc.so.6") == 0 || strcmp(library, "libabsent.so.1") == 0;
}

static bool has_version(const void *data, const char *library, const char *version)
{
	(void)data, (void)library;
	return strcmp(version, "GLIBC_2.34") != 0;
}

static therock_status check_placed(therock_ctx *ctx, const void *data)
{
	static const struct therock_policy policy = { "old", "build it elsewhere", has_library,
						      has_version, NULL };
	AUTO(therock_checker_freep) therock_checker *checker = NULL;
	AUTO(therock_report_freep) therock_report *report = NULL;
	const char *const path = "/VENV/site/a/ext.so";

	TRY(therock_checker_new(ctx, NULL, THEROCK_CHECKER_OTHER_MACHINE, &checker));
	therock_checker_set_policy(checker, &policy);
	TRY(therock_view_place(ctx, therock_checker_view(checker), path, data));
	TRY(therock_view_assume(ctx, therock_checker_view(checker),
				"/VENV/site/_rocm_sdk_libraries/lib/librccl.so.1"));
	TRY(therock_checker_add_importer(ctx, checker, path));
	TRY(therock_checker_run(ctx, checker, &(struct therock_subject){ path, path, NULL },
				&report));
	CHECK(therock_report_finding_count(report) == 3);
	CHECK_HAS(therock_finding_fix(therock_report_finding(report, 0)),
		  "$ORIGIN/../_rocm_sdk_libraries/lib");
	CHECK_HAS(therock_finding_message(therock_report_finding(report, 1)),
		  "libm.so.6, but the tag old does not");
	CHECK_HAS(therock_finding_message(therock_report_finding(report, 2)),
		  "GLIBC_2.34 of libc.so.6, which the tag old does not allow");
	return THEROCK_OK;
}

TEST(a_placed_file_under_a_policy_survives_each_failed_allocation)
{
	make("library librccl.so.1\nlibrary libabsent.so.1\nlibrary libm.so.6\n"
	     "defining libc.so.6 GLIBC_2.34:pthread_join\n"
	     "using ext.so pthread_join librccl.so.1 libabsent.so.1 libm.so.6 libc.so.6");
	oom_sweep(check_placed, "ext.so");
}

static therock_status check_symbols(therock_ctx *ctx, const void *data)
{
	static const char *const codes[] = { "missing-library", "soname-mismatch", "exec-stack",
					     "missing-version", "missing-symbol",  "no-gpu-code" };
	const char *const preload[] = { "root/host.so", NULL };
	const therock_check_options options = { .size = sizeof options,
						.gpus = "gfx1032",
						.provided = "libnone*",
						.preload = preload,
						.ignore = "build-path" };
	therock_report *report;

	TRY(therock_ctx_set_sysroot(ctx, "root"));
	TRY(therock_check_file(ctx, data, &options, &report));
	CHECK(therock_report_finding_count(report) == ARRAY_SIZE(codes));
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		CHECK_TEXT(therock_finding_code(therock_report_finding(report, i)), codes[i]);
	CHECK_TEXT(therock_dependency_name(therock_report_opened(report, 0)), "libamd_comgr.so.9");
	CHECK(!therock_report_opened(report, 1));
	therock_report_free(report);
	return THEROCK_OK;
}

TEST(findings_on_symbols_survive_each_failed_allocation)
{
	make("defining root/host.so hosted\ndefining root/new/libv.so.1 V2:f\n"
	     "defining root/lib/libv.so.1 V1:f\nopener root/lib/libamdhip64.so.7 "
	     "libamd_comgr.so.9\n"
	     "library librocblas.so.3\nlibrary root/lib/librocblas.so.4\n"
	     "ln -s librocblas.so.4 root/lib/librocblas.so.3\n"
	     "mkdir -p root/lib/rocblas/library/gfx1030\n"
	     "using root/top.so 'f gone hosted' root/new/libv.so.1 root/lib/libamdhip64.so.7 "
	     "librocblas.so.3 -z execstack -rpath /lib:/new:/tmp/gone");
	oom_sweep(check_symbols, "root/top.so");
}

TEST(unknown_flags_and_codes_are_refused)
{
	therock_check_options options = { .size = sizeof options, .flags = 1U << 9 };
	therock_report *report;

	CHECK_FAILS(therock_check_file(ctx, "a", &options, &report), THEROCK_E_INVALID, "flags");
	options = (therock_check_options){ .size = sizeof options, .ignore = "exec-stak" };
	CHECK_FAILS(therock_check_file(ctx, "a", &options, &report), THEROCK_E_INVALID,
		    "exec-stack");
}
