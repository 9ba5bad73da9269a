/* SPDX-License-Identifier: MIT */
/* What one entry of a RUNPATH or an RPATH is, judged by its text alone. */
#ifndef THEROCK_RPATH_ENTRY_H
#define THEROCK_RPATH_ENTRY_H

#include "core/base.h"

enum therock_entry_kind {
	THEROCK_ENTRY_ORIGIN,    /* starts with $ORIGIN or ${ORIGIN} */
	THEROCK_ENTRY_ABSOLUTE,  /* any other sound entry */
	THEROCK_ENTRY_MANGLED,   /* what make or a shell leaves of $ORIGIN */
	THEROCK_ENTRY_UNSAFE,    /* empty, or relative to the working directory */
	THEROCK_ENTRY_SANDBOX,   /* named as only a build tool's own directories are */
	THEROCK_ENTRY_TRANSIENT, /* absolute, and in a temporary directory, a build tree or a venv
				  */
};

/*
 * A sandbox entry may be relative to $ORIGIN, as Bazel's are. A transient one is wrong in a file
 * that ships, but may be right in one that stays where it was built.
 */
enum therock_entry_kind therock_entry_kind(const char *entry);

/* Whether a directory of entry has the usual name of a build tree or a venv. */
bool therock_entry_names_build(const char *entry);

/* The length of $NAME or ${NAME} at the start of text, by the loader's rule; else 0. */
size_t therock_entry_token(const char *text, const char *name);

#endif
