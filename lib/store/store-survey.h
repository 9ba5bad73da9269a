/* SPDX-License-Identifier: MIT */
/* What the manifests ask for, set against what the store holds. */
#ifndef THEROCK_STORE_STORE_SURVEY_H
#define THEROCK_STORE_STORE_SURVEY_H

#include "store/store.h"

struct therock_kernel {
	char *name;
	char *target;
	therock_kernel_state state;
	char *message;
	char *file;
	const struct therock_recipe *recipe; /* NULL if no manifest names the kernel */
	therock_job *job;                    /* NULL if it cannot be compiled; message says why */
};

struct therock_kernels {
	char *store;
	struct therock_manifests manifests;
	therock_batch *batch;
	therock_kernel *items;
	size_t count;
};

DEFINE_AUTO(therock_kernels, therock_kernels_free)

/* therock_kernels_list(), for a store that is open. manifests and targets may be NULL. */
therock_status therock_store_survey(therock_ctx *ctx, struct therock_store *store,
				    const char *manifests, const char *targets,
				    therock_kernels **kernels);

/* Sets an item's state, with a copy of message. */
therock_status therock_kernel_mark(therock_ctx *ctx, therock_kernel *kernel,
				   therock_kernel_state state, const char *message);

#endif
