/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_PATCH_H
#define LIBTHEROCK_PATCH_H
#endif
