/* SPDX-License-Identifier: MIT */
/* What one entry of a RUNPATH or an RPATH is, judged by its text alone. */
#ifndef THEROCK_ELF_RUNPATH_H
#define THEROCK_ELF_RUNPATH_H

#include "core/base.h"

enum therock_runpath_kind {
	THEROCK_RUNPATH_ORIGIN,    /* starts with $ORIGIN or ${ORIGIN} */
	THEROCK_RUNPATH_ABSOLUTE,  /* any other valid entry */
	THEROCK_RUNPATH_MANGLED,   /* what make or a shell leaves of $ORIGIN */
	THEROCK_RUNPATH_UNSAFE,    /* empty, or relative to the working directory */
	THEROCK_RUNPATH_SANDBOX,   /* named as only a build tool's own directories are */
	THEROCK_RUNPATH_TRANSIENT, /* absolute, in /tmp, a build tree or a venv */
};

/*
 * A sandbox entry may be relative to $ORIGIN, as Bazel's are. A transient one is wrong in a file
 * that ships, but may be right in one that stays where it was built.
 */
enum therock_runpath_kind therock_runpath_kind(const char *entry);

/* Whether a directory of entry has the usual name of a build tree or a venv. */
bool therock_runpath_in_build_dir(const char *entry);

/* The length of $NAME or ${NAME} at the start of text, by the loader's rule; else 0. */
size_t therock_runpath_token(const char *text, const char *name);

#endif
