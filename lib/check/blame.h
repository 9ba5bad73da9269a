/* SPDX-License-Identifier: MIT */
/* Which library should have had a version or a symbol, and whether another copy has it. */
#ifndef THEROCK_CHECK_BLAME_H
#define THEROCK_CHECK_BLAME_H

#include "check/audit.h"

/* Zero it and declare it with AUTO_BLAME. */
struct therock_blame {
	const struct therock_object *library; /* NULL if none is likely */
	bool guessed;                         /* by the names of its other symbols */
	char *remark;                         /* "; PATH has it", or NULL */
	char *fix;
};

#define AUTO_BLAME AUTO(therock_blame_clear)

void therock_blame_clear(struct therock_blame *blame);

/* For versions that blame->library lacks. */
therock_status therock_blame_versions(therock_ctx *ctx, const struct therock_audit *audit,
				      const struct therock_object *asker,
				      const therock_list *versions, struct therock_blame *blame);

therock_status therock_blame_symbol(therock_ctx *ctx, const struct therock_audit *audit,
				    const struct therock_object *asker,
				    const struct therock_import *import,
				    struct therock_blame *blame);

#endif
