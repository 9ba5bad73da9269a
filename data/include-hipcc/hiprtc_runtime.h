// SPDX-License-Identifier: MIT
// For the hipcc dialect. hipRTC always includes a file of this name first, and finds this one
// before its own. It undoes hipRTC's macros, and then starts a compile as hipcc does.
#pragma clang system_header

#undef __HIPCC_RTC__
#undef HIP_VERSION_MAJOR
#undef HIP_VERSION_MINOR
#undef HIP_VERSION_PATCH

#include <__clang_hip_runtime_wrapper.h>
