/* SPDX-License-Identifier: MIT */
/* The ROCm installs and Python packages that explain a finding. Each place is looked at once. */
#ifndef THEROCK_CHECK_INSTALLED_H
#define THEROCK_CHECK_INSTALLED_H

#include "check/audit.h"

/* Appends the library directories of the Python environment that a file is in, ROCm's first. */
therock_status therock_checker_near_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 struct therock_node *file, therock_list *dirs);

/* Appends the library directories of this machine's installs. */
therock_status therock_checker_rocm_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 therock_list *dirs);

/* The install that dir is the prefix or a part of, or NULL. The checker owns it. */
therock_status therock_checker_install_at(therock_ctx *ctx, struct therock_checker *checker,
					  const char *dir, const therock_install **install);

/* The install that a file would use: that of its environment, or else the chosen one, or NULL. */
therock_status therock_checker_install_for(therock_ctx *ctx, struct therock_checker *checker,
					   struct therock_node *file,
					   const therock_install **install);

/*
 * Sets *name if dir is in a package of a file's site-packages, other than ROCm's or its own.
 * *below_site is then the end of dir's path, such as "torch/lib".
 */
therock_status therock_checker_package_of(therock_ctx *ctx, struct therock_checker *checker,
					  struct therock_node *file, const struct therock_node *dir,
					  char **name, const char **below_site);

void therock_checker_forget_installed(struct therock_checker *checker);

#endif
