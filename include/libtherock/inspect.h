/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_INSPECT_H
#define LIBTHEROCK_INSPECT_H
#endif
