/* SPDX-License-Identifier: MIT */
/*
 * When a stored result or precompiled header may be used. Its key covers what is known before the
 * compile. Its body has the rest: the inputs, the bases that they count from, and a condition,
 * which is a digest of those facts about the program that the compile turned out to depend on.
 */
#ifndef THEROCK_RTC_VALIDITY_H
#define THEROCK_RTC_VALIDITY_H

#include "cache/entry.h"
#include "rtc/compiler.h"
#include "rtc/program.h"

/* Who asks. */
struct therock_use {
	therock_ctx *ctx;
	const struct therock_compiler *compiler;
	const struct therock_program *program;
};

/* The key of a program's code for a target. */
struct therock_digest therock_code_key(const struct therock_use *use, const char *target);

/* The same for a compiler with another digest. */
struct therock_digest therock_code_key_with(const struct therock_use *use,
					    const struct therock_digest *compiler,
					    const char *target);

/* Completes a body that has its inputs, and says what it depends on. */
void therock_body_seal(const struct therock_use *use, struct therock_buffer *body);

/* Tells a body from others of its key. */
struct therock_digest therock_body_variant(struct therock_span body);

/* A therock_holds_fn, whose data is a struct therock_use. */
enum therock_verdict therock_body_holds(void *data, struct therock_span body);

#endif
