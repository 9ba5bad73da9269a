/* SPDX-License-Identifier: MIT */
/* The options of one attempt at a job, and what each of them means for a precompiled header. */
#ifndef THEROCK_RTC_PLAN_H
#define THEROCK_RTC_PLAN_H

#include "rtc/compiler.h"
#include "rtc/program.h"

/* What we add to plain hipRTC, each only after it has failed without. */
enum therock_fallback {
	THEROCK_FALLBACK_DEVICE_LIBS = 1 << 0, /* the install's, for a generic target */
	THEROCK_FALLBACK_INCLUDE_DIRS = 1
					<< 1, /* the install's, and the source's for any #include */
	THEROCK_FALLBACK_STAND_INS = 1 << 2,  /* our standard headers */
	THEROCK_FALLBACK_LATE_MACROS = 1 << 3, /* those that clash with the built-in header */
};

enum therock_option_role {
	THEROCK_OPTION_OTHER,
	THEROCK_OPTION_INCLUDE_DIR,
	THEROCK_OPTION_FIXED_MACRO, /* the built-in header or another option may see it */
	THEROCK_OPTION_FREE_MACRO,  /* only the source and its headers may */
};

struct therock_plan {
	unsigned fallbacks;
	therock_list options; /* a macro or a directory is one word */
	enum therock_option_role *roles;
	struct therock_buffer late_macros;
	bool has_built_in_header;
	bool has_clashing_macros; /* that are not yet late */
	bool includes_first;      /* a header other than the built-in one comes before the source */
	bool has_own_headers;     /* the user gives some that no quoted #include has to name */
	bool warns_more;          /* than the compiler does by default */
	bool warns_of_macros;     /* that are not used */
	bool records_cwd;         /* as debug information does */
	bool loads_plugin;
	const char *against_pch; /* the option that rules out a precompiled header, or NULL */
	char *llvm_options;      /* those that stay set in a worker, or NULL */
};

/*
 * Replaces what plan holds. It adds late macros by itself where it is certain that they are needed.
 */
therock_status therock_plan_make(therock_ctx *ctx, struct therock_compiler *compiler,
				 const struct therock_program *program, const char *target,
				 unsigned fallbacks, struct therock_plan *plan);
void therock_plan_clear(struct therock_plan *plan);

#endif
