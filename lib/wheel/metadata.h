/* SPDX-License-Identifier: MIT */
/* The files that pack and repair write into the .dist-info directory. */
#ifndef THEROCK_WHEEL_METADATA_H
#define THEROCK_WHEEL_METADATA_H

#include "wheel/contents.h"

/* Checks a requirement by PEP 508, and appends each extra that its marker names. */
therock_status therock_requirement_check(therock_ctx *ctx, const char *requirement,
					 therock_list *extras);

/* The same for an array that ends in NULL, or is NULL. */
therock_status therock_requirements_check(therock_ctx *ctx, const char *const *requirements);

/* Refuses a platform, version, hash or requirement that is malformed, missing or in conflict. */
therock_status therock_metadata_check(therock_ctx *ctx,
				      const struct therock_wheel_packing *packing);

/* METADATA. It keeps all but the name and version of the file staged, which may be NULL. */
therock_status therock_metadata_text(therock_ctx *ctx, const struct therock_wheel_packing *packing,
				     const struct therock_wheel_id *id, const char *staged,
				     struct therock_buffer *text);

/*
 * Another METADATA, with a version, unless that is NULL, and more requirements. text stays empty if
 * the old one, which is split in place and which messages call name, has them already.
 */
therock_status therock_metadata_amend(therock_ctx *ctx, const char *name, char *old,
				      const char *version, const char *const *requirements,
				      struct therock_buffer *text);

/* Another build-info.json, for what is no longer a release. text stays empty if it was none. */
void therock_metadata_end_release(const char *old, struct therock_buffer *text);

/* WHEEL */
therock_status therock_metadata_wheel(therock_ctx *ctx, const struct therock_wheel_id *id,
				      struct therock_buffer *text);

/* build-info.json */
void therock_metadata_build(const struct therock_wheel_packing *packing,
			    struct therock_buffer *text);

#endif
