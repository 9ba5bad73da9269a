/* SPDX-License-Identifier: MIT */
#include "rtc/engine.h"
#include "core/context.h"
#include "core/system.h"
#include "rtc/results.h"
#include "rtc/slot.h"

#include <poll.h>

enum {
	/* Leases are renewed, and workers are checked for having died, at least this often. */
	MAX_WAIT_MS = 250,
	/* How far into the queue to look for jobs that would share a precompiled header. */
	MAX_LOOK_AHEAD = 1024,
};

/* A job that waits for a task. */
struct waiter {
	struct waiter *next;
	therock_job *job;
	struct therock_client *client;
	bool late; /* the task had begun, and so may have read a header that has changed since */
};

/* A task, with the jobs that ask for the same. The task runs the first of them. */
struct item {
	struct item *next;
	struct therock_task task;
	struct waiter *waiters;
	uint64_t not_before;
};

struct therock_engine {
	struct therock_shared shared;
	pid_t owner; /* the process whose children the workers are */
	therock_status compiler_status;
	char *compiler_error;
	size_t workers; /* as configured */
	size_t cores;   /* 0 until they are counted */
	size_t limit;   /* if resources have run out, the workers that there are; else 0 */
	uint32_t idle_ms;
	struct item *queue;
	size_t slot_count; /* those that have ever been used */
	struct item *active[THEROCK_MAX_WORKERS];
	struct therock_worker_slot slots[THEROCK_MAX_WORKERS];
};

static size_t width_of(struct therock_engine *engine)
{
	if (engine->limit || engine->workers)
		return engine->limit ? engine->limit : engine->workers;
	if (!engine->cores)
		engine->cores = therock_usable_cores(engine->shared.ctx, THEROCK_MAX_WORKERS);
	return engine->cores;
}

static bool is_in_demand(void *data, size_t index, const struct therock_digest *key)
{
	struct therock_engine *const engine = data;
	size_t count = 0;
	size_t looked = 0;

	for (const struct item *item = engine->queue; item && looked++ < MAX_LOOK_AHEAD;
	     item = item->next)
		count += index < item->task.choice.count &&
			 therock_digest_same(&item->task.choice.candidates[index].key, key);
	return count && count >= width_of(engine);
}

/* Frees an item, and gives its waiters. */
static struct waiter *item_free(struct therock_engine *engine, struct item *item)
{
	struct waiter *const waiters = item->waiters;

	therock_task_clear(engine->shared.ctx, &item->task);
	free(item);
	return waiters;
}

void therock_engine_stop_workers(struct therock_engine *engine)
{
	const bool are_ours = engine->owner == getpid();

	/* All are killed first, so that they go side by side. */
	for (size_t i = 0; i < engine->slot_count && are_ours; i++)
		if (engine->slots[i].worker)
			therock_worker_kill(engine->slots[i].worker);
	for (size_t i = 0; i < engine->slot_count; i++)
		if (are_ours)
			therock_slot_stop(&engine->slots[i]);
		else if (engine->slots[i].worker)
			therock_worker_free(TAKE(engine->slots[i].worker));
}

static void engine_free(void *state)
{
	struct therock_engine *const engine = state;

	therock_engine_stop_workers(engine);
	therock_pchs_clear(&engine->shared.pchs);
	if (engine->shared.pchs.cache)
		therock_cache_free(engine->shared.pchs.cache);
	free(engine->compiler_error);
	free(engine);
}

DEFINE_AUTO(struct therock_engine, engine_free)

therock_status therock_engine_get(therock_ctx *ctx, struct therock_engine **engine)
{
	AUTO(engine_freep) struct therock_engine *fresh = NULL;

	*engine = therock_ctx_slot(ctx, THEROCK_SLOT_ENGINE);
	if (*engine)
		return THEROCK_OK;
	fresh = calloc(1, sizeof *fresh);
	if (!fresh)
		return FAIL_MEMORY(ctx);
	fresh->shared =
		(struct therock_shared){ .ctx = ctx, .is_in_demand = is_in_demand, .data = fresh };
	fresh->owner = getpid();
	fresh->idle_ms = THEROCK_DEFAULT_IDLE_MS;
	TRY(therock_compiler_get(ctx, &fresh->shared.compiler));
	TRY(therock_cache_new(ctx, &fresh->shared.pchs.cache));
	*engine = TAKE(fresh);
	therock_ctx_fill_slot(ctx, THEROCK_SLOT_ENGINE, *engine, engine_free);
	return THEROCK_OK;
}

void therock_engine_configure(struct therock_engine *engine, size_t workers, uint32_t idle_ms)
{
	engine->workers = workers;
	engine->idle_ms = idle_ms;
}

bool therock_engine_is_busy(const struct therock_engine *engine)
{
	for (size_t i = 0; i < engine->slot_count; i++)
		if (engine->active[i])
			return true;
	return engine->queue != NULL;
}

pid_t therock_engine_worker(const struct therock_engine *engine, size_t slot)
{
	return engine->slots[slot].worker ? engine->slots[slot].worker->pid : 0;
}

void therock_engine_flush(struct therock_engine *engine)
{
	therock_cache_flush(engine->shared.pchs.cache);
}

static bool is_same_compile(const struct item *item, const therock_job *job,
			    const struct therock_digest *key)
{
	const struct therock_program *const a = job->program;
	const struct therock_program *const b = item->task.job->program;

	return therock_digest_same(&item->task.key, key) && a->flags == b->flags &&
	       a->timeout_ms == b->timeout_ms && strcmp(a->cwd, b->cwd) == 0;
}

/* The link to the item that compiles the same; else the empty link at the end of the queue. */
static struct item **find_item(struct therock_engine *engine, const therock_job *job,
			       const struct therock_digest *key)
{
	struct item **link = &engine->queue;

	for (size_t i = 0; i < engine->slot_count; i++)
		if (engine->active[i] && is_same_compile(engine->active[i], job, key))
			return &engine->active[i];
	while (*link && !is_same_compile(*link, job, key))
		link = &(*link)->next;
	return link;
}

static therock_status enqueue(struct therock_engine *engine, therock_job *job,
			      struct therock_client *client, const struct therock_digest *key)
{
	struct item **const link = find_item(engine, job, key);
	AUTO_FREE struct waiter *waiter = malloc(sizeof *waiter);

	if (!waiter)
		return FAIL_MEMORY(engine->shared.ctx);
	if (!*link) {
		struct item *const item = calloc(1, sizeof *item);

		if (!item)
			return FAIL_MEMORY(engine->shared.ctx);

		const therock_status status =
			therock_task_start(&engine->shared, &item->task, job, key);
		if (status != THEROCK_OK) {
			item_free(engine, item);
			return status;
		}
		*link = item;
	}

	/* Second, so that the first stays the one that the task runs. */
	struct waiter **const place =
		(*link)->waiters ? &(*link)->waiters->next : &(*link)->waiters;
	*waiter = (struct waiter){ *place, job, client, (*link)->task.has_turn };
	*place = TAKE(waiter);
	return THEROCK_OK;
}

static therock_status admit(struct therock_engine *engine, therock_job *job,
			    struct therock_client *client, bool *waits)
{
	struct therock_use use = { engine->shared.ctx, engine->shared.compiler, job->program };
	enum therock_verdict verdict = THEROCK_ENTRY_ABSENT;

	if (engine->compiler_status != THEROCK_OK)
		return FAIL(use.ctx, engine->compiler_status, "%s",
			    engine->compiler_error ? engine->compiler_error : "");

	const struct therock_digest key = therock_code_key(&use, job->target);
	if (!(job->program->flags & THEROCK_COMPILE_NO_CACHE))
		TRY(therock_result_recall(&use, engine->shared.pchs.cache, &key, job, &verdict));
	if (verdict == THEROCK_ENTRY_FRESH)
		return THEROCK_OK;
	TRY(enqueue(engine, job, client, &key));
	*waits = true;
	return THEROCK_OK;
}

void therock_engine_add(struct therock_engine *engine, therock_job *job,
			struct therock_client *client)
{
	bool waits = false;
	const therock_status status = admit(engine, job, client, &waits);

	if (status != THEROCK_OK)
		therock_job_fail(engine->shared.ctx, job, status, THEROCK_STAGE_START, NULL);
	if (!waits)
		client->job_ended(client, job);
}

/* Adds the jobs of a list of waiters anew, and frees it. */
static void add_again(struct therock_engine *engine, struct waiter *waiters)
{
	while (waiters) {
		const struct waiter waiter = *waiters;

		free(waiters);
		waiters = waiter.next;
		therock_engine_add(engine, waiter.job, waiter.client);
	}
}

/* Drops all that came from another compiler or another process. The jobs start again. */
static void start_over(struct therock_engine *engine)
{
	struct item *items = TAKE(engine->queue);

	therock_engine_stop_workers(engine);
	therock_pchs_clear(&engine->shared.pchs);
	engine->owner = getpid();
	for (size_t i = 0; i < engine->slot_count; i++)
		if (engine->active[i]) {
			engine->active[i]->next = items;
			items = TAKE(engine->active[i]);
		}
	while (items) {
		struct item *const item = items;

		items = item->next;
		add_again(engine, item_free(engine, item));
	}
}

therock_status therock_engine_refresh(struct therock_engine *engine)
{
	therock_ctx *const ctx = engine->shared.ctx;
	bool changed;

	engine->compiler_status = therock_compiler_identify(ctx, engine->shared.compiler,
							    engine->shared.pchs.cache, &changed);
	if (engine->compiler_status != THEROCK_OK &&
	    therock_strdup(ctx, &engine->compiler_error, therock_error_message(ctx)) != THEROCK_OK)
		engine->compiler_status = THEROCK_E_NO_MEMORY;
	if (changed || engine->owner != getpid())
		start_over(engine);
	if (!therock_engine_is_busy(engine))
		engine->limit = 0;
	return engine->compiler_status;
}

/* Removes the client's waiters, and says whether any is left. */
static bool drop_waiters(struct item *item, const struct therock_client *client)
{
	for (struct waiter **link = &item->waiters; *link;) {
		struct waiter *const waiter = *link;

		if (waiter->client == client) {
			*link = waiter->next;
			free(waiter);
		} else {
			link = &waiter->next;
		}
	}
	item->task.job = item->waiters ? item->waiters->job : NULL;
	return item->waiters != NULL;
}

void therock_engine_cancel(struct therock_engine *engine, const struct therock_client *client)
{
	for (size_t i = 0; i < engine->slot_count; i++) {
		if (!engine->active[i] || drop_waiters(engine->active[i], client))
			continue;
		if (therock_slot_is_running(&engine->slots[i]))
			therock_slot_stop(&engine->slots[i]);
		item_free(engine, TAKE(engine->active[i]));
	}
	for (struct item **link = &engine->queue; *link;) {
		struct item *const item = *link;

		if (drop_waiters(item, client)) {
			link = &item->next;
		} else {
			*link = item->next;
			item_free(engine, item);
		}
	}
}

static bool may_share(const struct therock_engine *engine, const struct waiter *waiter,
		      const therock_job *ended)
{
	struct therock_use use = { engine->shared.ctx, engine->shared.compiler,
				   waiter->job->program };
	const struct therock_span body = therock_span_of(&ended->body);

	return !waiter->late || !body.size ||
	       (!therock_record_text(body, THEROCK_TAG_UNCACHEABLE) &&
		therock_body_holds(&use, body) == THEROCK_ENTRY_FRESH);
}

/* Ends an item that is in no list. status is that of the last call on its task. */
static void end_item(struct therock_engine *engine, struct item *item, therock_status status)
{
	therock_ctx *const ctx = engine->shared.ctx;
	struct waiter *again = NULL;

	if (status != THEROCK_OK) {
		therock_job_reset(item->task.job);
		therock_job_fail(ctx, item->task.job, status, THEROCK_STAGE_START, NULL);
	}

	/* The first goes last, since a client may free a job once it has ended. */
	AUTO_FREE struct waiter *first = item_free(engine, item);
	const bool serves_first = may_share(engine, first, first->job);
	while (first->next) {
		struct waiter *const waiter = first->next;

		first->next = waiter->next;
		if (!may_share(engine, waiter, first->job)) {
			waiter->next = again;
			again = waiter;
			continue;
		}
		therock_job_copy_end(ctx, waiter->job, &engine->shared.compiler->bases, first->job);
		if (waiter->job->code && !(waiter->job->program->flags & THEROCK_COMPILE_NO_CACHE))
			therock_cache_count(engine->shared.pchs.cache, THEROCK_CACHE_HITS);
		waiter->client->job_ended(waiter->client, waiter->job);
		free(waiter);
	}
	if (serves_first) {
		first->client->job_ended(first->client, first->job);
	} else {
		therock_job_reset(first->job);
		therock_engine_add(engine, first->job, first->client);
	}
	add_again(engine, again);
}

static bool any_runs(const struct therock_engine *engine)
{
	for (size_t i = 0; i < engine->slot_count; i++)
		if (therock_slot_is_running(&engine->slots[i]))
			return true;
	return false;
}

/*
 * Takes from the queue the first item whose turn has come, ending those that another process has
 * compiled.
 */
static struct item *next_item(struct therock_engine *engine, uint64_t now)
{
	for (struct item **link = &engine->queue; *link;) {
		struct item *const item = *link;
		const therock_status status =
			item->not_before > now
				? THEROCK_OK
				: therock_task_take_turn(&engine->shared, &item->task);

		if (status == THEROCK_OK && !item->task.has_turn) {
			item->not_before = item->not_before > now ? item->not_before
								  : now + item->task.wait_ms;
			link = &item->next;
			continue;
		}
		*link = item->next;
		if (status == THEROCK_OK && !item->task.done)
			return item;
		end_item(engine, item, status);
	}
	return NULL;
}

/* Sends the next request of the item in a slot, unless it has to wait. */
static void advance(struct therock_engine *engine, size_t slot, uint64_t now)
{
	struct item *const item = engine->active[slot];
	therock_status status = therock_task_prepare(&engine->shared, &item->task);

	item->not_before = now + item->task.wait_ms;
	if (status == THEROCK_OK && !item->task.wait_ms)
		status = therock_slot_send(&engine->shared, &engine->slots[slot], &item->task,
					   engine->idle_ms);
	/* Out of processes or descriptors: make do with the workers that run. */
	if (status == THEROCK_E_IO && slot && any_runs(engine)) {
		engine->limit = slot;
		item->next = engine->queue;
		engine->queue = TAKE(engine->active[slot]);
	} else if (status != THEROCK_OK) {
		end_item(engine, TAKE(engine->active[slot]), status);
	}
}

/* Gives the time at which there will be something to do without a word from a worker. */
static uint64_t hand_out(struct therock_engine *engine, uint64_t now)
{
	uint64_t next = now + MAX_WAIT_MS;
	bool has_room = false;

	for (size_t i = 0; i < engine->slot_count; i++)
		if (engine->active[i] && !therock_slot_is_running(&engine->slots[i]) &&
		    engine->active[i]->not_before <= now)
			advance(engine, i, now);
	for (size_t i = 0; engine->queue && !has_room && (!i || i < width_of(engine));) {
		engine->slot_count = i < engine->slot_count ? engine->slot_count : i + 1;
		if (engine->active[i])
			i++;
		else if ((engine->active[i] = next_item(engine, now)))
			advance(engine, i, now);
		else
			has_room = true;
	}
	for (const struct item *item = engine->queue; item && has_room; item = item->next)
		next = item->not_before < next ? item->not_before : next;
	for (size_t i = 0; i < engine->slot_count; i++) {
		if (!engine->active[i])
			continue;

		const uint64_t due = therock_slot_is_running(&engine->slots[i])
					     ? engine->slots[i].deadline
					     : engine->active[i]->not_before;
		next = due < next ? due : next;
	}
	return next;
}

static void collect(struct therock_engine *engine)
{
	for (size_t i = 0; i < engine->slot_count; i++) {
		struct item *const item = engine->active[i];

		if (!item)
			continue;
		therock_task_renew(engine->shared.ctx, &item->task);
		if (!therock_slot_is_running(&engine->slots[i]))
			continue;

		const therock_status status =
			therock_slot_collect(&engine->shared, &engine->slots[i], &item->task);
		if (status != THEROCK_OK || item->task.done)
			end_item(engine, TAKE(engine->active[i]), status);
	}
}

bool therock_engine_step(struct therock_engine *engine, int fd, uint32_t wait_ms)
{
	struct pollfd watched[THEROCK_MAX_WORKERS + 1] = { { .fd = fd, .events = POLLIN } };
	const bool was_busy = therock_engine_is_busy(engine);
	const uint64_t due = hand_out(engine, therock_now_ms());
	const uint64_t now = therock_now_ms();
	nfds_t count = 1;

	if (was_busy && !therock_engine_is_busy(engine))
		return true;
	if (was_busy && due < now + wait_ms)
		wait_ms = due > now ? (uint32_t)(due - now) : 0;
	for (size_t i = 0; i < engine->slot_count; i++)
		if (therock_slot_is_running(&engine->slots[i]))
			watched[count++] =
				(struct pollfd){ engine->slots[i].worker->socket.fd, POLLIN, 0 };

	const int ready = poll(watched, count, wait_ms < INT32_MAX ? (int)wait_ms : INT32_MAX);
	collect(engine);
	return ready > 0;
}
