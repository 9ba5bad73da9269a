/* SPDX-License-Identifier: MIT */
/* What a class of machines is sure to have, such as those that a manylinux tag stands for. */
#ifndef THEROCK_LOADER_POLICY_H
#define THEROCK_LOADER_POLICY_H

#include <stdbool.h>

/*
 * A library that the policy has is taken to be there even if this machine lacks it, and the policy
 * alone says which versions it has. Any other library of this machine's system is not found.
 */
struct therock_policy {
	const char *name;        /* for messages, such as "manylinux_2_28_x86_64" */
	const char *version_fix; /* what to do about a version that it lacks */
	bool (*has_library)(const void *data, const char *library);
	bool (*has_version)(const void *data, const char *library, const char *version);
	const void *data;
};

#endif
