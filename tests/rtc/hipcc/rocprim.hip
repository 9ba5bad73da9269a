// SPDX-License-Identifier: MIT
#include <hip/hip_runtime.h>
#include <rocprim/block/block_reduce.hpp>

extern "C" __global__ void reduce(const float *in, float *out)
{
	using reduction = rocprim::block_reduce<float, 256>;
	__shared__ reduction::storage_type storage;
	float sum;

	reduction().reduce(in[blockIdx.x * 256 + threadIdx.x], sum, storage);
	if (threadIdx.x == 0)
		out[blockIdx.x] = sum;
}
