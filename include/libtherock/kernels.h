/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_KERNELS_H
#define LIBTHEROCK_KERNELS_H
#endif
