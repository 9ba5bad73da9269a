/* SPDX-License-Identifier: MIT */
/* Where else a library might be, and how a file could be made to reach it. */
#ifndef THEROCK_CHECK_NEARBY_H
#define THEROCK_CHECK_NEARBY_H

#include "check/audit.h"

/* Appends the directories that the loader searches for the libraries of asker, in its order. */
therock_status therock_audit_searched_dirs(therock_ctx *ctx, const struct therock_audit *audit,
					   const struct therock_object *asker, therock_list *dirs);

/* Appends other directories that may hold the library called name, the likeliest first. */
therock_status therock_audit_other_dirs(therock_ctx *ctx, const struct therock_audit *audit,
					const struct therock_object *asker, const char *name,
					therock_list *dirs);

/* A library that the loader would take. Both are NULL if there is none. */
struct therock_candidate {
	struct therock_node *dir;
	struct therock_image *image;
};

therock_status therock_audit_try_dir(therock_ctx *ctx, const struct therock_audit *audit,
				     const char *dir, const char *name,
				     struct therock_candidate *found);

/* Sets *fix to the command that adds dir to the search list of asker. */
therock_status therock_audit_advise_entry(therock_ctx *ctx, const struct therock_audit *audit,
					  const struct therock_object *asker,
					  const struct therock_node *dir, char **fix);

/* Sets *quoted to text as one word for a shell. */
therock_status therock_shell_word(therock_ctx *ctx, const char *text, char **quoted);

#endif
