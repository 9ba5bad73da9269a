/* SPDX-License-Identifier: MIT */
/* The machine's GPUs, and the variables that change what the runtime makes of them. */
#ifndef THEROCK_TARGET_GPU_H
#define THEROCK_TARGET_GPU_H

#include "target/target.h"

struct therock_gpu {
	char hardware[32];     /* its processor */
	char processor[32];    /* the one whose code the runtime asks for */
	char override[48];     /* the variable that sets processor, or "" */
	char uuid[24];         /* "GPU-" and 16 digits, or "" */
	const char *hidden_by; /* the variable that hides it from HIP, or NULL */
};

struct therock_gpus {
	struct therock_gpu *items; /* in the kernel's order, with the hidden ones */
	size_t count;
	bool wsl; /* WSL, which publishes no GPUs to read */
};

#define AUTO_GPUS AUTO(therock_gpus_clear)

void therock_gpus_clear(struct therock_gpus *gpus);

/*
 * Fills in a zeroed struct. THEROCK_GPU_HARDWARE in flags leaves the override variables unread;
 * otherwise a malformed one is THEROCK_E_FORMAT.
 */
therock_status therock_gpus_read(therock_ctx *ctx, unsigned flags, struct therock_gpus *gpus);

/* Sets *text to why no GPU is visible: there is none, this is WSL, or a variable hides them. */
therock_status therock_gpus_why_none(therock_ctx *ctx, const struct therock_gpus *gpus,
				     char **text);

/*
 * Applies HSA_OVERRIDE_GFX_VERSION to a GPU that the user named, and logs a note if that changes
 * it. An override works only within a generation, so one for another generation is not applied.
 */
therock_status therock_gpu_apply_override(therock_ctx *ctx, struct therock_target *gpu);

/* The value of that variable that stands for a processor: "10.3.0" for gfx1030. "" if none does. */
struct therock_target_text therock_gpu_override_value(const char *processor);

#endif
