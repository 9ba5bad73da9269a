/* SPDX-License-Identifier: MIT */
/* The binaries of a wheel, how they need each other, and the new search list of each. */
#ifndef THEROCK_WHEEL_BINARIES_H
#define THEROCK_WHEEL_BINARIES_H

#include "core/map.h"
#include "wheel/contents.h"

/* In an added entry, this stands for the way from each binary to site-packages. */
#define THEROCK_WHEEL_SITE_TOKEN "{site}"

/* How many lists a binary takes over from those that load it, which may form a circle. */
#define THEROCK_WHEEL_MAX_RPATHS 8

struct therock_wheel_binary {
	struct therock_wheel_entry *entry;
	const char *file_name;
	int fd; /* its old bytes, if they are kept open; or -1 */
	therock_list needed;
	therock_list outside; /* those of them that neither the wheel nor every system has */
	therock_list entries;
	therock_dtags dtags; /* of those */
	bool fixed;          /* it is excluded, or can have no list */
	bool direct;         /* it gets the profile's list */
	bool indirect;       /* it needs one that does, perhaps through others */
	const char *other;   /* one of outside that is not ROCm's, or NULL */
	/*
	 * One of outside, of a binary that this one loads. That may find it through our DT_RPATH.
	 */
	const char *other_below;
	/* The nearest binary with a DT_RPATH that loads this one, or NULL. */
	const struct therock_wheel_binary *rpath_above;
};

struct therock_wheel_binaries {
	const struct therock_wheel_writing *writing;
	struct therock_wheel_binary *items; /* sorted by file name */
	size_t count;
	therock_list pythons;
	struct therock_map dirs; /* where the binaries are in a venv; each is its own value */
	therock_list *profile;   /* the one last computed, and its depth */
	int profile_depth;
};

/* The first binary with a file name, which those with the same name follow; or NULL. */
struct therock_wheel_binary *
therock_wheel_binaries_find(const struct therock_wheel_binaries *binaries, const char *file_name);

/* Fills in dirs, once the items and the Pythons are there. */
therock_status therock_wheel_binaries_locate(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries);

/* Sets binaries->profile to the profile's entries for a depth. */
therock_status therock_wheel_binaries_profile(therock_ctx *ctx,
					      struct therock_wheel_binaries *binaries, int depth);

/* Whether the options take away a DT_RPATH through which a binary may find its libraries. */
bool therock_wheel_binary_loses_rpath(const struct therock_wheel_binaries *binaries,
				      const struct therock_wheel_binary *binary);

/* Appends a binary's new list, and the old entries that it drops. Notes call the binary name. */
therock_status therock_wheel_binary_new_list(therock_ctx *ctx,
					     struct therock_wheel_binaries *binaries,
					     const struct therock_wheel_binary *binary,
					     const char *name, therock_list *list,
					     therock_list *dropped);

#endif
