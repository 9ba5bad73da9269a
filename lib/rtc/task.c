/* SPDX-License-Identifier: MIT */
#include "rtc/task.h"
#include "rtc/fallback.h"
#include "rtc/log.h"
#include "rtc/request.h"
#include "rtc/results.h"

/* About this much of the time to build a header is what each compile with it is spared. */
enum {
	SAVED_PERCENT = 75
};

static struct therock_pch_query query_of(struct therock_shared *shared,
					 const struct therock_task *task)
{
	return (struct therock_pch_query){ { shared->ctx, shared->compiler, task->job->program },
					   &shared->pchs,
					   &task->plan,
					   shared->is_in_demand,
					   shared->data };
}

static bool uses_cache(const struct therock_task *task)
{
	return !(task->job->program->flags & THEROCK_COMPILE_NO_CACHE);
}

static therock_status plan_attempt(struct therock_shared *shared, struct therock_task *task,
				   unsigned fallbacks)
{
	struct therock_pch_query query = query_of(shared, task);

	therock_recheck_clear(&task->recheck);
	TRY(therock_plan_make(shared->ctx, shared->compiler, task->job->program, task->job->target,
			      fallbacks, &task->plan));
	TRY(therock_choice_start(&task->choice, &query));
	task->choice.may_skip = !task->is_last_attempt;
	return THEROCK_OK;
}

therock_status therock_task_start(struct therock_shared *shared, struct therock_task *task,
				  therock_job *job, const struct therock_digest *key)
{
	task->job = job;
	task->key = *key;
	return plan_attempt(shared, task, 0);
}

void therock_task_clear(therock_ctx *ctx, struct therock_task *task)
{
	therock_choice_clear(ctx, &task->choice);
	therock_plan_clear(&task->plan);
	therock_recheck_clear(&task->recheck);
	therock_lease_free(ctx, TAKE(task->lease));
	therock_buffer_clear(&task->request);
	therock_buffer_clear(&task->best);
	therock_buffer_clear(&task->other_attempts);
}

therock_status therock_task_take_turn(struct therock_shared *shared, struct therock_task *task)
{
	struct therock_pch_query query = query_of(shared, task);
	struct therock_cache *const cache = shared->pchs.cache;
	enum therock_verdict verdict;

	task->wait_ms = 0;
	if (!task->has_turn && uses_cache(task)) {
		TRY(therock_lease_take(shared->ctx, cache, THEROCK_KIND_CODE, &task->key,
				       &task->lease, &task->wait_ms));
		if (task->wait_ms)
			return THEROCK_OK;
		TRY(therock_result_recall(&query.use, cache, &task->key, task->job, &verdict));
		task->done = verdict == THEROCK_ENTRY_FRESH;
		if (!task->done)
			TRY(therock_result_count_miss(&query.use, cache, task->job, verdict));
	}
	task->has_turn = true;
	return THEROCK_OK;
}

void therock_task_renew(therock_ctx *ctx, struct therock_task *task)
{
	if (task->lease && task->has_turn)
		therock_lease_renew(ctx, task->lease);
	if (task->choice.lease && task->building)
		therock_lease_renew(ctx, task->choice.lease);
}

int therock_task_pch(const struct therock_task *task)
{
	return !task->building && task->choice.pch ? task->choice.pch->file.fd : -1;
}

static struct therock_span pch_body(const struct therock_task *task)
{
	return task->choice.pch ? therock_span_of(&task->choice.pch->body)
				: (struct therock_span){ 0 };
}

static void add_dependencies(struct therock_buffer *to, struct therock_span from)
{
	therock_records_copy(to, from, THEROCK_TAG_INPUTS);
	therock_records_copy(to, from, THEROCK_TAG_NAMES_BASE);
	therock_records_copy(to, from, THEROCK_TAG_UNCACHEABLE);
}

/* Ends the job with the best attempt, which depends on all that led to it. */
static therock_status finish(struct therock_shared *shared, struct therock_task *task,
			     therock_stage stage)
{
	static const enum therock_tag kept[] = { THEROCK_TAG_CODE,    THEROCK_TAG_LOG,
						 THEROCK_TAG_LOWERED, THEROCK_TAG_FAILURE,
						 THEROCK_TAG_RESULT,  THEROCK_TAG_NOTE,
						 THEROCK_TAG_COST,    THEROCK_TAG_SAVED };
	const struct therock_pch_query query = query_of(shared, task);
	const struct therock_span best = therock_span_of(&task->best);
	AUTO_BUFFER struct therock_buffer body = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		therock_records_copy(&body, best, kept[i]);
	add_dependencies(&body, best);
	therock_record_puts(&body, THEROCK_TAG_OTHER_ATTEMPTS, "");
	therock_buffer_add(&body, task->other_attempts.data, task->other_attempts.size);
	if (task->plan.records_cwd) {
		therock_record_puts(&body, THEROCK_TAG_USES_CWD, "");
		therock_record_puts(&body, THEROCK_TAG_HOLDS_PATHS, "");
	}
	if (task->plan.loads_plugin)
		therock_record_puts(&body, THEROCK_TAG_UNCACHEABLE, "the compiler loads a plugin");
	if (!therock_compiler_is_unchanged(shared->ctx, shared->compiler, shared->pchs.cache))
		therock_record_puts(&body, THEROCK_TAG_UNCACHEABLE,
				    "the compiler has just changed");
	therock_body_seal(&query.use, &body);
	body.failed |= task->other_attempts.failed;
	TRY(therock_buffer_check(shared->ctx, &body));
	therock_job_conclude(shared->ctx, task->job, &shared->compiler->bases,
			     therock_span_of(&body), stage);
	task->done = true;
	if (task->job->status != THEROCK_OK || !uses_cache(task))
		return THEROCK_OK;
	return therock_result_keep(&query.use, shared->pchs.cache, &task->key, task->job);
}

/* Takes over the body if it is the best so far; a success has no badness. */
static void rank(struct therock_task *task, struct therock_buffer *body, size_t badness,
		 bool skipped)
{
	if (!task->best.size || !badness || badness < task->best_badness || task->is_last_attempt) {
		const struct therock_buffer old = task->best;

		task->best = *body;
		task->best_badness = badness;
		task->best_fallbacks = task->plan.fallbacks;
		task->best_was_skipped = skipped;
		*body = old;
	}
	add_dependencies(&task->other_attempts, therock_span_of(body));
}

static therock_status try_next(struct therock_shared *shared, struct therock_task *task,
			       unsigned next)
{
	static const struct {
		enum therock_fallback fallback;
		const char *text;
	} texts[] = {
		{ THEROCK_FALLBACK_DEVICE_LIBS, "the install's device libraries" },
		{ THEROCK_FALLBACK_INCLUDE_DIRS,
		  "the include directories of the install and the source" },
		{ THEROCK_FALLBACK_STAND_INS, "libtherock's standard headers" },
		{ THEROCK_FALLBACK_LATE_MACROS, "macros that come after the built-in header" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (next & ~task->plan.fallbacks & texts[i].fallback)
			therock_log(shared->ctx, THEROCK_LOG_DEBUG, "%s for %s: falling back on %s",
				    task->job->program->name, task->job->target, texts[i].text);
	return plan_attempt(shared, task, next);
}

static struct therock_attempt attempt_of(struct therock_shared *shared, struct therock_task *task,
					 struct therock_span body)
{
	return (struct therock_attempt){
		shared->ctx, shared->compiler,     task->job->program, &task->plan,
		body,        &task->other_attempts
	};
}

/* Skips an attempt whose opening is known to fail, if another attempt follows. */
static therock_status try_to_skip(struct therock_shared *shared, struct therock_task *task)
{
	const struct therock_attempt attempt = attempt_of(shared, task, pch_body(task));
	AUTO_BUFFER struct therock_buffer body = { 0 };
	unsigned next;

	TRY(therock_fallback_after_failure(&attempt, &next));
	if (next == task->plan.fallbacks) {
		task->choice.may_skip = false;
		return THEROCK_OK;
	}
	therock_records_copy(&body, attempt.body, THEROCK_TAG_LOG);
	add_dependencies(&body, attempt.body);
	TRY(therock_buffer_check(shared->ctx, &body));
	rank(task, &body, therock_log_badness(therock_record_text(attempt.body, THEROCK_TAG_LOG)),
	     true);
	return try_next(shared, task, next);
}

static therock_status request_code(struct therock_shared *shared, struct therock_task *task)
{
	const struct therock_pch_query query = query_of(shared, task);

	if (!task->choice.pch)
		therock_cache_count(shared->pchs.cache, task->recheck.pch
								? THEROCK_CACHE_NO_PCH_FAILED
								: task->choice.why_without);
	therock_log(shared->ctx, THEROCK_LOG_DEBUG,
		    "%s for %s: compiling %s the precompiled header", task->job->program->name,
		    task->job->target, task->choice.pch ? "with" : "without");
	return therock_request_code(&query, &task->choice, task->job->target, &task->request);
}

therock_status therock_task_prepare(struct therock_shared *shared, struct therock_task *task)
{
	enum therock_decision decision = THEROCK_COMPILE_WITHOUT;

	task->wait_ms = 0;
	if (task->request.size)
		return THEROCK_OK;

	struct therock_pch_query query = query_of(shared, task);
	while (!task->recheck.pch) {
		TRY(therock_choice_decide(&task->choice, &query, &decision));
		if (decision != THEROCK_KNOWN_TO_FAIL)
			break;
		TRY(try_to_skip(shared, task));
	}
	task->building = decision == THEROCK_BUILD_FIRST;
	if (decision == THEROCK_WAIT_FOR_BUILDER) {
		task->wait_ms = task->choice.wait_ms;
		return THEROCK_OK;
	}
	return task->building ? therock_request_header(&query, &task->choice, task->job->target,
						       &task->request)
			      : request_code(shared, task);
}

static therock_status end_build(struct therock_shared *shared, struct therock_task *task,
				const struct therock_span *reply)
{
	struct therock_pch_query query = query_of(shared, task);

	task->building = false;
	task->has_built = true;
	return therock_choice_built(&task->choice, &query, reply);
}

/* The reply, as if the compile had gone without a precompiled header. */
static therock_status describe_attempt(therock_ctx *ctx, const struct therock_task *task,
				       struct therock_span reply, struct therock_buffer *body)
{
	static const enum therock_tag from_reply[] = { THEROCK_TAG_CODE,    THEROCK_TAG_LOWERED,
						       THEROCK_TAG_FAILURE, THEROCK_TAG_RESULT,
						       THEROCK_TAG_SOUGHT,  THEROCK_TAG_COST };
	const struct therock_span pch = pch_body(task);
	AUTO_BUFFER struct therock_buffer log = { 0 };

	TRY(therock_log_restore(ctx, task->job->program, reply, pch, &log));
	add_dependencies(body, pch);
	therock_records_copy(body, pch, THEROCK_TAG_SOUGHT);
	therock_record_add(body, THEROCK_TAG_LOG, log.data, log.size);
	if (!task->has_built)
		therock_record_add_number(body, THEROCK_TAG_SAVED,
					  therock_record_number(pch, THEROCK_TAG_COST) *
						  SAVED_PERCENT / 100);
	for (size_t i = 0; i < ARRAY_SIZE(from_reply); i++)
		therock_records_copy(body, reply, from_reply[i]);
	add_dependencies(body, reply);
	return therock_buffer_check(ctx, body);
}

static therock_status judge(struct therock_shared *shared, struct therock_task *task,
			    struct therock_buffer *body, bool failed, unsigned *next)
{
	const struct therock_attempt attempt = attempt_of(shared, task, therock_span_of(body));
	AUTO_FREE char *note = NULL;

	if (failed)
		return therock_fallback_after_failure(&attempt, next);
	TRY(therock_fallback_after_success(&attempt, next, &note));
	if (note)
		therock_record_puts(body, THEROCK_TAG_NOTE, note);
	return therock_buffer_check(shared->ctx, body);
}

therock_status therock_task_take_reply(struct therock_shared *shared, struct therock_task *task,
				       struct therock_span reply, therock_stage stage)
{
	struct therock_pch_query query = query_of(shared, task);
	AUTO_BUFFER struct therock_buffer body = { 0 };
	unsigned next;

	therock_buffer_clear(&task->request);
	if (task->building)
		return end_build(shared, task, &reply);
	if (task->choice.pch) {
		TRY(therock_recheck_decide(&task->recheck, &task->choice, &query, reply));
		if (task->recheck.pch)
			return THEROCK_OK;
	} else if (task->recheck.pch) {
		TRY(therock_recheck_finish(&task->recheck, &task->choice, &query, reply));
	}
	TRY(describe_attempt(shared->ctx, task, reply, &body));

	const char *const log = therock_record_text(therock_span_of(&body), THEROCK_TAG_LOG);
	const size_t badness = therock_log_badness(log);
	const bool is_failure = therock_record_text(reply, THEROCK_TAG_FAILURE) != NULL;
	const bool failed = is_failure || therock_log_refuses_options(log);
	/* No fallback helps with what went wrong around the compile. */
	if (is_failure &&
	    (stage != THEROCK_STAGE_COMPILE || !therock_record_number(reply, THEROCK_TAG_RESULT))) {
		rank(task, &body, 0, false);
		return finish(shared, task, stage);
	}
	TRY(judge(shared, task, &body, failed, &next));

	const bool goes_on = next != task->plan.fallbacks && !task->is_last_attempt;
	if (!task->recheck.pch)
		TRY(therock_choice_learn(&task->choice, &query, reply, goes_on));
	rank(task, &body, failed ? badness + !badness : 0, false);
	if (goes_on)
		return try_next(shared, task, next);
	if (!task->best_was_skipped)
		return finish(shared, task, THEROCK_STAGE_COMPILE);
	/*
	 * The user is to see the errors of that attempt, and only those of its opening are known.
	 */
	task->is_last_attempt = true;
	return plan_attempt(shared, task, task->best_fallbacks);
}

therock_status therock_task_take_loss(struct therock_shared *shared, struct therock_task *task,
				      const struct therock_loss *loss)
{
	const struct therock_span nothing = { 0 };

	therock_buffer_clear(&task->request);
	if (task->building && loss->status != THEROCK_E_TIMEOUT)
		return end_build(shared, task, loss->killed ? NULL : &nothing);
	if (!task->building && task->choice.pch && loss->status == THEROCK_E_CRASHED) {
		therock_recheck_after_crash(&task->recheck, &task->choice, loss->killed);
		return THEROCK_OK;
	}
	therock_job_fail(shared->ctx, task->job, loss->status, loss->stage, loss->log);
	task->done = true;
	return THEROCK_OK;
}
