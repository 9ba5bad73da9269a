// SPDX-License-Identifier: MIT
// Uses what docs/compiling.md lists of the standard headers. hipcc takes this file too.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <utility>

#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define SAME(...) HOLDS(std::is_same<__VA_ARGS__>::value)
template <class Number> using limits = std::numeric_limits<Number>;

struct base {
	char first;
	int second;
};
struct derived : base {};
enum class small : unsigned char { one };

HOLDS(sizeof(std::int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(std::uint_least32_t) == 4);
HOLDS(sizeof(int_fast16_t) == 8 && sizeof(std::uintptr_t) == sizeof(void *));
HOLDS(INT8_MIN == -128 && UINT16_MAX == 65535 && UINT32_MAX + 1 == 0 && INT64_MIN < 0);
HOLDS(UINT64_C(1) << 63 == uint64_t(INT64_MAX) + 1 && SIZE_MAX == size_t(-1));
HOLDS(offsetof(base, second) == 4 && sizeof(std::ptrdiff_t) == 8 && alignof(std::max_align_t) >= 8);
SAME(std::nullptr_t, decltype(nullptr));
HOLDS(CHAR_BIT == 8 && SHRT_MIN == -32768 && UINT_MAX == ~0U && ULLONG_MAX == ~0ULL);
HOLDS(FLT_EPSILON == 1.0f / (1 << 23) && FLT_MANT_DIG == 24 && DBL_MAX > FLT_MAX);

HOLDS(limits<int>::min() == INT_MIN && limits<const int>::max() == INT_MAX);
HOLDS(limits<uint64_t>::max() == UINT64_MAX && limits<int64_t>::lowest() == INT64_MIN);
HOLDS(limits<bool>::max() && limits<int8_t>::digits == 7 && limits<unsigned>::digits10 == 9);
HOLDS(limits<long long>::digits10 == 18 && limits<uint8_t>::is_modulo && !limits<base>::is_specialized);
HOLDS(limits<__int128>::digits == 127 && limits<unsigned __int128>::max() == ~(unsigned __int128)0);
HOLDS(limits<__int128>::min() == -limits<__int128>::max() - 1 && limits<int>::traps);
HOLDS(limits<float>::lowest() == -FLT_MAX && limits<double>::epsilon() == DBL_EPSILON);
HOLDS(limits<float>::infinity() > FLT_MAX && limits<float>::max_digits10 == 9);
HOLDS(limits<double>::quiet_NaN() != limits<double>::quiet_NaN() && !limits<float>::is_integer);

HOLDS(std::is_integral<const int>::value && std::is_floating_point<volatile float>::value);
HOLDS(std::is_signed<const short>::value && std::is_unsigned<uint8_t>::value);
HOLDS(!std::is_unsigned<small>::value && !std::is_unsigned<float>::value);
HOLDS(std::is_pointer<int *const>::value && std::is_enum<small>::value && !std::is_class<int>::value);
HOLDS(std::is_base_of<base, derived>::value && std::is_convertible<derived *, base *>::value);
HOLDS(std::is_trivially_copyable<base>::value && !std::is_constructible<base, void *>::value);
SAME(std::conditional_t<false, int, float>, std::enable_if_t<true, float>);
SAME(std::remove_cv_t<const volatile int>, std::remove_reference_t<int &&>);
SAME(std::remove_pointer_t<int *const>, int);
SAME(std::decay_t<const int (&)[3]>, const int *);
SAME(std::decay_t<const float &>, float);
SAME(std::add_lvalue_reference_t<void>, void);
SAME(std::make_unsigned_t<const long long>, const unsigned long long);
SAME(std::make_signed_t<unsigned long>, long);
#if defined(__HIPCC_RTC__) || !defined(__STRICT_ANSI__)
SAME(std::make_unsigned_t<__int128>, unsigned __int128);
#endif
SAME(decltype(INT64_C(1)), int64_t);
SAME(decltype(UINTMAX_MAX), uintmax_t);
SAME(std::underlying_type_t<small>, std::make_unsigned_t<char>);
SAME(std::common_type_t<char, int, float>, float);
SAME(decltype(std::declval<base>()), base &&);
SAME(std::make_index_sequence<2>, std::index_sequence<0, 1>);
#if __cplusplus >= 201703L
HOLDS(std::is_same_v<std::void_t<int>, void> && std::is_arithmetic_v<double> && sizeof(std::byte) == 1);
HOLDS(std::conjunction_v<std::true_type, std::negation<std::disjunction<>>>);
#endif

template <class Number> __device__ std::enable_if_t<std::is_floating_point<Number>::value, Number> mix(Number x)
{
	using namespace std;
	SAME(decltype(std::sqrt(x)), Number);
	return std::isnan(x) || std::isinf(x) ? numeric_limits<Number>::max()
					      : std::pow(std::abs(x), x) + fmax(exp(x), std::floor(x));
}

extern "C" __global__ void standard(float *x, double *y, __half *h, std::size_t n)
{
	float a = mix(x[0]) * M_PI, b = INFINITY;

	assert(n > 0 && x != NULL);
#ifdef __HIPCC_RTC__
	std::swap(a, b);
	std::printf("%d\n", std::abs(-1));
	std::free(std::malloc(n));
#endif
	x[0] = std::fmin(std::move(a), b) + std::abs(int(n)) + __half2float(*h);
	y[0] = mix(y[0]) + std::sqrt(n);
}
