/* SPDX-License-Identifier: MIT */
#include "drop-in/compile.h"
#include "drop-in/device.h"
#include "drop-in/engine.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>

#define TARGET_OPTION "--offload-arch="
#define EXTRA_OPTIONS "HIPRTC_COMPILE_OPTIONS_APPEND"

static bool bypass(const char *reason)
{
	log_compile(DROP_IN_BYPASSED, 0, reason);
	return false;
}

/* With these the compiler writes files, or prints, which a worker or a cache hit would not do. */
static const char *side_effect(const struct strings *options)
{
	static const char *const patterns[] = {
		"-###",
		"-H",
		"-M*",
		"-R*",
		"-v",
		"--help*",
		"-help",
		"--version",
		"--verbose",
		"-dump*",
		"-ftime-*",
		"-fstack-usage",
		"-print-*",
		"--print-*",
		"-save-*",
		"--save-*",
		"-fsave-*",
		"-ast-*",
		"-debug*",
		"-stats",
		"-time-passes",
		"-pass-remarks*",
		"--serialize-diagnostics",
	};
	static const char *const variables[] = {
		"AMD_COMGR_EMIT_VERBOSE_LOGS", "AMD_COMGR_REDIRECT_LOGS",
		"AMD_COMGR_SAVE_LLVM_TEMPS",   "AMD_COMGR_SAVE_TEMPS",
		"AMD_COMGR_TIME_STATISTICS",
	};

	for (int i = 0; i < options->count; i++)
		for (size_t j = 0; j < ARRAY_SIZE(patterns); j++)
			if (fnmatch(patterns[j], options->items[i], 0) == 0)
				return options->items[i];
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *const value = getenv(variables[i]);

		if (value && strcmp(value, "0") != 0)
			return variables[i];
	}
	return NULL;
}

/* The program's options, and then the words that hipRTC adds from the environment. */
static bool all_options(const struct source *source, struct strings *options)
{
	const char *const extra = getenv(EXTRA_OPTIONS);
	AUTO_FREE char *words = strdup(extra ? extra : "");
	char *rest = NULL;

	if (!words || !strings_add(options, source->options.count, strings_items(&source->options)))
		return false;
	for (const char *word = strtok_r(words, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest))
		if (!strings_add(options, 1, &word))
			return false;
	return true;
}

static bool is_bitcode(const struct library *library, const struct source *source)
{
	return library->real.get[OUTPUT_BITCODE] && strings_find(&source->options, "-fgpu-rdc");
}

static bool take_code(therock_ctx *ctx, enum output output, const char *name, struct result *result)
{
	const char *const log = engine.hsaco_log(result->hsaco);
	struct bytes bytes = { 0 };

	if (engine.hsaco_bytes(ctx, result->hsaco, &bytes.data, &bytes.size) != THEROCK_OK)
		return bypass(engine.error_message(ctx));
	result->outputs[OUTPUT_LOG] = (struct bytes){ log, strlen(log) };
	result->outputs[output] = bytes;

	const bool hit = engine.hsaco_origin(result->hsaco) != THEROCK_ORIGIN_COMPILER;
	log_compile(hit ? DROP_IN_HIT : DROP_IN_COMPILED, engine.hsaco_saved_ms(result->hsaco),
		    name);
	return true;
}

/* Only the compiler's own verdict on the source counts. Any other failure may be ours. */
static bool take_failure(therock_ctx *ctx, therock_status status, const char *name,
			 struct result *result)
{
	const therock_job *const job = engine.compile_failure(ctx);
	const char *const message = engine.error_message(ctx);

	if (!job || engine.job_stage(job) != THEROCK_STAGE_COMPILE)
		return bypass(message);
	if (status == THEROCK_E_CRASHED)
		result->code = HIPRTC_ERROR_COMPILATION;
	else if (status == THEROCK_E_COMPILE)
		result->code = engine.job_hiprtc_result(job);
	if (result->code == HIPRTC_SUCCESS)
		return bypass(message);

	result->crashed = status == THEROCK_E_CRASHED;
	result->failure_log = strdup(result->crashed ? message : engine.job_log(job));
	if (!result->failure_log)
		return bypass("out of memory");
	result->outputs[OUTPUT_LOG] =
		(struct bytes){ result->failure_log, strlen(result->failure_log) };
	log_compile(result->crashed ? DROP_IN_CRASHED : DROP_IN_FAILED, 0, name);
	return true;
}

static bool run_compile(const struct library *library, const struct source *source,
			const struct strings *raw_options, const char *target,
			struct result *result)
{
	const char *const name = source->name ? source->name : "";
	const therock_compile_options options = {
		.size = sizeof options,
		.name = source->name,
		.raw_options = strings_items(raw_options),
		.header_names = strings_items(&source->header_names),
		.header_texts = strings_items(&source->header_texts),
		.name_expressions = strings_items(&source->expressions),
		.flags = THEROCK_COMPILE_VERBATIM,
		.timeout_ms = INT32_MAX, /* hipRTC has no limit */
	};
	const char *const problem = engine_load();
	therock_ctx *ctx = NULL;

	if (problem)
		return bypass(problem);
	if (engine.ctx_new(&ctx) != THEROCK_OK)
		return bypass("out of memory");

	const enum output output = is_bitcode(library, source) ? OUTPUT_BITCODE : OUTPUT_CODE;
	const therock_status status =
		engine_compile(ctx, library, source->text, target, &options, &result->hsaco);
	const bool served = status == THEROCK_OK ? take_code(ctx, output, name, result)
						 : take_failure(ctx, status, name, result);
	engine.ctx_free(ctx);
	return served;
}

static bool compile_for_device(const struct library *library, const struct source *source,
			       struct result *result)
{
	AUTO(strings_clear) struct strings options = { 0 };
	AUTO_FREE char *target = current_target(library);
	char option[512];

	if (!target)
		return bypass("the options name no target, and there is no current GPU");
	snprintf(option, sizeof option, TARGET_OPTION "%s", target);
	/* First, where no option of the program's can take it as its value. */
	if (!strings_add(&options, 1, (const char *const[]){ option }) ||
	    !strings_add(&options, source->options.count, strings_items(&source->options)))
		return bypass("out of memory");
	return run_compile(library, source, &options, target, result);
}

static bool try_compile(const struct library *library, const struct source *source,
			struct result *result)
{
	AUTO(strings_clear) struct strings options = { 0 };
	char reason[256];

	if (!all_options(source, &options))
		return bypass("out of memory");

	const char *const effect = side_effect(&options);
	if (effect) {
		snprintf(reason, sizeof reason, "%.200s makes the compiler print or write files",
			 effect);
		return bypass(reason);
	}

	const char *named = strings_find(&options, TARGET_OPTION);
	if (!named)
		named = strings_find(&options, "--gpu-architecture=");
	if (!named)
		return compile_for_device(library, source, result);
	return run_compile(library, source, &source->options, strchr(named, '=') + 1, result);
}

bool compile_source(const struct library *library, const struct source *source,
		    struct result *result)
{
	int cancel_state = 0;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	const bool served = try_compile(library, source, result);
	dlerror();
	pthread_setcancelstate(cancel_state, NULL);
	return served;
}

const char *result_lowered_name(const struct result *result, const char *expression)
{
	return engine.hsaco_lowered_name(result->hsaco, expression);
}

void result_clear(struct result *result)
{
	if (result->hsaco)
		engine.hsaco_free(result->hsaco);
	free(result->failure_log);
	*result = (struct result){ 0 };
}
