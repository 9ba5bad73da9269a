/* SPDX-License-Identifier: MIT */
/* The clock and the cores. */
#ifndef THEROCK_CORE_SYSTEM_H
#define THEROCK_CORE_SYSTEM_H

#include "core/base.h"

/* Milliseconds on a clock that never goes back. */
uint64_t therock_now_ms(void);

/* The cores that we may run on and that a container's quota pays for: from 1 to most. */
size_t therock_usable_cores(therock_ctx *ctx, size_t most);

#endif
