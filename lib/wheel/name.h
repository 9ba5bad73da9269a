/* SPDX-License-Identifier: MIT */
/* The parts of a wheel's file name. */
#ifndef THEROCK_WHEEL_NAME_H
#define THEROCK_WHEEL_NAME_H

#include "core/list.h"
#include "wheel/wheel.h"

/* Each tag may be several, joined by dots. */
struct therock_wheel_id {
	char *name;
	char *version;
	char *python;
	char *abi;
	char *platform;
};

#define AUTO_WHEEL_ID AUTO(therock_wheel_id_clear)

void therock_wheel_id_clear(struct therock_wheel_id *id);

/* Validates and normalises what a user gave, into a zeroed id. */
therock_status therock_wheel_id_make(therock_ctx *ctx, const struct therock_wheel_naming *naming,
				     struct therock_wheel_id *id);

/* Splits a file name into a zeroed id, which stays so if that is no wheel's name. */
therock_status therock_wheel_id_parse(therock_ctx *ctx, const char *file_name,
				      struct therock_wheel_id *id);

/* Appends each PYTHON-ABI-PLATFORM that the id stands for. */
therock_status therock_wheel_id_tags(therock_ctx *ctx, const struct therock_wheel_id *id,
				     therock_list *tags);

/* Sets *python as therock_wheel_python() describes. */
therock_status therock_wheel_id_python(therock_ctx *ctx, const struct therock_wheel_id *id,
				       char **python);

/* The length of the project name that text starts with; 0 if there is none. */
size_t therock_project_name_length(const char *text);

/* Turns a project name, in place, into its form in file names: "My.Pkg" becomes "my_pkg". */
void therock_project_name_escape(char *name);

/* Sets *normal to the normal form of a version by PEP 440. THEROCK_E_INVALID if it is not one. */
therock_status therock_version_normalise(therock_ctx *ctx, const char *version, char **normal);

/*
 * Sets *result to a version with a suffix, in the normal form. A part such as .dev1 goes before the
 * version's local part, and a part such as +rocm7 after it. One that is there is not added again.
 */
therock_status therock_version_add_suffix(therock_ctx *ctx, const char *version, const char *suffix,
					  char **result);

#endif
