// SPDX-License-Identifier: MIT
extern "C" __global__ void ticks(long long *out, int *lanes)
{
	int lane;

	asm volatile("v_mov_b32 %0, 7" : "=v"(lane));
	lanes[threadIdx.x] = __builtin_amdgcn_readfirstlane(lane + threadIdx.x);
	*out = clock64();
}
