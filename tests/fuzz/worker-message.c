/* SPDX-License-Identifier: MIT */
/* A worker's reply. The first byte is the stage that it last announced. */
#include "fuzz.h"

#include "rtc/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static therock_ctx *ctx;
	struct therock_program program = { .name = "k.hip" };
	const struct therock_span reply = { (const char *)data + 1, size ? size - 1 : 0 };
	therock_job *job;

	ctx = ctx ? ctx : fuzz_ctx();
	if (!size || !therock_records_whole(reply))
		return 0;
	if (data[0] & 0x80)
		REQUIRE(therock_list_add(ctx, &program.expressions, "f<int>") == THEROCK_OK);
	REQUIRE(therock_job_new(ctx, &program, "gfx90a", &job) == THEROCK_OK);
	therock_job_take_reply(ctx, job, reply, (data[0] & 0x7f) % (THEROCK_STAGE_CODE + 1));
	REQUIRE((job->status == THEROCK_OK) == (job->code != NULL));
	REQUIRE((job->status == THEROCK_OK) == !*therock_job_message(job));
	if (job->code)
		REQUIRE(!therock_hsaco_lowered_name(job->code, "f<int>") == !(data[0] & 0x80));
	therock_job_free(job);
	therock_list_clear(&program.expressions);
	return 0;
}
