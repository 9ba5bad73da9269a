/* SPDX-License-Identifier: MIT */
/* A worker process, from the library's side. Nothing here waits for a compile. */
#ifndef THEROCK_RTC_PROCESS_H
#define THEROCK_RTC_PROCESS_H

#include "core/hash.h"
#include "core/list.h"
#include "rtc/protocol.h"

#include <sys/types.h>

/*
 * A descriptor that we keep between calls. A forked child of the caller's may have closed it and
 * given its number to something else.
 */
struct therock_held {
	int fd; /* -1 if there is none */
	dev_t device;
	ino_t inode;
};

/* Takes over fd, moving it above those that a worker is given. False, with errno, if fd is -1. */
bool therock_hold(struct therock_held *held, int fd);
void therock_release(struct therock_held *held);

struct therock_worker {
	pid_t pid;
	struct therock_held socket;
	struct therock_held exchange;
	struct therock_held output;
	char *scratch;       /* of the compile under way; NULL when idle */
	therock_stage stage; /* THEROCK_STAGE_NONE until it has taken the request */
	size_t requests;     /* how many it has been sent */
	char *llvm_options;  /* those that it has been given, which LLVM may remember; or NULL */
};

enum therock_worker_status {
	THEROCK_WORKER_ALIVE,
	THEROCK_WORKER_REPLIED,
	THEROCK_WORKER_GONE,
};

therock_status therock_worker_start(therock_ctx *ctx, const char *comgr, const char *hiprtc,
				    const therock_list *environment, uint32_t idle_ms,
				    struct therock_worker **worker);

/* Hands over a request, with its working directory. pch may be -1. */
therock_status therock_worker_send(therock_ctx *ctx, struct therock_worker *worker,
				   struct therock_buffer *request, int directory, int pch);

/* Reads what the worker has sent since the last call. */
enum therock_worker_status therock_worker_poll(struct therock_worker *worker);

/* After THEROCK_WORKER_REPLIED. THEROCK_E_CRASHED if the reply is malformed. */
therock_status therock_worker_reply(therock_ctx *ctx, struct therock_worker *worker,
				    struct therock_buffer *reply);

/* Kills a worker, but does not wait for it. */
void therock_worker_kill(const struct therock_worker *worker);

/* Kills it, waits, and removes its files. Gives its wait status, or -1 if another took that. */
int therock_worker_end(struct therock_worker *worker);

/* Frees it, leaving its process alone: that has ended, or belongs to the other side of a fork. */
void therock_worker_free(struct therock_worker *worker);

#endif
