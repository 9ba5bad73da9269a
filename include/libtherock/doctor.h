/* SPDX-License-Identifier: MIT */
/*
 * The state of this machine's ROCm, with the fix for each problem. It changes nothing and runs no
 * kernel. therock-doctor(1) lists the problems.
 */
#ifndef LIBTHEROCK_DOCTOR_H
#define LIBTHEROCK_DOCTOR_H

#include <libtherock/check.h>
#include <libtherock/install.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct therock_diagnosis therock_diagnosis;

/* What a diagnosis has a line of text on. Since 0.2.0. */
typedef enum therock_topic {
	THEROCK_TOPIC_SYSTEM = 0,
	THEROCK_TOPIC_GPUS = 1,
	THEROCK_TOPIC_LIBRARIES = 2, /* whether those of the chosen install will load */
	THEROCK_TOPIC_COMPILER = 3,
	THEROCK_TOPIC_DROP_IN = 4, /* whether programs' own hipRTC calls come to libtherock */
	THEROCK_TOPIC_CACHE = 5,
	THEROCK_TOPIC_REMOTE_CACHE = 6,
} therock_topic;

/*
 * Examines the machine, with the context's settings and environment. That takes one small compile,
 * and a request to the remote cache if there is one. Finding a problem does not fail the call.
 * Since 0.2.0.
 */
THEROCK_API therock_status therock_diagnose(therock_ctx *ctx, therock_diagnosis **diagnosis);

/* Frees it, and all that the functions below gave. Since 0.2.0. */
THEROCK_API void therock_diagnosis_free(therock_diagnosis *diagnosis);

/* The problems, as the findings of a report that has no dependencies. Since 0.2.0. */
THEROCK_API const therock_report *therock_diagnosis_report(const therock_diagnosis *diagnosis);

/* A line for people, or NULL if the topic does not apply. Since 0.2.0. */
THEROCK_API const char *therock_diagnosis_text(const therock_diagnosis *diagnosis,
					       therock_topic topic);

/* The installs, the chosen one first, or NULL if there is none. Since 0.2.0. */
THEROCK_API const therock_installs *therock_diagnosis_installs(const therock_diagnosis *diagnosis);

/* The processors of the GPUs that are visible, without any override. Since 0.2.0. */
THEROCK_API const therock_list *therock_diagnosis_gpus(const therock_diagnosis *diagnosis);

/* The variables that matter and are set, as NAME=VALUE. None holds a password. Since 0.2.0. */
THEROCK_API const therock_list *therock_diagnosis_variables(const therock_diagnosis *diagnosis);

#ifdef __cplusplus
}
#endif

#endif
