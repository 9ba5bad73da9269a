/* SPDX-License-Identifier: MIT */
#include "rtc/slot.h"
#include "core/system.h"

#include <signal.h>
#include <sys/wait.h>

void therock_slot_stop(struct therock_worker_slot *slot)
{
	if (!slot->worker)
		return;
	therock_worker_end(slot->worker);
	therock_worker_free(TAKE(slot->worker));
}

static bool suits(struct therock_worker *worker, const char *llvm_options)
{
	return therock_worker_poll(worker) == THEROCK_WORKER_ALIVE &&
	       (!worker->llvm_options ||
		(llvm_options && strcmp(worker->llvm_options, llvm_options) == 0));
}

therock_status therock_slot_send(struct therock_shared *shared, struct therock_worker_slot *slot,
				 struct therock_task *task, uint32_t idle_ms)
{
	const struct therock_compiler *const compiler = shared->compiler;
	const struct therock_program *const program = task->job->program;
	therock_ctx *const ctx = shared->ctx;

	if (slot->worker && !suits(slot->worker, task->plan.llvm_options))
		therock_slot_stop(slot);
	if (!slot->worker)
		TRY(therock_worker_start(ctx, compiler->comgr, compiler->hiprtc,
					 &compiler->environment, idle_ms, &slot->worker));
	TRY(therock_strdup(ctx, &slot->worker->llvm_options, task->plan.llvm_options));

	AUTO_CLOSE int directory = therock_program_open_cwd(program);
	if (directory < 0)
		return FAIL_ERRNO(ctx, "cannot open the working directory %s", program->cwd);
	TRY(therock_worker_send(ctx, slot->worker, &task->request, directory,
				therock_task_pch(task)));
	slot->deadline = therock_now_ms() + program->timeout_ms;
	return THEROCK_OK;
}

static therock_status take_reply(struct therock_shared *shared, struct therock_worker_slot *slot,
				 struct therock_task *task)
{
	AUTO_BUFFER struct therock_buffer reply = { 0 };
	const therock_stage stage = slot->worker->stage;
	const therock_status status = therock_worker_reply(shared->ctx, slot->worker, &reply);

	/* The install may be repaired by the time of the next job. */
	if (status != THEROCK_OK || stage == THEROCK_STAGE_START)
		therock_slot_stop(slot);
	if (status == THEROCK_E_NO_MEMORY)
		return status;
	if (status != THEROCK_OK)
		return therock_task_take_loss(shared, task,
					      &(struct therock_loss){ status, stage, NULL, false });
	return therock_task_take_reply(shared, task, therock_span_of(&reply), stage);
}

/* ended is the worker's wait status, or -1. */
static void explain_end(const struct therock_shared *shared, int ended, struct therock_loss *loss)
{
	const char *const hiprtc = shared->compiler->hiprtc;
	const int signal = ended != -1 && WIFSIGNALED(ended) ? WTERMSIG(ended) : 0;

	loss->killed =
		signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
	if (signal)
		loss->status =
			FAIL(shared->ctx, THEROCK_E_CRASHED, "%s crashed with signal %d%s", hiprtc,
			     signal, signal == SIGKILL ? "\n  it may have run out of memory" : "");
	else if (ended != -1)
		loss->status = FAIL(shared->ctx, THEROCK_E_CRASHED, "%s exited with status %d",
				    hiprtc, WEXITSTATUS(ended));
	else
		loss->status = FAIL(shared->ctx, THEROCK_E_CRASHED, "%s crashed or exited", hiprtc);
}

static therock_status take_loss(struct therock_shared *shared, struct therock_worker_slot *slot,
				struct therock_task *task, bool late)
{
	AUTO_BUFFER struct therock_buffer output = { 0 };
	struct therock_worker *const worker = TAKE(slot->worker);
	const uint32_t timeout = task->job->program->timeout_ms;
	const bool was_leaving =
		!late && worker->stage == THEROCK_STAGE_NONE && worker->requests > 1;
	struct therock_loss loss = { .stage = worker->stage ? worker->stage : THEROCK_STAGE_START };
	const int ended = therock_worker_end(worker);

	therock_exchange_get(worker->output.fd, THEROCK_MAX_LOG, &output);
	therock_worker_free(worker);
	/* It never took the request, which a new worker now gets. */
	if (was_leaving)
		return THEROCK_OK;
	loss.log = output.data;
	if (late)
		loss.status =
			FAIL(shared->ctx, THEROCK_E_TIMEOUT, "it timed out after %u.%03u seconds",
			     timeout / 1000, timeout % 1000);
	else
		explain_end(shared, ended, &loss);
	return therock_task_take_loss(shared, task, &loss);
}

therock_status therock_slot_collect(struct therock_shared *shared, struct therock_worker_slot *slot,
				    struct therock_task *task)
{
	const enum therock_worker_status status = therock_worker_poll(slot->worker);

	if (status == THEROCK_WORKER_REPLIED)
		return take_reply(shared, slot, task);
	if (status == THEROCK_WORKER_GONE || therock_now_ms() >= slot->deadline)
		return take_loss(shared, slot, task, status != THEROCK_WORKER_GONE);
	return THEROCK_OK;
}
