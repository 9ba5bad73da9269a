/* SPDX-License-Identifier: MIT */
/* The parts of therock-hiprtc-worker, the only process that loads hipRTC. See rtc/protocol.h. */
#ifndef THEROCK_BIN_WORKER_H
#define THEROCK_BIN_WORKER_H

#include "core/list.h"
#include "rtc/protocol.h"

/* One compile. */
struct work {
	therock_ctx *ctx;
	struct therock_span request;
	const char *scratch;
	int pch; /* -1 if there is none */
	struct therock_buffer log;
	struct therock_buffer reply;
};

/* Tells the library which stage begins. */
void worker_announce(therock_stage stage);

/* These fail with a message in the context. */
therock_status hiprtc_load(therock_ctx *ctx, const char *comgr_path, const char *hiprtc_path);
therock_status hiprtc_compile(struct work *work);

/* Notes the compiler's libraries that are loaded now, and not yet noted. */
therock_status trace_libraries(therock_ctx *ctx);

/* Adds those libraries to the reply, as they were when they were first seen. */
void trace_add_libraries(struct work *work);

/* The directory that the first -I must name. The compiler's look at it starts the trace. */
#define TRACE_MARK "/start-of-search"

/* Watches what the compiler looks up, until trace_end() adds that to the reply. */
void trace_begin(const struct work *work);
void trace_end(struct work *work);

#endif
