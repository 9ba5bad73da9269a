/* SPDX-License-Identifier: MIT */
/* The Python that will load a library of its site-packages. */
#ifndef THEROCK_CHECK_PYTHON_H
#define THEROCK_CHECK_PYTHON_H

#include "loader/loader.h"

/*
 * Sets *path to that Python if it has a DT_RPATH, as conda's has. Its extensions inherit the list,
 * and so get the environment's libstdc++ and not the system's. Any other Python changes no search.
 */
therock_status therock_python_with_rpath(therock_ctx *ctx, struct therock_loader *loader,
					 const struct therock_image *library, char **path);

#endif
