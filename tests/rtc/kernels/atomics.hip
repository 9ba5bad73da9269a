// SPDX-License-Identifier: MIT
extern "C" __global__ void histogram(const unsigned *keys, unsigned *bins, float *sum, int *lock)
{
	const unsigned key = keys[threadIdx.x];

	atomicAdd(&bins[key % 16], 1u);
	atomicMax(&bins[16], key);
	atomicAdd(sum, float(key));
	if (atomicCAS(lock, 0, 1) == 0)
		__threadfence();
}
