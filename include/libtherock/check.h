/* SPDX-License-Identifier: MIT */
/*
 * Whether a binary will load, by a model of glibc's loader. Nothing is run or loaded.
 * LD_LIBRARY_PATH and the sysroot are the context's. Each call looks at the files afresh.
 * therock-check(1) lists the findings.
 */
#ifndef LIBTHEROCK_CHECK_H
#define LIBTHEROCK_CHECK_H

#include <libtherock/rpath.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct therock_report therock_report;
typedef struct therock_dependency therock_dependency;
typedef struct therock_finding therock_finding;

typedef enum therock_severity {
	THEROCK_SEVERITY_WARNING = 1, /* it loads, but perhaps only here, or not as was meant */
	THEROCK_SEVERITY_ERROR = 2,
} therock_severity;

/* Since 0.2.0. */
enum therock_check_flags {
	THEROCK_CHECK_NO_SYMBOLS = 1 << 0, /* do not compare symbols and their versions */
};

typedef struct therock_check_options {
	size_t size;
	/* A comma list of targets and families that need code; by default this machine's GPUs. */
	const char *gpus;
	/* A comma list of the prefixes that exported symbols may have; by default any. */
	const char *exports;
	/* The entries that the search list must hold, in order; by default none. */
	const therock_rpath_options *rpath;
	/* The rest is since 0.2.0. */
	uint64_t flags; /* of enum therock_check_flags */
	/* A comma list of patterns, such as "libc10*", for the libraries of a host package. */
	const char *provided;
	/* Libraries, or a host program, that are loaded before each file. It ends in NULL. */
	const char *const *preload;
	/* A comma list of the codes of findings to leave out. */
	const char *ignore;
} therock_check_options;

/*
 * Checks a binary. If it will not load, the call still succeeds, and the report has findings.
 * THEROCK_E_FORMAT if the file itself is damaged or is not a binary.
 */
THEROCK_API therock_status therock_check_file(therock_ctx *ctx, const char *path,
					      const therock_check_options *options,
					      therock_report **report);

/*
 * Receives the report on a file, which lasts until it returns. report is NULL if the file could not
 * be checked, and therock_error_message() then says why. Returning false stops the work.
 */
typedef bool (*therock_report_fn)(void *data, const char *path, const therock_report *report);

/*
 * Checks each of paths, which ends in NULL, reading each library and directory once for them all.
 * It fails only for bad options, for lack of memory, or with THEROCK_E_CANCELLED if fn stops it.
 */
THEROCK_API therock_status therock_check_files(therock_ctx *ctx, const char *const *paths,
					       const therock_check_options *options,
					       therock_report_fn fn, void *data);

THEROCK_API void therock_report_free(therock_report *report);

/* Every DT_NEEDED of the file and of its libraries, in the loader's order; NULL past the end. */
THEROCK_API size_t therock_report_dependency_count(const therock_report *report);
THEROCK_API const therock_dependency *therock_report_dependency(const therock_report *report,
								size_t index);

/*
 * The libraries that ROCm opens by name as it runs, such as comgr, and those that they need; NULL
 * past the end. Since 0.2.0.
 */
THEROCK_API const therock_dependency *therock_report_opened(const therock_report *report,
							    size_t index);

/* What is wrong; NULL past the end. A healthy binary has no finding. */
THEROCK_API size_t therock_report_finding_count(const therock_report *report);
THEROCK_API const therock_finding *therock_report_finding(const therock_report *report,
							  size_t index);

/* The name that was asked for, and the file that was found, or NULL if it is missing. */
THEROCK_API const char *therock_dependency_name(const therock_dependency *dependency);
THEROCK_API const char *therock_dependency_path(const therock_dependency *dependency);

/* The library that asked, or NULL for the checked file. Those of one parent are consecutive. */
THEROCK_API const therock_dependency *
therock_dependency_parent(const therock_dependency *dependency);

/* Whether it is already loaded, or already missing. The others are in load order. */
THEROCK_API bool therock_dependency_is_repeat(const therock_dependency *dependency);

/*
 * How it was found: "rpath", "LD_LIBRARY_PATH", "runpath", "ld.so.cache", "default", "path" for a
 * name with a slash, "interpreter", or "loaded" for a repeat. NULL if it is missing. With the
 * options of those names, also "preload", and "provided", whose path is only its name.
 */
THEROCK_API const char *therock_dependency_via(const therock_dependency *dependency);

/* The entry of a search list that led to it, such as "$ORIGIN/../lib", or NULL. */
THEROCK_API const char *therock_dependency_entry(const therock_dependency *dependency);

/* For a missing library, a line for people on each list that was searched; else empty. */
THEROCK_API const therock_list *therock_dependency_searched(const therock_dependency *dependency);

/* A code such as "missing-library", which never changes; later releases may add codes. */
THEROCK_API const char *therock_finding_code(const therock_finding *finding);
THEROCK_API therock_severity therock_finding_severity(const therock_finding *finding);

/* For people: what is wrong, and what to do about it. */
THEROCK_API const char *therock_finding_message(const therock_finding *finding);
THEROCK_API const char *therock_finding_fix(const therock_finding *finding);

#ifdef __cplusplus
}
#endif

#endif
