/* SPDX-License-Identifier: MIT */
/* The parts of therock-hiprtc-worker, the only process that loads hipRTC. See rtc/protocol.h. */
#ifndef THEROCK_BIN_WORKER_H
#define THEROCK_BIN_WORKER_H

#include "core/list.h"
#include "rtc/protocol.h"

#include <limits.h>

/* Below the scratch directory. Clang comes to the first when no -I before it has a header. */
#define SCRATCH_SYSTEM_MARK "/system-headers"
#define SCRATCH_LATE_MACROS "/late-macros.h"

/* One compile. */
struct work {
	therock_ctx *ctx;
	struct therock_span request;
	const char *scratch;      /* its real path */
	const char *scratch_path; /* the name that the compiler has for it */
	const char *cwd_path;     /* an absolute name of the working directory, with a last slash */
	const char *pch_path;     /* NULL if there is none */
	int shortage; /* an errno value, if the compiler ran out of descriptors or space */
	struct therock_buffer log;
	struct therock_buffer code;
	struct therock_buffer reply;
};

static inline bool work_asks(const struct work *work, enum therock_tag tag)
{
	return therock_record_text(work->request, tag) != NULL;
}

/* main.c: tells the library which stage begins. */
void worker_announce(therock_stage stage);

/* hiprtc.c: these fail with a message in the context. */
therock_status hiprtc_load(therock_ctx *ctx, const char *comgr_path, const char *hiprtc_path);
therock_status hiprtc_compile(struct work *work);

/* intercept.c: passes the compiler's calls on to the files below, until it is given NULL. */
void intercept_for(struct work *work);

enum access {
	ACCESS_PROBE,
	ACCESS_READ,
	ACCESS_LIST,
	ACCESS_WRITE
};

/* scratch.c: what the compiler finds in its scratch directory. */
void scratch_begin(void);

/* Gives the path to use in place of path: that path, room, or NULL if it must not be found. */
const char *scratch_resolve(struct work *work, const char *path, enum access access,
			    char room[PATH_MAX]);

/* trace.c: what a compile depends on. trace_end() adds that to the reply. */
void trace_begin(struct work *work);
void trace_end(void);

/* comgr prepares a step, and so its driver runs next; or the step's own work has begun. */
void trace_step(bool working);

/* A path outside the scratch directory. */
void trace_path(const char *path, enum access access);

/* Adds a record to the reply, unless it is there. */
void trace_record(enum therock_tag tag, const char *text);

/* Text that the compiler reads from the scratch directory. */
void trace_text(struct therock_span text, bool is_header);

void trace_uncacheable(const char *why);

/*
 * compress.c: adds a set of inputs to the reply, with fewer for a directory that lacks many names.
 */
struct therock_input;
therock_status compress_inputs(struct work *work, struct therock_input *inputs, size_t count);

#endif
