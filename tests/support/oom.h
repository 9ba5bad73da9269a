/* SPDX-License-Identifier: MIT */
/* Fails each allocation of a job in turn. Link with $(OOM_LINK), which replaces malloc. */
#ifndef THEROCK_TESTS_OOM_H
#define THEROCK_TESTS_OOM_H

#include "tap.h"

/*
 * Runs job once for each allocation that it makes, those of libc and other libraries included, with
 * that one failing. It leaves one out if each call on its stack has already failed three times.
 * Each run gets a new context. It must leak neither memory nor descriptors, and return
 * THEROCK_E_NO_MEMORY or else succeed; job should check that a success is the right result, and
 * must not call tap_format() or its kin.
 */
void oom_sweep(therock_status (*job)(therock_ctx *ctx, const void *data), const void *data);

/* The same without counting memory, for a job whose third-party library leaks when it fails. */
void oom_sweep_leaky(therock_status (*job)(therock_ctx *ctx, const void *data), const void *data);

#endif
