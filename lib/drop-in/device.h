/* SPDX-License-Identifier: MIT */
/* The GPU that hipRTC compiles for when a program names none. */
#ifndef THEROCK_DROP_IN_DEVICE_H
#define THEROCK_DROP_IN_DEVICE_H

#include "drop-in/library.h"

/* A new string: the target ID of the calling thread's current device. NULL if there is none. */
char *current_target(const struct library *library);

#endif
