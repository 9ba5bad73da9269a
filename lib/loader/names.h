/* SPDX-License-Identifier: MIT */
/* What the file name of a library tells. */
#ifndef THEROCK_LOADER_NAMES_H
#define THEROCK_LOADER_NAMES_H

#include "core/base.h"

/*
 * The length of what precedes ".so" and any hashes that auditwheel added: that of "libamdhip64" in
 * "libamdhip64-1a2b3c4d.so.6". 0 if name has no ".so".
 */
size_t therock_library_stem_length(const char *name);

/* Sets *stem, such as "libamdhip64", if a name or a path is that of one of ROCm's libraries. */
therock_status therock_rocm_stem(therock_ctx *ctx, const char *name, char **stem);

#endif
