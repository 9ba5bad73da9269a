// SPDX-License-Identifier: MIT
#include <hip/hip_runtime.h>
#include <hipcub/block/block_scan.hpp>

extern "C" __global__ void scan(int *x)
{
	using block_scan = hipcub::BlockScan<int, 128>;
	__shared__ block_scan::TempStorage storage;
	int value = x[threadIdx.x];

	block_scan(storage).ExclusiveSum(value, value);
	x[threadIdx.x] = value;
}
