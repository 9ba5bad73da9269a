/* SPDX-License-Identifier: MIT */
/* Runs a batch: first from the cache, and what is left over a pool of workers. It uses no thread.
 */
#include "core/file.h"
#include "rtc/pch.h"
#include "rtc/plan.h"
#include "rtc/results.h"

#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <time.h>

enum {
	TICK_MS = 100
};

enum task_state {
	WAITING,
	PRECOMPILING,
	COMPILING,
	DONE
};

/* A job that the cache lacks. */
struct task {
	therock_job *job;
	struct therock_plan plan;
	enum task_state state;
	struct therock_pch *pch; /* NULL if it goes without */
	bool with_pch;
	bool retried; /* it failed with the header, which may be to blame */
	uint64_t deadline;
};

struct run {
	therock_ctx *ctx;
	const therock_batch_options *options;
	struct therock_compiler *compiler;
	struct therock_cache *cache;
	struct task *tasks;
	size_t task_count;
	size_t first_waiting;
	size_t width;
	struct task *busy[THEROCK_MAX_WORKERS]; /* for each of the compiler's workers */
	size_t done;
	size_t total;
	bool cancelled;
};

static uint64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

/* Those that we may run on, and that a container's quota pays for. */
static size_t usable_cores(therock_ctx *ctx)
{
	AUTO_BUFFER struct therock_buffer limit = { 0 };
	cpu_set_t set;
	char *end;
	size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set)
								   : THEROCK_MAX_WORKERS;

	if (therock_file_read(ctx, "/sys/fs/cgroup/cpu.max", 4 * KIB, &limit) == THEROCK_OK) {
		const uint64_t quota = strtoull(limit.data, &end, 10);
		const uint64_t period = strtoull(end, NULL, 10);

		if (quota && period && (quota + period - 1) / period < cores)
			cores = (size_t)((quota + period - 1) / period);
	}
	return cores < THEROCK_MAX_WORKERS ? cores : THEROCK_MAX_WORKERS;
}

static void report(struct run *run, const therock_job *job)
{
	run->done += job != NULL;
	if (run->options->progress && !run->cancelled)
		run->cancelled = !run->options->progress(run->options->progress_data, job,
							 run->done, run->total);
}

static void finish(struct run *run, struct task *task)
{
	task->state = DONE;
	therock_plan_clear(&task->plan);
	report(run, task->job);
}

static void put_back(struct run *run, struct task *task)
{
	const size_t index = (size_t)(task - run->tasks);

	task->state = WAITING;
	run->first_waiting = index < run->first_waiting ? index : run->first_waiting;
}

/* Sees that the slot has a live worker, in which no other job's options linger. */
static therock_status staff(struct run *run, size_t slot, const char *llvm_options)
{
	struct therock_compiler *const compiler = run->compiler;
	struct therock_worker **const worker = &compiler->workers[slot];

	if (*worker && (therock_worker_news(*worker) != THEROCK_WORKER_BUSY ||
			((*worker)->llvm_options &&
			 (!llvm_options || strcmp((*worker)->llvm_options, llvm_options) != 0))))
		therock_compiler_dismiss(compiler, slot);
	if (!*worker)
		TRY(therock_worker_start(run->ctx, compiler->comgr, compiler->hiprtc,
					 &compiler->environment, worker));
	return therock_strdup(run->ctx, &(*worker)->llvm_options, llvm_options);
}

static void note_start(struct run *run, struct task *task)
{
	therock_log(run->ctx, THEROCK_LOG_DEBUG, "%s for %s: compiling %s the precompiled header",
		    task->job->program->name, task->job->target,
		    task->with_pch ? "with" : "without");
	if (task->pch && !task->retried)
		therock_pch_started(run->compiler, task->pch);
}

static therock_status start(struct run *run, size_t slot, struct task *task)
{
	AUTO_BUFFER struct therock_buffer request = { 0 };
	struct therock_pch *const pch = task->retried ? NULL : task->pch;
	bool precompile = false;

	/* In this order, a new worker loads hipRTC while we check the header. */
	TRY(staff(run, slot, task->plan.llvm_options));
	if (pch)
		TRY(therock_pch_prepare(run->ctx, run->cache, pch, run->width, &precompile));
	task->with_pch = pch && pch->file.fd >= 0;
	therock_plan_request(&task->plan, task->job, precompile, &request);

	const therock_status status =
		therock_worker_send(run->ctx, run->compiler->workers[slot], &request,
				    task->with_pch ? pch->file.fd : -1);
	if (status != THEROCK_OK && precompile)
		therock_pch_unlock(pch);
	TRY(status);
	if (!precompile)
		note_start(run, task);
	task->state = precompile ? PRECOMPILING : COMPILING;
	task->deadline = now_ms() + task->job->program->timeout_ms;
	run->busy[slot] = task;
	return THEROCK_OK;
}

/* The first that waits; but one whose header is being built lets the others go first. */
static struct task *next_task(struct run *run)
{
	while (run->first_waiting < run->task_count &&
	       run->tasks[run->first_waiting].state != WAITING)
		run->first_waiting++;
	for (size_t i = run->first_waiting; i < run->task_count; i++) {
		struct task *const task = &run->tasks[i];

		if (task->state == WAITING && !(task->pch && task->pch->building))
			return task;
	}
	return run->first_waiting < run->task_count ? &run->tasks[run->first_waiting] : NULL;
}

static bool any_busy(const struct run *run)
{
	for (size_t slot = 0; slot < THEROCK_MAX_WORKERS; slot++)
		if (run->busy[slot])
			return true;
	return false;
}

static therock_status hand_out(struct run *run)
{
	struct task *task;

	for (size_t slot = 0; slot < run->width; slot++)
		while (!run->busy[slot] && !run->cancelled && (task = next_task(run))) {
			const therock_status status = start(run, slot, task);

			if (status == THEROCK_E_NO_MEMORY)
				return status;
			/* Out of processes or descriptors: make do with the workers that run. */
			if (status == THEROCK_E_IO && slot && any_busy(run)) {
				run->width = slot;
				return THEROCK_OK;
			}
			if (status != THEROCK_OK) {
				therock_job_fail(run->ctx, task->job, status, THEROCK_STAGE_START,
						 NULL);
				finish(run, task);
			}
		}
	return THEROCK_OK;
}

/* The job has its outcome; that stands, unless the precompiled header may have caused it. */
static therock_status conclude(struct run *run, struct task *task)
{
	const therock_status status = task->job->status;

	if (status == THEROCK_E_NO_MEMORY)
		return FAIL_MEMORY(run->ctx);
	if (task->with_pch && (status == THEROCK_E_COMPILE || status == THEROCK_E_CRASHED)) {
		therock_job_reset(task->job);
		task->retried = true;
		put_back(run, task);
		return THEROCK_OK;
	}
	if (status == THEROCK_OK && task->retried) {
		task->pch->broken = true;
		therock_release(&task->pch->file);
	}
	if (status == THEROCK_OK && task->pch && !task->with_pch)
		TRY(therock_pch_missed(run->ctx, run->cache, task->pch));
	if (status == THEROCK_OK)
		TRY(therock_result_keep(run->ctx, run->compiler, run->cache, task->job));
	finish(run, task);
	return THEROCK_OK;
}

static therock_status take_reply(struct run *run, size_t slot)
{
	AUTO_BUFFER struct therock_buffer reply = { 0 };
	struct task *const task = TAKE(run->busy[slot]);
	const therock_stage stage = run->compiler->workers[slot]->stage;
	const therock_status status =
		therock_worker_reply(run->ctx, run->compiler->workers[slot], &reply);

	if (status != THEROCK_OK)
		therock_buffer_clear(&reply);
	therock_compiler_note_reply(run->compiler, therock_span_of(&reply));
	/* The install may be mended by the time of the next job. */
	if (status != THEROCK_OK || stage == THEROCK_STAGE_START)
		therock_compiler_dismiss(run->compiler, slot);
	if (task->state == PRECOMPILING) {
		put_back(run, task);
		return therock_pch_built(run->ctx, run->cache, task->pch, therock_span_of(&reply));
	}
	if (status == THEROCK_OK)
		therock_job_take_reply(run->ctx, task->job, therock_span_of(&reply), stage);
	else
		therock_job_fail(run->ctx, task->job, status, stage, NULL);
	return conclude(run, task);
}

static therock_status explain_end(const struct run *run, int status)
{
	const char *const hiprtc = run->compiler->hiprtc;

	if (status != -1 && WIFSIGNALED(status))
		return FAIL(run->ctx, THEROCK_E_CRASHED, "%s crashed with signal %d%s", hiprtc,
			    WTERMSIG(status),
			    WTERMSIG(status) == SIGKILL ? "\n  it may have run out of memory" : "");
	if (status != -1)
		return FAIL(run->ctx, THEROCK_E_CRASHED, "%s exited with status %d", hiprtc,
			    WEXITSTATUS(status));
	return FAIL(run->ctx, THEROCK_E_CRASHED, "%s crashed or exited", hiprtc);
}

/* The worker has died, or is out of time. */
static therock_status take_loss(struct run *run, size_t slot, bool late)
{
	AUTO_BUFFER struct therock_buffer output = { 0 };
	struct therock_worker *const worker = TAKE(run->compiler->workers[slot]);
	struct task *const task = TAKE(run->busy[slot]);
	const uint32_t timeout = task->job->program->timeout_ms;
	const therock_stage stage = worker->stage;
	const int ended = therock_worker_end(worker);

	therock_exchange_get(worker->output.fd, THEROCK_MAX_LOG, &output);
	therock_worker_free(worker);
	if (task->state == PRECOMPILING) {
		put_back(run, task);
		return therock_pch_built(run->ctx, run->cache, task->pch,
					 (struct therock_span){ 0 });
	}

	const therock_status status =
		late ? FAIL(run->ctx, THEROCK_E_TIMEOUT,
			    "it timed out after %u.%03u seconds\n  allow more with --timeout",
			    timeout / 1000, timeout % 1000)
		     : explain_end(run, ended);
	therock_job_fail(run->ctx, task->job, status, stage, output.data);
	return conclude(run, task);
}

static therock_status collect(struct run *run)
{
	struct pollfd sockets[THEROCK_MAX_WORKERS];
	uint64_t now = now_ms();
	uint64_t wait = TICK_MS;
	nfds_t count = 0;

	for (size_t slot = 0; slot < THEROCK_MAX_WORKERS; slot++)
		if (run->busy[slot]) {
			const uint64_t deadline = run->busy[slot]->deadline;

			sockets[count++] = (struct pollfd){ run->compiler->workers[slot]->socket.fd,
							    POLLIN, 0 };
			if (deadline < now + wait)
				wait = deadline > now ? deadline - now : 0;
		}
	if (count && poll(sockets, count, (int)wait) <= 0)
		report(run, NULL);
	now = now_ms();
	for (size_t slot = 0; slot < THEROCK_MAX_WORKERS; slot++) {
		if (!run->busy[slot])
			continue;

		const enum therock_news news = therock_worker_news(run->compiler->workers[slot]);
		if (news == THEROCK_WORKER_REPLIED)
			TRY(take_reply(run, slot));
		else if (news == THEROCK_WORKER_GONE || now >= run->busy[slot]->deadline)
			TRY(take_loss(run, slot, news != THEROCK_WORKER_GONE));
	}
	return THEROCK_OK;
}

static therock_status add_task(struct run *run, therock_job *job)
{
	if (!run->task_count)
		therock_compiler_check_warm(run->compiler);
	TRY(GROW(run->ctx, run->tasks, run->task_count));

	struct task *const task = &run->tasks[run->task_count++];
	task->job = job;
	TRY(therock_plan_make(run->ctx, run->compiler, job, &task->plan));
	if (task->plan.pch_options.count) {
		TRY(therock_pch_find(run->ctx, run->compiler, &task->plan.pch_options, &task->pch));
		task->pch->waiting++;
	}
	return THEROCK_OK;
}

/* Ends the jobs that the cache has, and makes a task of each of the others. */
static therock_status sort_jobs(struct run *run, therock_batch *batch)
{
	TRY(therock_compiler_get(run->ctx, &run->compiler));

	const therock_status found = therock_compiler_identify(run->ctx, run->compiler);
	AUTO_FREE char *why = NULL;
	if (found != THEROCK_OK)
		TRY(therock_strdup(run->ctx, &why, therock_error_message(run->ctx)));
	TRY(therock_cache_new(run->ctx, &run->cache));
	for (size_t i = 0; i < batch->count && !run->cancelled; i++) {
		therock_job *const job = batch->jobs[i];

		if (job->status == THEROCK_OK)
			continue;
		if (why)
			therock_job_fail(run->ctx, job, FAIL(run->ctx, found, "%s", why),
					 THEROCK_STAGE_START, NULL);
		else
			TRY(therock_result_recall(run->ctx, run->compiler, run->cache, job));
		if (job->status == THEROCK_E_CANCELLED)
			TRY(add_task(run, job));
		else
			report(run, job);
	}
	return THEROCK_OK;
}

static void run_end(struct run *run)
{
	for (size_t slot = 0; run->task_count && slot < THEROCK_MAX_WORKERS; slot++)
		if (run->busy[slot])
			therock_compiler_dismiss(run->compiler, slot);
	for (size_t i = 0; i < run->task_count; i++) {
		therock_plan_clear(&run->tasks[i].plan);
		if (run->tasks[i].pch) {
			therock_pch_unlock(run->tasks[i].pch);
			run->tasks[i].pch->waiting = 0;
		}
	}
	if (run->task_count)
		therock_pch_drop(run->compiler, THEROCK_PCHS_KEPT);
	therock_cache_free(run->cache);
	free(run->tasks);
}

therock_status therock_schedule(therock_ctx *ctx, therock_batch *batch,
				const therock_batch_options *options)
{
	AUTO(run_end) struct run run = { .ctx = ctx, .options = options, .total = batch->count };

	for (size_t i = 0; i < batch->count; i++)
		if (batch->jobs[i]->status == THEROCK_OK)
			run.done++;
		else
			therock_job_reset(batch->jobs[i]);
	if (run.done < run.total)
		TRY(sort_jobs(&run, batch));
	run.width = options->workers;
	if (!run.width)
		run.width = run.task_count > 1 ? usable_cores(ctx) : 1;
	while (run.done < run.total && !run.cancelled) {
		TRY(hand_out(&run));
		TRY(collect(&run));
	}
	if (run.done < run.total)
		return FAIL(ctx, THEROCK_E_CANCELLED, "cancelled, with %zu of %zu jobs done",
			    run.done, run.total);
	return THEROCK_OK;
}
