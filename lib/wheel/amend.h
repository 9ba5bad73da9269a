/* SPDX-License-Identifier: MIT */
/* Giving an open wheel another version and more requirements. */
#ifndef THEROCK_WHEEL_AMEND_H
#define THEROCK_WHEEL_AMEND_H

#include "wheel/archive.h"
#include "wheel/spool.h"

/* Sets *version to the wheel's with a suffix. It stays NULL if suffix, or NULL, changes nothing. */
therock_status therock_amend_version(therock_ctx *ctx, const therock_wheel *wheel,
				     const char *suffix, char **version);

/* Sets *name to the wheel's file name with that version, which may be NULL. */
therock_status therock_amend_file_name(therock_ctx *ctx, const therock_wheel *wheel,
				       const char *version, char **name);

/*
 * Stores the new metadata in spool, and renames the .dist-info and .data directories, so RECORD
 * must have been verified before. *changed says whether there was anything to do.
 */
therock_status therock_amend(therock_ctx *ctx, therock_wheel *wheel, const char *version,
			     const char *const *requirements, struct therock_spool *spool,
			     bool *changed);

#endif
