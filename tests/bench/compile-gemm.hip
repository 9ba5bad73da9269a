// SPDX-License-Identifier: MIT
// A tiled matrix product, unrolled so far that code generation outweighs the built-in header.
constexpr int tile = 128, depth = 16, each = 8;

extern "C" __global__ void __launch_bounds__(256) gemm(const float *a, const float *b, float *c, int n)
{
	__shared__ float left[depth][tile], right[depth][tile];
	const int row = threadIdx.x / 16 * each, column = threadIdx.x % 16 * each;
	float sums[each][each] = {};

	for (int base = 0; base < n; base += depth) {
		for (int i = threadIdx.x; i < depth * tile; i += 256) {
			left[i % depth][i / depth] = a[(blockIdx.y * tile + i / depth) * n + base + i % depth];
			right[i / tile][i % tile] = b[(base + i / tile) * n + blockIdx.x * tile + i % tile];
		}
		__syncthreads();
#pragma unroll
		for (int k = 0; k < depth; k++)
#pragma unroll
			for (int i = 0; i < each * each; i++)
				sums[i / each][i % each] += left[k][row + i / each] * right[k][column + i % each];
		__syncthreads();
	}
#pragma unroll
	for (int i = 0; i < each * each; i++)
		c[(blockIdx.y * tile + row + i / each) * n + blockIdx.x * tile + column + i % each] =
			sums[i / each][i % each];
}
