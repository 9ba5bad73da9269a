// SPDX-License-Identifier: MIT
// size_t and its kin, for device code under hipRTC.
#pragma once
#pragma clang system_header

typedef __SIZE_TYPE__ size_t;
#if !defined(__HIPRTC_PTRDIFF_T_IS_LONG_LONG__) || __HIPRTC_PTRDIFF_T_IS_LONG_LONG__ != 1
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#endif
typedef struct {
	long long __integer;
	long double __floating;
} max_align_t;

namespace std
{
typedef decltype(nullptr) nullptr_t;
}
using std::nullptr_t;

#ifndef NULL
#define NULL __null
#endif
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
