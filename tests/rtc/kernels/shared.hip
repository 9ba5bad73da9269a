// SPDX-License-Identifier: MIT
extern "C" __global__ void __launch_bounds__(256) transpose(const float *in, float *out)
{
	__shared__ float tile[16][17];
	extern __shared__ float scale[];

	tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 16 + threadIdx.x];
	__syncthreads();
	out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y] * scale[0];
}
