/* SPDX-License-Identifier: MIT */
/* Editing this file builds the kernel again. */
#define FACTOR 3.0f
