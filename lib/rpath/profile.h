/* SPDX-License-Identifier: MIT */
/* Running a profile: its variables in, its entries out. */
#ifndef THEROCK_RPATH_PROFILE_H
#define THEROCK_RPATH_PROFILE_H

#include "core/list.h"

#include <libtherock/rpath.h>

#define THEROCK_DEFAULT_PROFILE "rocm"

/*
 * Appends the values of site, family or python, narrowed by options. wanted is what the profile
 * set depth or kind to, or NULL.
 */
therock_status therock_profile_sites(therock_ctx *ctx, const therock_rpath_options *options,
				     const therock_list *wanted, therock_list *values);
therock_status therock_profile_families(therock_ctx *ctx, const therock_rpath_options *options,
					const therock_list *wanted, therock_list *values);
therock_status therock_profile_pythons(therock_ctx *ctx, const therock_rpath_options *options,
				       therock_list *values);

/* Appends the chosen install's library directories, as a program in the sysroot sees them. */
therock_status therock_profile_libdirs(therock_ctx *ctx, therock_list *values);

#endif
