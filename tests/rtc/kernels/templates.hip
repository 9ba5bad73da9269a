// SPDX-License-Identifier: MIT
template <class Number, int Count> __device__ Number total(const Number *values)
{
	Number sum = 0;

	for (int i = 0; i < Count; i++)
		sum += values[i];
	return sum;
}

template <class Number> __global__ void fold(const Number *in, Number *out)
{
	out[threadIdx.x] = total<Number, 4>(in + 4 * threadIdx.x);
}

template __global__ void fold(const float *, float *);
template __global__ void fold(const long *, long *);
