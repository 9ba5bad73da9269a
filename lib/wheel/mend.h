/* SPDX-License-Identifier: MIT */
/* Giving the binaries of a wheel their lists, for both pack and repair. */
#ifndef THEROCK_WHEEL_MEND_H
#define THEROCK_WHEEL_MEND_H

#include "wheel/contents.h"

#define THEROCK_WHEEL_MAX_BINARIES 10000

struct therock_mending {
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
therock_status therock_mend_check(therock_ctx *ctx, const struct therock_wheel_writing *writing);

/* Calls store for each binary whose list has to change. */
therock_status therock_mend(therock_ctx *ctx, const struct therock_mending *mending);

/* The rest is for the files that do the mending. */

struct therock_wheel_binary {
	struct therock_wheel_entry *entry;
	const char *file_name;
	therock_list needed;
	therock_list entries;
	bool direct;   /* it gets the profile's list */
	bool indirect; /* it needs one that does, perhaps through others */
};

struct therock_wheel_binaries {
	const therock_rpath_options *rpath;
	struct therock_wheel_binary *items; /* sorted by file name */
	size_t count;
	therock_list pythons;
	therock_list *profile; /* the one last computed, and its depth */
	int profile_depth;
};

/* The first binary with a file name, which those with the same name follow; or NULL. */
struct therock_wheel_binary *
therock_wheel_binaries_find(const struct therock_wheel_binaries *binaries, const char *file_name);

/* Sets binaries->profile to the profile's entries for a depth. */
therock_status therock_wheel_binaries_profile(therock_ctx *ctx,
					      struct therock_wheel_binaries *binaries, int depth);

/* Appends a binary's new list: what it keeps, what leads to the wheel's libraries, the profile. */
therock_status therock_wheel_binary_new_list(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries,
					     const struct therock_wheel_binary *binary,
					     therock_list *list);

#endif
