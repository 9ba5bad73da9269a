/* SPDX-License-Identifier: MIT */
/* The files that pack writes into the .dist-info directory. */
#ifndef THEROCK_WHEEL_METADATA_H
#define THEROCK_WHEEL_METADATA_H

#include "wheel/contents.h"

/* Checks a requirement by PEP 508, and appends each extra that its marker names. */
therock_status therock_requirement_check(therock_ctx *ctx, const char *requirement,
					 therock_list *extras);

/* Refuses a platform, version, hash or requirement that is malformed, missing or in conflict. */
therock_status therock_metadata_check(therock_ctx *ctx,
				      const struct therock_wheel_packing *packing);

/* METADATA. It keeps all but the name and version of the file staged, which may be NULL. */
therock_status therock_metadata_text(therock_ctx *ctx, const struct therock_wheel_packing *packing,
				     const struct therock_wheel_id *id, const char *staged,
				     struct therock_buffer *text);

/* WHEEL */
therock_status therock_metadata_wheel(therock_ctx *ctx, const struct therock_wheel_id *id,
				      struct therock_buffer *text);

/* build-info.json */
void therock_metadata_build(const struct therock_wheel_packing *packing,
			    struct therock_buffer *text);

#endif
