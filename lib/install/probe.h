/* SPDX-License-Identifier: MIT */
/* The steps of discovery, for this folder only. */
#ifndef THEROCK_INSTALL_PROBE_H
#define THEROCK_INSTALL_PROBE_H

#include "install/install.h"

struct therock_installs {
	therock_install **items;
	size_t count;
};

struct therock_search {
	therock_ctx *ctx;
	therock_installs *found;
	bool all;           /* rather than only the first */
	const char *reason; /* for what is found next */
	size_t hits;        /* installs met, with repeats */
};

/* Each adds what it finds to the search, and does nothing once the search is over. */
therock_status therock_probe_any(struct therock_search *search, const char *dir);
therock_status therock_probe_prefix(struct therock_search *search, const char *dir);
therock_status therock_probe_site(struct therock_search *search, const char *dir);
therock_status therock_probe_sites_of(struct therock_search *search, const char *prefix);

/* The prefixes in dir that are called stem and then a version, newest first. */
therock_status therock_probe_versions(struct therock_search *search, const char *dir,
				      const char *stem);

/*
 * Sets *path to dir/name, or to NULL if that does not exist. Where a link inside the sysroot would
 * lead a compiler out of it, the path is resolved.
 */
therock_status therock_install_path(therock_ctx *ctx, const char *dir, const char *name,
				    char **path);

/* Fills in install->version, if there is one to find. */
therock_status therock_install_read_version(therock_ctx *ctx, therock_install *install);

/* Whether prefix/include or libdir has a file of any component. */
therock_status therock_component_any(therock_ctx *ctx, const char *prefix, const char *libdir,
				     bool *found);

#endif
