// SPDX-License-Identifier: MIT
#include <cassert>

extern "C" __global__ void tell(const int *x)
{
	assert(x);
	printf("%s: %d\n", __FILE__, *x);
}
