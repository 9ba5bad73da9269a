/* SPDX-License-Identifier: MIT */
/* A worker's reply, and a note. The first byte is the stage that the worker last announced. */
#include "fuzz.h"

#include "rtc/history.h"
#include "rtc/job.h"
#include "rtc/log.h"
#include "rtc/order.h"

static void read_parts(therock_ctx *ctx, const struct therock_program *program,
		       struct therock_span reply)
{
	const struct therock_order_clues clues = { reply,
						   therock_record_span(reply, THEROCK_TAG_WORDS) };
	struct therock_history *const history = calloc(1, sizeof *history);
	AUTO_BUFFER struct therock_buffer log = { 0 };
	struct sha256_ctx state;

	REQUIRE(therock_log_restore(ctx, program, reply, reply, &log) == THEROCK_OK);
	REQUIRE(!therock_log_first_error(log.data).data == !therock_log_badness(log.data));
	sha256_init(&state);
	therock_order_may_show(&clues, &state);
	REQUIRE(history && therock_history_read(ctx, history, reply) == THEROCK_OK);
	REQUIRE(therock_history_touch(history, &program->digest) ==
		therock_history_find(history, &program->digest));
	therock_histories_free(history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static therock_ctx *ctx;
	const struct therock_bases bases = { { "/data", "/rocm", "", "" } };
	struct therock_program program = { .name = "k.hip", .cwd = "/work", .source_dir = "src" };
	const struct therock_span reply = { (const char *)data + 1, size ? size - 1 : 0 };
	therock_job *job;

	ctx = ctx ? ctx : fuzz_ctx();
	if (!size || !therock_records_whole(reply))
		return 0;
	program.flags = data[0] & 0x40 ? THEROCK_COMPILE_VERBATIM : 0;
	if (data[0] & 0x80)
		REQUIRE(therock_list_add(ctx, &program.expressions, "f<int>") == THEROCK_OK);
	read_parts(ctx, &program, reply);
	REQUIRE(therock_job_new(ctx, &program, "gfx90a", &job) == THEROCK_OK);
	therock_job_conclude(ctx, job, &bases, reply, (data[0] & 0x3f) % (THEROCK_STAGE_CODE + 1));
	REQUIRE((job->status == THEROCK_OK) == (job->code != NULL));
	REQUIRE((job->status == THEROCK_OK) == !*therock_job_message(job));
	if (job->code && !(data[0] & 0x80))
		REQUIRE(!therock_hsaco_lowered_name(job->code, "f<int>"));
	therock_job_free(job);
	therock_list_clear(&program.expressions);
	return 0;
}
