/* SPDX-License-Identifier: MIT */
#ifndef LIBTHEROCK_HSACO_H
#define LIBTHEROCK_HSACO_H
#endif
