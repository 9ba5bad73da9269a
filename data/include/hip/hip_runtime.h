// SPDX-License-Identifier: MIT
// hipRTC's built-in header has all of this. HIP's own file is absent from some installs, and in
// others it clashes with the built-in one.
#pragma once
#pragma clang system_header

#if HIP_VERSION_MAJOR >= 7 && __has_include_next(<hip/hip_runtime.h>)
#include_next <hip/hip_runtime.h>
#endif
