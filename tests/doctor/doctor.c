/* SPDX-License-Identifier: MIT */
#include "../elf/make.h"
#include "core/base.h"

static therock_status diagnose(therock_ctx *ctx, const void *data)
{
	static const char *const codes[] = { "conflicting-variables", "second-copy",
					     "missing-symbol", "cannot-compile" };
	therock_diagnosis *diagnosis;

	(void)data;
	TRY(therock_ctx_set_sysroot(ctx, "root"));
	TRY(therock_ctx_setenv(ctx, "VIRTUAL_ENV", "venv"));
	TRY(therock_ctx_setenv(ctx, "LD_LIBRARY_PATH", "other"));
	TRY(therock_diagnose(ctx, &diagnosis));

	const therock_report *const report = therock_diagnosis_report(diagnosis);
	CHECK(therock_report_finding_count(report) == ARRAY_SIZE(codes));
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		CHECK_TEXT(therock_finding_code(therock_report_finding(report, i)), codes[i]);
	CHECK(therock_installs_count(therock_diagnosis_installs(diagnosis)) == 1);
	CHECK(therock_list_count(therock_diagnosis_gpus(diagnosis)) == 0);
	CHECK_TEXT(therock_list_get(therock_diagnosis_variables(diagnosis), 0), "VIRTUAL_ENV=venv");
	CHECK_TEXT(therock_diagnosis_text(diagnosis, THEROCK_TOPIC_LIBRARIES), "0 of 1 will load");
	CHECK(!therock_diagnosis_text(diagnosis, THEROCK_TOPIC_REMOTE_CACHE));
	CHECK(!therock_diagnosis_text(diagnosis, (therock_topic)99));
	therock_diagnosis_free(diagnosis);
	return THEROCK_OK;
}

TEST(a_diagnosis_survives_each_failed_allocation)
{
	make("using root/opt/rocm/lib/libamdhip64.so.7 gone\nlibrary other/libamdhip64.so.6\n"
	     "library venv/lib/python3.12/site-packages/a.libs/libamdhip64-1a2b3c4d.so.6");
	oom_sweep(diagnose, NULL);
}
