// SPDX-License-Identifier: MIT
#include <cstdint>

extern "C" __global__ void scramble(std::uint32_t *x)
{
	const uint32_t word = x[threadIdx.x];

	x[threadIdx.x] = __brev(word) + __popc(word) + __clz(word) + __umulhi(word, UINT32_MAX / 7);
}
