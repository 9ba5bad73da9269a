/* SPDX-License-Identifier: MIT */
#include "oom.h"

#include "core/base.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>

static _Atomic long countdown; /* the allocation that fails, from 1; 0 for none */
static _Atomic long live;

enum {
	MAX_SURVEYED = 1 << 16,
	MAX_FRAMES = 64,
	MAX_CALLS = 1 << 15,
	FAILURES_FOR_A_CALL = 3,
};

/* What one run of a job shows: which of its allocations need no run of their own. */
static struct {
	struct {
		const void *address;
		int count;
	} calls[MAX_CALLS];
	bool is_repeat[MAX_SURVEYED];
	long count;
} survey;
static _Thread_local bool surveying;

/* A sanitizer has its own malloc. There the job runs once, and the sanitizer looks for leaks. */
#ifndef SANITIZED
#define EXPORTED __attribute__((visibility("default")))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static int count_call(const void *address)
{
	size_t at = (uintptr_t)address % MAX_CALLS;

	while (survey.calls[at].address && survey.calls[at].address != address)
		at = (at + 1) % MAX_CALLS;
	survey.calls[at].address = address;
	return ++survey.calls[at].count;
}

static void note_stack(void)
{
	void *frames[MAX_FRAMES];
	bool is_repeat = true;

	for (int i = backtrace(frames, MAX_FRAMES); i-- > 0;)
		is_repeat &= count_call(frames[i]) > FAILURES_FOR_A_CALL;
	if (++survey.count < MAX_SURVEYED)
		survey.is_repeat[survey.count] = is_repeat;
}

static bool fails_now(void)
{
	long left = countdown;

	if (surveying)
		note_stack();
	while (left && !atomic_compare_exchange_weak(&countdown, &left, left - 1))
		continue;
	if (left != 1)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	live += block != NULL;
	return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED void *malloc(size_t size)
{
	return fails_now() ? NULL : counted(__libc_malloc(size));
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return fails_now() ? NULL : counted(__libc_calloc(count, size));
}

EXPORTED void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	live -= size == 0;
	return size && fails_now() ? NULL : __libc_realloc(block, size);
}

EXPORTED void free(void *block)
{
	live -= block != NULL;
	__libc_free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 64; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static therock_status run(therock_status (*job)(therock_ctx *ctx, const void *data),
			  const void *data, long failing)
{
	therock_ctx *ctx;

	CHECK(therock_ctx_new(&ctx) == THEROCK_OK);
	countdown = failing;

	const therock_status status = job(ctx, data);
	if (status != THEROCK_OK && (status != THEROCK_E_NO_MEMORY || !failing))
		tap_fail(__FILE__, __LINE__, "allocation %ld: %s: %s", failing,
			 therock_status_text(status), therock_error_message(ctx));
	therock_ctx_free(ctx);
	return status;
}

static void sweep(therock_status (*job)(therock_ctx *ctx, const void *data), const void *data,
		  bool leaky)
{
	long refused = 0;
	void *frame;

	/* libc keeps some of what it allocates on first use. */
	backtrace(&frame, 1);
	run(job, data, 0);
	memset(&survey, 0, sizeof survey);
	surveying = true;
	run(job, data, 0);
	surveying = false;

	const long blocks = live;
	const int descriptors = open_descriptors();
	for (long failing = 1; countdown == 0; failing++) {
		if (failing < MAX_SURVEYED && survey.is_repeat[failing])
			continue;
		refused += run(job, data, failing) != THEROCK_OK;
		if ((live != blocks && !leaky) || open_descriptors() != descriptors)
			tap_fail(__FILE__, __LINE__,
				 "allocation %ld: %ld blocks and %d descriptors leaked", failing,
				 live - blocks, open_descriptors() - descriptors);
	}
	countdown = 0;
#ifdef SANITIZED
	CHECK(refused == 0);
#else
	CHECK(refused > 0);
#endif
}

void oom_sweep(therock_status (*job)(therock_ctx *ctx, const void *data), const void *data)
{
	sweep(job, data, false);
}

void oom_sweep_leaky(therock_status (*job)(therock_ctx *ctx, const void *data), const void *data)
{
	sweep(job, data, true);
}
