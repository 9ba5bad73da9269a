/* SPDX-License-Identifier: MIT */
/*
 * A job that the cache lacks, from its turn to its end. A task says what to ask of a worker and
 * takes the answer; it never waits.
 */
#ifndef THEROCK_RTC_TASK_H
#define THEROCK_RTC_TASK_H

#include "rtc/job.h"
#include "rtc/recheck.h"

/* What the tasks of an engine have in common. */
struct therock_shared {
	therock_ctx *ctx;
	struct therock_compiler *compiler;
	struct therock_pchs pchs;
	bool (*is_in_demand)(void *data, size_t index, const struct therock_digest *key);
	void *data;
};

struct therock_task {
	therock_job *job; /* any job with the same key may take its place */
	struct therock_digest key;
	struct therock_lease *lease;
	bool has_turn;
	bool done;
	uint32_t wait_ms;
	struct therock_buffer request; /* empty unless one is ready or under way */
	bool building;
	bool has_built;
	struct therock_plan plan;
	struct therock_choice choice;
	struct therock_recheck recheck;
	/* The attempt that came closest so far, and what the others depended on. */
	struct therock_buffer best;
	size_t best_badness;
	unsigned best_fallbacks;
	bool best_was_skipped;
	bool is_last_attempt;
	struct therock_buffer other_attempts;
};

/* Fills a zeroed task. */
therock_status therock_task_start(struct therock_shared *shared, struct therock_task *task,
				  therock_job *job, const struct therock_digest *key);
void therock_task_clear(therock_ctx *ctx, struct therock_task *task);

/*
 * Sets has_turn, or wait_ms while another process compiles the same. Its result may end the task.
 */
therock_status therock_task_take_turn(struct therock_shared *shared, struct therock_task *task);

/* Makes the next request, sets wait_ms, or ends the task. */
therock_status therock_task_prepare(struct therock_shared *shared, struct therock_task *task);

/* The descriptor of the precompiled header that goes with the request, or -1. */
int therock_task_pch(const struct therock_task *task);

/* Shows other processes that it is still at work. */
void therock_task_renew(therock_ctx *ctx, struct therock_task *task);

/* stage is the last that the worker announced. */
therock_status therock_task_take_reply(struct therock_shared *shared, struct therock_task *task,
				       struct therock_span reply, therock_stage stage);

/* How a worker gave no reply. The context's message has the cause. */
struct therock_loss {
	therock_status status;
	therock_stage stage;
	const char *log;
	bool killed; /* from outside, and so by no fault of what it was given */
};

therock_status therock_task_take_loss(struct therock_shared *shared, struct therock_task *task,
				      const struct therock_loss *loss);

#endif
