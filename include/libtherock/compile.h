/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_COMPILE_H
#define LIBTHEROCK_COMPILE_H
#endif
