// SPDX-License-Identifier: MIT
extern "C" __global__ void add(const float *a, const float *b, float *sum, int n)
{
	for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
		sum[i] = a[i] + b[i];
}
