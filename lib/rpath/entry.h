/* SPDX-License-Identifier: MIT */
/* The former names of elf/runpath.h. */
#include "elf/runpath.h"

#define therock_entry_kind therock_runpath_kind
#define therock_entry_token therock_runpath_token
#define therock_entry_names_build therock_runpath_in_build_dir
#define THEROCK_ENTRY_ORIGIN THEROCK_RUNPATH_ORIGIN
#define THEROCK_ENTRY_ABSOLUTE THEROCK_RUNPATH_ABSOLUTE
#define THEROCK_ENTRY_MANGLED THEROCK_RUNPATH_MANGLED
#define THEROCK_ENTRY_UNSAFE THEROCK_RUNPATH_UNSAFE
#define THEROCK_ENTRY_SANDBOX THEROCK_RUNPATH_SANDBOX
#define THEROCK_ENTRY_TRANSIENT THEROCK_RUNPATH_TRANSIENT
