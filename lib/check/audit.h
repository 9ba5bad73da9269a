/* SPDX-License-Identifier: MIT */
/* Inside the checker: its state, one file's check, and the rules that give findings. */
#ifndef THEROCK_CHECK_AUDIT_H
#define THEROCK_CHECK_AUDIT_H

#include "check/checker.h"
#include "loader/loader.h"
#include "target/target.h"

/* Past this many missing libraries in one report, no cause is looked for. */
#define THEROCK_MAX_EXPLAINED 64

struct therock_dependency {
	char *name;
	char *path;
	const therock_dependency *parent;
	const char *via;
	char *entry;
	bool repeat;
	therock_list searched;
};

struct therock_finding {
	const char *code;
	therock_severity severity;
	char *message;
	char *fix;
};

struct therock_report {
	therock_dependency *dependencies;
	size_t dependency_count;
	therock_finding *findings;
	size_t finding_count;
};

struct therock_checker {
	struct therock_loader loader;
	struct therock_target *gpus;
	size_t gpu_count;
	bool gpus_named; /* and not this machine's */
	therock_list exports;
	therock_list *expected; /* NULL if no profile was named */
	therock_dtags dtags;
	unsigned flags;
	struct therock_map installs; /* from a directory to the library directories of its ROCm */
};

#define AUTO_CHECKER AUTO(therock_checker_clear)

/* One file's check. */
struct therock_audit {
	struct therock_checker *checker;
	const struct therock_subject *subject;
	struct therock_closure closure;
	struct therock_object **objects; /* the file and its libraries, in load order */
	size_t count;
	therock_report *report;
};

/* Fills in a zeroed checker. Files may be placed in its view until the first run. */
therock_status therock_checker_start(therock_ctx *ctx, const therock_check_options *options,
				     struct therock_checker *checker);
void therock_checker_clear(struct therock_checker *checker);

/* Lists the dependencies of one object of the closure, and fills in audit->objects. */
therock_status therock_audit_trace(therock_ctx *ctx, struct therock_audit *audit,
				   struct therock_object *first);

/* What messages call an object: the name that it was opened by. */
const char *therock_object_name(const struct therock_object *object);

/* The rules. Each adds its findings to the report. */
therock_status therock_audit_missing(therock_ctx *ctx, struct therock_audit *audit);
therock_status therock_audit_lists(therock_ctx *ctx, struct therock_audit *audit);
therock_status therock_audit_installs(therock_ctx *ctx, struct therock_audit *audit);
therock_status therock_audit_gpus(therock_ctx *ctx, struct therock_audit *audit);
therock_status therock_audit_exports(therock_ctx *ctx, struct therock_audit *audit);

/* Reads the GPUs that are named, or this machine's if names is NULL. */
therock_status therock_checker_read_gpus(therock_ctx *ctx, struct therock_checker *checker,
					 const char *names);

/* The GPU rule for one file, which messages call name. */
therock_status therock_checker_judge_code(therock_ctx *ctx, struct therock_checker *checker,
					  struct therock_image *image, const char *name,
					  therock_report *report);

/* Appends the directories where ROCm's libraries are known to be, those near a file first. */
therock_status therock_checker_rocm_dirs(therock_ctx *ctx, struct therock_checker *checker,
					 struct therock_node *file, therock_list *dirs);

/* Whether dir is the prefix of an install. */
therock_status therock_checker_is_install(therock_ctx *ctx, struct therock_checker *checker,
					  const char *dir, bool *is_install);
void therock_checker_forget_installs(struct therock_checker *checker);

#endif
