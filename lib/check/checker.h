/* SPDX-License-Identifier: MIT */
/*
 * The checker, for folders that check files which are not where they will be, such as a wheel's.
 * It sees each file as it first found it, so it must not outlive one call of the API.
 */
#ifndef THEROCK_CHECK_CHECKER_H
#define THEROCK_CHECK_CHECKER_H

#include "gpu/binary.h"
#include "loader/policy.h"

#include <libtherock/check.h>

typedef struct therock_checker therock_checker;

enum therock_checker_flags {
	/* Placed files are for another machine: LD_LIBRARY_PATH and our ROCm do not count. */
	THEROCK_CHECKER_OTHER_MACHINE = 1 << 0,
	/* Reports list the dependencies, and have no findings. */
	THEROCK_CHECKER_DEPENDENCIES_ONLY = 1 << 1,
};

/* A file to check. */
struct therock_subject {
	const char *path;
	const char *name;             /* for messages */
	const therock_list *expected; /* the entries that it must have, or NULL */
};

/* What a file says of itself. It is borrowed from the checker, and zero for a damaged file. */
struct therock_file_facts {
	const therock_list *needed; /* never NULL */
	const char *interpreter;
	bool foreign; /* it is for another CPU, and no sysroot has that machine's files */
	bool is_rocm; /* it is one of ROCm's libraries */
};

therock_status therock_checker_new(therock_ctx *ctx, const therock_check_options *options,
				   unsigned flags, therock_checker **result);
void therock_checker_free(therock_checker *checker);
DEFINE_AUTO(therock_checker, therock_checker_free)
DEFINE_AUTO(therock_report, therock_report_free)

/* Files may be placed in this view until the first file is checked or added as an importer. */
struct therock_view *therock_checker_view(therock_checker *checker);

/* Limits what placed files may take from the system. The policy must outlive the checker. */
void therock_checker_set_policy(therock_checker *checker, const struct therock_policy *policy);

/* Reads the file at path, which messages call name from now on. */
therock_status therock_checker_describe(therock_ctx *ctx, therock_checker *checker,
					const char *path, const char *name,
					struct therock_file_facts *facts);

/*
 * Notes that the file at path is loaded on its own. A placed library that it loads may rely on
 * that, and is checked as so loaded if it cannot stand alone.
 */
therock_status therock_checker_add_importer(therock_ctx *ctx, therock_checker *checker,
					    const char *path);

therock_status therock_checker_run(therock_ctx *ctx, therock_checker *checker,
				   const struct therock_subject *subject, therock_report **result);

/*
 * Completes the report on a package, once all its files are checked: adds what holds for them as a
 * whole, and drops the findings that the options ignore.
 */
therock_status therock_checker_conclude(therock_ctx *ctx, const therock_checker *checker,
					const char *name, therock_report *report);

therock_status therock_report_new(therock_ctx *ctx, therock_report **report);

/* Adds a finding. code is static, and format gives the message. */
therock_status therock_report_add(therock_ctx *ctx, therock_report *report, const char *code,
				  therock_severity severity, const char *fix, const char *format,
				  ...) PRINTF(6, 7);

/* Sets *text to the first few items, quoted if quote is not "", and how many more there are. */
therock_status therock_list_some(therock_ctx *ctx, const therock_list *list, size_t few,
				 const char *quote, char **text);

#endif
