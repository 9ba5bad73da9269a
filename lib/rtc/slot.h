/* SPDX-License-Identifier: MIT */
/* A place for one compile: the task that has it, and a worker that lasts from task to task. */
#ifndef THEROCK_RTC_SLOT_H
#define THEROCK_RTC_SLOT_H

#include "rtc/task.h"

struct therock_worker_slot {
	struct therock_worker *worker; /* NULL until one is needed */
	uint64_t deadline;             /* of the request under way */
};

static inline bool therock_slot_is_running(const struct therock_worker_slot *slot)
{
	return slot->worker && slot->worker->scratch;
}

/* Gives the task's request to a worker in which no other job's options linger. */
therock_status therock_slot_send(struct therock_shared *shared, struct therock_worker_slot *slot,
				 struct therock_task *task, uint32_t idle_ms);

/*
 * If the worker has replied, has died or is out of time, tells the task; the slot then does not
 * run.
 */
therock_status therock_slot_collect(struct therock_shared *shared, struct therock_worker_slot *slot,
				    struct therock_task *task);

/* Ends and frees its worker, if it has one. */
void therock_slot_stop(struct therock_worker_slot *slot);

#endif
