// SPDX-License-Identifier: MIT
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>

extern "C" __global__ void groups(int *x)
{
	__shared__ int shared[64];
	const auto block = cooperative_groups::this_thread_block();

	shared[block.thread_rank()] = x[block.thread_rank()];
	block.sync();
	x[block.thread_rank()] = shared[block.size() - 1 - block.thread_rank()];
}
