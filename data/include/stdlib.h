// SPDX-License-Identifier: MIT
// For device code. hipRTC's built-in header has malloc, free and abs.
#pragma once
#pragma clang system_header

#include "stddef.h"
