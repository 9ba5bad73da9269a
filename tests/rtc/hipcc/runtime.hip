// SPDX-License-Identifier: MIT
#include <hip/hip_runtime.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>

#ifdef __HIPCC_RTC__
#error "a source must not see hipRTC"
#endif

extern "C" __global__ void runtime(float *x, hipComplex *z, __half *h, long *standard)
{
	const unsigned i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;

	x[i] = sinf(x[i]) / sqrtf(x[0]) + __shfl_down(x[i], 1);
	z[i] = hipConjf(z[i]);
	h[i] = __hadd(h[i], __float2half(x[i]));
	atomicAdd(x, 1.0f);
	*standard = __cplusplus;
}
