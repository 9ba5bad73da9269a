// SPDX-License-Identifier: MIT
struct shape {
	__device__ virtual float area() const = 0;
};

struct square : shape {
	float side = 2;
	__device__ float area() const override { return side * side; }
};

extern "C" __global__ void areas(float *out, float factor)
{
	const square one;
	const auto scaled = [=](const shape &it) { return it.area() * factor; };

	out[threadIdx.x] = scaled(one) + __COUNTER__ + __LINE__;
}
