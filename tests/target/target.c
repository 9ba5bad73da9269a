/* SPDX-License-Identifier: MIT */
#include "target/target.h"
#include "oom.h"

TEST(a_target_is_brought_to_its_canonical_form)
{
	static const char *const cases[][2] = {
		{ "GFX942", "gfx942" },
		{ "gfx1100\n", "gfx1100" },
		{ "gfx1100:sramecc-:xnack-", "gfx1100" },
		{ "gfx90a:xnack+", "gfx90a:xnack+" },
		{ " gfx90a:XNACK-:sramecc+\r\n", "gfx90a:sramecc+:xnack-" },
		{ "amdgcn-amd-amdhsa--gfx1010:sramecc-:xnack-", "gfx1010:xnack-" },
		{ "gfx11-generic", "gfx11-generic" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *target = NULL;

		CHECK_OK(therock_target_parse(ctx, cases[i][0], 0, &target));
		CHECK_TEXT(target, cases[i][1]);
	}
}

TEST(a_bad_target_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "gfx9999", "did you mean gfx9" },
		{ "gfx1100:xnack+", "gfx1100 does not have the feature xnack" },
		{ "gfx90a:xnack", "'xnack' is not a feature" },
		{ "gfx90a:xnack+:xnack-", "both on and off" },
		{ "gfx90a:", "is not a feature" },
		{ "gfx90a,gfx942", "unknown GPU target" },
		{ "sm_80", "unknown GPU target" },
		{ " ", "is empty" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *target;

		CHECK_FAILS(therock_target_parse(ctx, cases[i][0], 0, &target), THEROCK_E_INVALID,
			    cases[i][1]);
		CHECK(!target);
	}
}

TEST(an_unlisted_target_passes_only_on_request_and_if_well_formed)
{
	AUTO_FREE char *target = NULL;
	char *none;

	CHECK_OK(therock_target_parse(ctx, "gfx1399:xnack+", THEROCK_TARGET_UNLISTED, &target));
	CHECK_TEXT(target, "gfx1399:xnack+");
	CHECK_FAILS(therock_target_parse(ctx, "gfx9z", THEROCK_TARGET_UNLISTED, &none),
		    THEROCK_E_INVALID, "unknown");
}

TEST(a_list_mixes_targets_families_and_native)
{
	AUTO(therock_list_freep) therock_list *targets = NULL;
	therock_list *none;

	tap_shell("mkdir root");
	CHECK_OK(therock_ctx_set_sysroot(ctx, "root"));
	CHECK_FAILS(therock_target_expand(ctx, "native", 0, &none), THEROCK_E_NOT_FOUND,
		    "no AMD GPU");
	CHECK_FAILS(therock_target_expand(ctx, "gfx110X-al", 0, &none), THEROCK_E_INVALID,
		    "did you mean gfx110X-all");
	tap_write("root/sys/class/kfd/kfd/topology/nodes/1/properties",
		  "gfx_target_version 90402\n");
	CHECK_OK(therock_target_expand(ctx, "gfx1201, GFX120x_all;native", 0, &targets));
	CHECK_LIST(targets, "gfx1201 gfx1200 gfx942");
}

TEST(code_runs_on_its_processor_or_through_a_generic_target)
{
	static const struct {
		const char *code;
		const char *gpu;
		bool runs;
	} cases[] = {
		{ "gfx90a", "gfx90a:xnack+", true },  { "gfx90a:xnack-", "gfx90a:xnack+", false },
		{ "gfx11-generic", "gfx1151", true }, { "gfx11-generic", "gfx1030", false },
		{ "gfx1030", "gfx1031", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct therock_target code;
		struct therock_target gpu;
		bool runs;

		CHECK_OK(therock_target_read(ctx, cases[i].code, 0, &code));
		CHECK_OK(therock_target_read(ctx, cases[i].gpu, 0, &gpu));
		CHECK_OK(therock_target_runs_on(ctx, &code, &gpu, &runs));
		CHECK(runs == cases[i].runs);
	}
}

static therock_status use_tables(therock_ctx *ctx, const void *root)
{
	AUTO(therock_list_freep) therock_list *targets = NULL;
	AUTO(therock_list_freep) therock_list *families = NULL;
	AUTO(therock_list_freep) therock_list *members = NULL;

	TRY(therock_ctx_set_sysroot(ctx, root));
	TRY(therock_target_expand(ctx, "gfx90a:xnack+,native", 0, &targets));
	TRY(therock_target_families(ctx, "gfx90a", &families));
	TRY(therock_family_targets(ctx, "gfx120X-all", &members));
	CHECK(targets->count == 2 && families->count == 2 && members->count == 2);
	return THEROCK_OK;
}

TEST(each_allocation_may_fail)
{
	tap_write("root/sys/class/kfd/kfd/topology/nodes/1/properties",
		  "gfx_target_version 90402\n");
	oom_sweep(use_tables, "root");
}
