/* SPDX-License-Identifier: MIT */
/* What a context knows of its install's hipRTC. Nothing here loads it. */
#ifndef THEROCK_RTC_COMPILER_H
#define THEROCK_RTC_COMPILER_H

#include "cache/identity.h"
#include "rtc/bases.h"

struct therock_compiler {
	/* A pool sets these before the first therock_compiler_identify(). */
	char *named_comgr;
	bool as_in_caller; /* it gets every variable that it would heed in the caller's process */
	/* Set by therock_compiler_identify(). */
	char *hiprtc;
	char *comgr;
	struct therock_identity *identity;
	struct therock_digest digest;   /* of all that shapes every result */
	struct therock_digest settings; /* of the same but the libraries */
	therock_list environment;       /* a worker's */
	bool appended_options;          /* the environment adds options that we cannot judge */
	therock_list base_dirs;
	struct therock_bases bases;
	char *stand_ins_dir; /* our own device headers */
	/* Found on first use. */
	therock_list hipcc_options;
	bool has_include_dirs;
	therock_list include_dirs;
	char *built_in_header;
};

/* The context's, which is made on first use. */
therock_status therock_compiler_get(therock_ctx *ctx, struct therock_compiler **compiler);

/*
 * Finds the libraries, or makes sure that they are those that it found; *changed if they are not.
 * THEROCK_E_NO_ROCM without them.
 */
therock_status therock_compiler_identify(therock_ctx *ctx, struct therock_compiler *compiler,
					 struct therock_cache *cache, bool *changed);

/* What its digest would be with the libraries of another identity. */
struct therock_digest therock_compiler_digest_with(const struct therock_compiler *compiler,
						   const struct therock_digest *libraries);

/* Whether the libraries still have the content that they were identified by. */
bool therock_compiler_is_unchanged(therock_ctx *ctx, const struct therock_compiler *compiler,
				   struct therock_cache *cache);

/* The options of the hipcc dialect. */
therock_status therock_compiler_hipcc_options(therock_ctx *ctx, const therock_list **options);

/* The install's headers, and then those of its newest clang. */
therock_status therock_compiler_include_dirs(therock_ctx *ctx, struct therock_compiler *compiler,
					     const therock_list **dirs);

/* The text of hipRTC's built-in header; "" if that cannot be found. */
therock_status therock_compiler_built_in_header(therock_ctx *ctx, struct therock_compiler *compiler,
						const char **header);

#endif
