// SPDX-License-Identifier: MIT
__constant__ float weights[3] = { 0.25f, 0.5f, 0.25f };
__device__ int launches;

__device__ __attribute__((noinline)) float blur_at(const float *x)
{
	return weights[0] * x[-1] + weights[1] * x[0] + weights[2] * x[1];
}

extern "C" __global__ void blur(const float *in, float *out)
{
	launches += threadIdx.x == 0;
	out[threadIdx.x] = blur_at(in + threadIdx.x + 1);
}
