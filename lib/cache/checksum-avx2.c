/* SPDX-License-Identifier: MIT */
/* xxHash again, built for AVX2. It takes a third off the time to identify a compiler. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx2")
#endif

#include "cache/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void therock_checksum_add_avx2(void *state, const void *data, size_t size)
{
	XXH3_128bits_update(state, data, size);
}
