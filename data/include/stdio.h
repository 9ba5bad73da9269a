// SPDX-License-Identifier: MIT
// For device code. hipRTC's built-in header has printf.
#pragma once
#pragma clang system_header

#include "stddef.h"
