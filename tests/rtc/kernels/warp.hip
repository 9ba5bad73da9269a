// SPDX-License-Identifier: MIT
extern "C" __global__ void warp_sum(float *x, unsigned long long *votes)
{
	float value = x[threadIdx.x];

	for (int step = warpSize / 2; step; step /= 2)
		value += __shfl_down(value, step);
	*votes = __ballot(value > 0) + __any(value < 0);
	x[threadIdx.x] = __shfl(value, 0);
}
