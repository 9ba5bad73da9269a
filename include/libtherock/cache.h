/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_CACHE_H
#define LIBTHEROCK_CACHE_H
#endif
