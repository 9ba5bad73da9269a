/* SPDX-License-Identifier: MIT */
/* Giving the binaries of a wheel their search lists, for both pack and repair. */
#ifndef THEROCK_WHEEL_RUNPATHS_H
#define THEROCK_WHEEL_RUNPATHS_H

#include "wheel/contents.h"

#define THEROCK_WHEEL_MAX_BINARIES 10000

struct therock_runpaths_job {
	struct therock_contents *contents;
	const struct therock_wheel_writing *writing;
	const char *python; /* as therock_wheel_python() gives it */
	bool all;           /* every binary gets the profile, whatever it needs */
	/* Opens an entry's old bytes, and takes its new ones from a file. */
	therock_status (*fetch)(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry,
				int *fd);
	therock_status (*store)(therock_ctx *ctx, void *data, struct therock_wheel_entry *entry,
				int fd);
	void *data;
};

/* Refuses options that are wrong for any wheel. */
therock_status therock_runpaths_check(therock_ctx *ctx,
				      const struct therock_wheel_writing *writing);

/* Calls store for each binary whose list has to change. */
therock_status therock_runpaths_set(therock_ctx *ctx, const struct therock_runpaths_job *job);

#endif
