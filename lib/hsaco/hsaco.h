/* SPDX-License-Identifier: MIT */
/* Making code objects, for the rest of the library. */
#ifndef THEROCK_HSACO_HSACO_H
#define THEROCK_HSACO_HSACO_H

#include "core/list.h"

#include <libtherock/hsaco.h>

DEFINE_AUTO(therock_hsaco, therock_hsaco_free)

/* What a compile gave. */
struct therock_hsaco_parts {
	therock_origin origin;
	const char *name;
	const char *target;
	bool check_target; /* against the code's ELF header; target is then a canonical ID */
	const char *log;
	const void *code;
	size_t size;
	uint64_t saved_ms;
	const therock_list *expressions;
	therock_list lowered; /* one for each expression; "" if it has none */
	therock_list headers;
};

/* Makes an object from a copy of the parts, but moves their own two lists into it. */
therock_status therock_hsaco_make(therock_ctx *ctx, struct therock_hsaco_parts *parts,
				  therock_hsaco **code);

#endif
