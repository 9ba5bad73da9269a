/* SPDX-License-Identifier: MIT */
/* Which files this machine's ld.so would load for a library, and what that answer depends on. */
#ifndef THEROCK_LOADER_RESOLVE_H
#define THEROCK_LOADER_RESOLVE_H

#include "core/list.h"

/*
 * Appends to files the libraries that path would bring in and whose needed names pass the test, in
 * load order. Appends to watched the paths whose change or appearance could alter that.
 * library_path stands for LD_LIBRARY_PATH, and may be NULL. THEROCK_E_FORMAT if path is damaged.
 */
therock_status therock_resolve_needed(therock_ctx *ctx, const char *path, const char *library_path,
				      bool (*wanted)(const char *name), therock_list *files,
				      therock_list *watched);

#endif
