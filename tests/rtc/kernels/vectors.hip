// SPDX-License-Identifier: MIT
extern "C" __global__ void shade(float4 *colours, const uchar4 *pixels)
{
	const uchar4 pixel = pixels[threadIdx.x];

	colours[threadIdx.x] += make_float4(pixel.x, pixel.y, pixel.z, 1) * colours[0];
}
