// SPDX-License-Identifier: MIT
extern "C" __global__ void waves(float *x, double *y)
{
	const int i = threadIdx.x;

	x[i] = sinf(x[i]) * expf(-x[i]) + rsqrtf(x[i]) / fmaxf(x[i], 1);
	y[i] = log(y[i]) + sqrt(y[i]);
}
