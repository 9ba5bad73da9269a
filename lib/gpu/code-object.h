/* SPDX-License-Identifier: MIT */
/* AMDGPU code objects. */
#ifndef THEROCK_GPU_CODE_OBJECT_H
#define THEROCK_GPU_CODE_OBJECT_H

#include "target/target.h"

/*
 * Checks that bytes are a whole AMDGPU code object, which messages call name, and gives its target.
 * THEROCK_E_FORMAT if they are not. The processor is "" if gpu-targets lacks its machine number.
 */
therock_status therock_code_object_target(therock_ctx *ctx, const char *name, const void *bytes,
					  size_t size, struct therock_target *target);

#endif
