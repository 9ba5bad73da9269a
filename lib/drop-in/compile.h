/* SPDX-License-Identifier: MIT */
/* One compile on libtherock's workers. */
#ifndef THEROCK_DROP_IN_COMPILE_H
#define THEROCK_DROP_IN_COMPILE_H

#include "drop-in/library.h"
#include "drop-in/source.h"

#include <libtherock/hsaco.h>

#define COMGR_STEM "libamd_comgr"

struct bytes {
	const void *data; /* NULL if the compile did not make this output */
	size_t size;
};

struct result {
	int code; /* of hiprtcCompileProgram() */
	bool crashed;
	struct bytes outputs[OUTPUTS];
	/* The outputs point into one of these. */
	therock_hsaco *hsaco;
	char *failure_log;
};

/* Logs the compile. False if it is left to hipRTC, in this process. */
bool compile_source(const struct library *library, const struct source *source,
		    struct result *result);

/* Of a compile that succeeded. NULL unless the expression was given in exactly this spelling. */
const char *result_lowered_name(const struct result *result, const char *expression);

void result_clear(struct result *result);

#endif
