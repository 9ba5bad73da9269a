/* SPDX-License-Identifier: MIT */
/* libtherock itself, which is loaded at the first compile, and a pool of it for each hipRTC. */
#ifndef THEROCK_DROP_IN_ENGINE_H
#define THEROCK_DROP_IN_ENGINE_H

#include "drop-in/library.h"

#include <libtherock/pool.h>

#define ENGINE_FUNCTIONS(X)   \
	X(compile_failure)    \
	X(ctx_free)           \
	X(ctx_new)            \
	X(ctx_setenv)         \
	X(error_message)      \
	X(hsaco_bytes)        \
	X(hsaco_free)         \
	X(hsaco_log)          \
	X(hsaco_lowered_name) \
	X(hsaco_origin)       \
	X(hsaco_saved_ms)     \
	X(job_hiprtc_result)  \
	X(job_log)            \
	X(job_stage)          \
	X(pool_compile)       \
	X(pool_free)          \
	X(pool_new)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define ENGINE_FIELD(name) __typeof__(therock_##name) *name;

/* Valid once engine_load() has succeeded. */
extern struct engine {
	ENGINE_FUNCTIONS(ENGINE_FIELD)
} engine;

/* NULL, or the reason why it cannot be loaded. */
const char *engine_load(void);

/* therock_pool_compile() on the library's pool. It may change the context's environment. */
therock_status engine_compile(therock_ctx *ctx, const struct library *library, const char *source,
			      const char *target, const therock_compile_options *options,
			      therock_hsaco **code);

#endif
