// SPDX-License-Identifier: MIT
// assert(), for device code under hipRTC. It has no guard, since each inclusion looks at NDEBUG.
#pragma clang system_header

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
// hipRTC's built-in header has the function, which prints the message and traps.
#define assert(...)              \
	((__VA_ARGS__) ? (void)0 \
		       : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
