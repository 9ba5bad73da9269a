// SPDX-License-Identifier: MIT
#include <hip/hip_runtime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

__global__ void library(std::int64_t *n, double *x)
{
	const auto pair = std::make_tuple(n[0], x[0]);

	n[1] = std::max(std::get<0>(pair), std::numeric_limits<std::int64_t>::max() / 2);
	x[1] = std::fabs(std::get<1>(pair)) + std::floor(x[2]) + sizeof(std::array<int, 3>);
}
