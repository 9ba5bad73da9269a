// SPDX-License-Identifier: MIT
#include "factor.h"

extern "C" __global__ void scale(float *x)
{
	x[blockIdx.x * blockDim.x + threadIdx.x] *= FACTOR;
}
