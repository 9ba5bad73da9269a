/* SPDX-License-Identifier: MIT */
/* Making code objects, for the rest of the library. */
#ifndef THEROCK_HSACO_HSACO_H
#define THEROCK_HSACO_HSACO_H

#include "cache/record.h"
#include "core/list.h"

#include <libtherock/hsaco.h>

DEFINE_AUTO(therock_hsaco, therock_hsaco_free)

/*
 * Makes an object from a worker's reply or an entry's body. THEROCK_E_FORMAT if that lacks a part.
 * Code straight from the compiler is checked against target, a canonical ID.
 */
therock_status therock_hsaco_from_reply(therock_ctx *ctx, struct therock_span reply,
					therock_origin origin, const char *name, const char *target,
					const therock_list *expressions, therock_hsaco **code);

#endif
