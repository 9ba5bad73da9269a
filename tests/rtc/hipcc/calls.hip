// SPDX-License-Identifier: MIT
// No include: hipcc has declared the math functions by now.
__device__ __attribute__((noinline)) float twice(float x)
{
	return 2 * fabsf(x);
}

extern "C" __global__ void calls(float *x)
{
	x[0] = twice(x[1]) + twice(x[2]);
}
