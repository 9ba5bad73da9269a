/* SPDX-License-Identifier: MIT */
/* Whether the binaries of a staged tree agree with what pack is told about them. */
#ifndef THEROCK_WHEEL_CLAIMS_H
#define THEROCK_WHEEL_CLAIMS_H

#include "wheel/contents.h"

/* Logs a note on a manylinux tag or a platform version that the binaries contradict. */
therock_status therock_claims_check(therock_ctx *ctx, const struct therock_contents *contents,
				    const struct therock_wheel_packing *packing,
				    const struct therock_wheel_id *id);

#endif
