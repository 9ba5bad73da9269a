/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_CHECK_H
#define LIBTHEROCK_CHECK_H
#endif
