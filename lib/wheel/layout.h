/* SPDX-License-Identifier: MIT */
/*
 * A wheel as it would be installed, for inspect and check. Only its binaries are unpacked, into a
 * temporary directory. The rules of <libtherock/core.h> hold here too.
 */
#ifndef THEROCK_WHEEL_LAYOUT_H
#define THEROCK_WHEEL_LAYOUT_H

#include <therock.h>

/* One file of a wheel in one layout. */
struct therock_placement {
	const char *layout; /* "site" for a site that was named, or a standard layout's name */
	const char *path;   /* where the file would be */
	const therock_report *report;
};

/*
 * Receives the reports on a file, which is called WHEEL/MEMBER. The first is the one whose findings
 * count. There are none if it could not be checked, and therock_error_message() then says why. The
 * wheel itself comes last, with one report and no layout.
 */
typedef void (*therock_placement_fn)(void *data, const char *name,
				     const struct therock_placement *placements, size_t count);

/* Checks a wheel as installed in site, or in each standard layout if that is NULL. */
therock_status therock_wheel_check(therock_ctx *ctx, const char *wheel, const char *site,
				   const therock_check_options *options, therock_placement_fn fn,
				   void *data);

/* binary is NULL if the member could not be read, and therock_error_message() then says why. */
typedef void (*therock_member_fn)(void *data, const char *name, const char *installed,
				  const therock_binary *binary);

/* Reads each binary of a wheel, as installed in site, or in a venv if that is NULL. */
therock_status therock_wheel_inspect(therock_ctx *ctx, const char *wheel, const char *site,
				     unsigned flags, therock_member_fn fn, void *data);

#endif
