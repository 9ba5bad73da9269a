/* SPDX-License-Identifier: MIT */
/* Unpacking a wheel's binaries, and making them appear where pip would put them. */
#ifndef THEROCK_WHEEL_LAYOUT_PLACE_H
#define THEROCK_WHEEL_LAYOUT_PLACE_H

#include "elf/view.h"
#include "wheel/wheel.h"

#include <signal.h>

struct therock_unpacked {
	const char *path;
	therock_wheel *wheel;
	char *dir;     /* temporary; a member is in it under its index */
	sigset_t held; /* the signals that would end the process and leave dir behind */
};

/* Where a wheel and ROCm are. */
struct therock_layout {
	const char *name;
	char *site;
	char *prefix;
	char *core;      /* the directory of HIP's runtime; NULL in a site that was named */
	char *libraries; /* that of the math libraries */
};

enum {
	THEROCK_LAYOUT_COUNT = 5
};

#define AUTO_UNPACKED AUTO(therock_unpacked_clear)
#define AUTO_LAYOUT AUTO(therock_layout_clear)

therock_status therock_unpack(therock_ctx *ctx, const char *path,
			      struct therock_unpacked *unpacked);
void therock_unpacked_clear(struct therock_unpacked *unpacked);

/* Opens the binary with an index. data is a struct therock_unpacked. */
therock_status therock_unpacked_open(therock_ctx *ctx, const void *data, size_t index, int *fd);

/* Removes the temporary files, and leaves the wheel open. */
void therock_unpacked_remove(struct therock_unpacked *unpacked);

/*
 * The layout of a site, or if that is NULL, a standard one. The first is ROCm's wheels in a venv.
 */
therock_status therock_layout_make(therock_ctx *ctx, const struct therock_unpacked *unpacked,
				   const char *site, size_t standard,
				   struct therock_layout *layout);
void therock_layout_clear(struct therock_layout *layout);

/* Sets *path to where a member would be. */
therock_status therock_layout_path(therock_ctx *ctx, const struct therock_layout *layout,
				   const struct therock_wheel_member *member, char **path);

/* Makes the wheel appear in a view. */
therock_status therock_layout_place(therock_ctx *ctx, const struct therock_layout *layout,
				    const struct therock_unpacked *unpacked,
				    struct therock_view *view);

/* Places a stand-in for a library that a standard layout would have, if name is one. */
therock_status therock_layout_assume(therock_ctx *ctx, const struct therock_layout *layout,
				     const char *name, bool foreign, struct therock_view *view);

#endif
