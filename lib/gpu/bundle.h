/* SPDX-License-Identifier: MIT */
/* How clang's offload bundles start. */
#ifndef THEROCK_GPU_BUNDLE_H
#define THEROCK_GPU_BUNDLE_H

#include "core/base.h"

#define THEROCK_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

/* Whether bytes start as a plain or a compressed bundle does. */
bool therock_bundle_magic(const void *bytes, size_t size);

#endif
