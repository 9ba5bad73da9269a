/* SPDX-License-Identifier: MIT */
/* What other packages and programs bring to a library. */
#ifndef THEROCK_CHECK_PACKAGES_H
#define THEROCK_CHECK_PACKAGES_H

#include "elf/view.h"

/* Appends the directories where the packages of a Python site, but ROCm's, keep libraries. */
therock_status therock_package_dirs(therock_ctx *ctx, struct therock_view *view,
				    struct therock_node *site, therock_list *dirs);

/*
 * Whether a program that loads plugins, such as Python, defines a symbol for them. If so, appends
 * the libraries that it has always loaded by then.
 */
therock_status therock_host_defines(therock_ctx *ctx, const char *symbol, bool *defines,
				    therock_list *libraries);

/*
 * If a package such as torch loads a library for its extensions, sets *host to its name, which the
 * context owns, and appends the patterns of all its libraries. Else *host is NULL.
 */
therock_status therock_host_of_library(therock_ctx *ctx, const char *library, const char **host,
				       therock_list *patterns);

/* Sets *host if a library is a host itself, as libpython is, which its plugins must not link. */
therock_status therock_library_is_host(therock_ctx *ctx, const char *library, const char **host);

#endif
