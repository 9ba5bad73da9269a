// SPDX-License-Identifier: MIT
#include <hip/hip_fp16.h>

extern "C" __global__ void halves(const __half *x, __half2 *pairs, float *out)
{
	const int i = threadIdx.x;

	pairs[i] = __hfma2(pairs[i], __half2half2(x[i]), pairs[0]);
	out[i] = __half2float(__hmul(x[i], __float2half(0.5f)));
}
