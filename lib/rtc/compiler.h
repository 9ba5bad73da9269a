/* SPDX-License-Identifier: MIT */
/* What a context knows of its install's hipRTC, and what it keeps warm. */
#ifndef THEROCK_RTC_COMPILER_H
#define THEROCK_RTC_COMPILER_H

#include "cache/entry.h"
#include "rtc/process.h"

#define THEROCK_MAX_WORKERS 256

struct therock_pch;

struct therock_compiler {
	pid_t owner; /* the process whose children the workers are */
	/* Set by therock_compiler_get(). */
	char *headers_dir; /* our own device headers */
	therock_list include_dirs;
	therock_list environment; /* a worker's */
	struct therock_digest environment_digest;
	bool appended_options; /* the environment adds options that we cannot judge */
	/* Set by therock_compiler_identify(). */
	char *hiprtc;
	char *comgr;
	struct therock_digest identity;
	/* What only a compile needs. */
	char *built_in_header;           /* its text; "" if that cannot be found */
	struct therock_buffer libraries; /* as inputs, from the last reply */
	struct therock_worker *workers[THEROCK_MAX_WORKERS];
	struct therock_pch *pchs; /* a list, the last used first */
	therock_batch *failure;
};

/* The context's, which is made on first use. THEROCK_E_NO_ROCM without an install. */
therock_status therock_compiler_get(therock_ctx *ctx, struct therock_compiler **compiler);

/* Finds the libraries, or makes sure that they are those that it found. Loads nothing. */
therock_status therock_compiler_identify(therock_ctx *ctx, struct therock_compiler *compiler);

/* Drops the workers and precompiled headers if a library that they came from has changed. */
void therock_compiler_check_warm(struct therock_compiler *compiler);

/* Takes note of the libraries that a worker's reply names. */
void therock_compiler_note_reply(struct therock_compiler *compiler, struct therock_span reply);

/* Ends and frees the worker in a slot. */
void therock_compiler_dismiss(struct therock_compiler *compiler, size_t slot);

/* Checks the inputs of an entry against the file system. */
enum therock_verdict therock_inputs_hold(void *unused, struct therock_span body);

#endif
