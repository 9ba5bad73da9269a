/* SPDX-License-Identifier: MIT */
/* The findings no-gpu-code and missing-kpack. */
#include "check/audit.h"
#include "core/text.h"

#include <stdio.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

enum {
	FEW = 16
};

/*
 * The variable makes the runtime take a GPU for another. That works only within a generation, so
 * one that is named for another generation cannot be the GPU that the variable is set for.
 */
static void apply_override(therock_ctx *ctx, struct therock_target *gpu)
{
	const char *const text = therock_ctx_getenv(ctx, OVERRIDE);
	char name[sizeof gpu->processor];
	unsigned major;
	unsigned minor;
	unsigned step;

	// NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths bound them
	if (!text || sscanf(text, "%2u.%2u.%2u", &major, &minor, &step) != 3)
		return;
	snprintf(name, sizeof name, "gfx%u%x%x", major, minor, step);
	if (strlen(name) != strlen(gpu->processor) || strcmp(name, gpu->processor) == 0 ||
	    strncmp(name, gpu->processor, strlen(name) - 2) != 0)
		return;
	therock_log(ctx, THEROCK_LOG_NOTE, OVERRIDE " makes %s ask for the code of %s",
		    gpu->processor, name);
	memcpy(gpu->processor, name, sizeof name);
}

static void apply_xnack(const therock_ctx *ctx, struct therock_target *gpu)
{
	const char *const text = therock_ctx_getenv(ctx, "HSA_XNACK");

	if (text && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
		gpu->features[THEROCK_XNACK] = *text == '1' ? THEROCK_ON : THEROCK_OFF;
}

therock_status therock_checker_read_gpus(therock_ctx *ctx, struct therock_checker *checker,
					 const char *names)
{
	AUTO(therock_list_freep) therock_list *gpus = NULL;

	checker->gpus_named = names != NULL;
	TRY(names ? therock_target_expand(ctx, names, 0, &gpus) : therock_gpu_list(ctx, 0, &gpus));
	TRY(therock_list_drop_repeats(ctx, gpus));
	EACH(text, gpus) {
		TRY(GROW(ctx, checker->gpus, checker->gpu_count));

		struct therock_target *const gpu = &checker->gpus[checker->gpu_count++];
		TRY(therock_target_read(ctx, text, THEROCK_TARGET_UNLISTED, gpu));
		if (names)
			apply_override(ctx, gpu);
		else
			apply_xnack(ctx, gpu);
	}
	return THEROCK_OK;
}

static therock_status any_runs(therock_ctx *ctx, const therock_list *targets,
			       const struct therock_target *gpu, bool *runs)
{
	/* The runtime compiles SPIR-V for whichever GPU it finds. */
	*runs = therock_list_has(targets, "amdgcnspirv");
	for (size_t i = 0; i < targets->count && !*runs; i++) {
		struct therock_target code;
		const therock_status status =
			therock_target_read(ctx, targets->items[i], THEROCK_TARGET_UNLISTED, &code);

		if (status == THEROCK_E_INVALID)
			continue;
		TRY(status);
		TRY(therock_target_runs_on(ctx, &code, gpu, runs));
	}
	return THEROCK_OK;
}

/* Each source file has a bundle of its own, and each of them needs the code. */
static therock_status serves(therock_ctx *ctx, const therock_binary *binary,
			     const struct therock_target *gpu, bool *runs)
{
	*runs = true;
	if (binary->kpacks.count)
		return any_runs(ctx, &binary->archived, gpu, runs);
	for (size_t i = 0; i < binary->target_sets.count && *runs; i++) {
		AUTO_LIST therock_list targets = { 0 };

		TRY(therock_list_split(ctx, &targets, binary->target_sets.items[i], ' '));
		TRY(any_runs(ctx, &targets, gpu, runs));
	}
	return THEROCK_OK;
}

static therock_status report_kpack(therock_ctx *ctx, const therock_binary *binary, const char *name,
				   const struct therock_target *gpu, therock_severity severity,
				   therock_report *report)
{
	AUTO_FREE char *paths = NULL;
	AUTO_FREE char *fix = NULL;

	TRY(therock_list_some(ctx, &binary->kpacks, 3, "", &paths));
	TRY(therock_sprintf(ctx, &fix, "install the device wheel: pip install rocm-sdk-device-%s",
			    gpu->processor));
	return therock_report_add(ctx, report, "missing-kpack", severity, fix,
				  "%s keeps its GPU code in %s, and no archive for %s is there",
				  name, paths, therock_target_text(gpu).text);
}

static therock_status report_code(therock_ctx *ctx, const struct therock_image *image,
				  const char *name, const struct therock_target *gpu,
				  therock_severity severity, therock_report *report)
{
	const struct therock_target_text target = therock_target_text(gpu);
	AUTO_FREE char *targets = NULL;
	AUTO_FREE char *fix = NULL;
	bool partly;

	TRY(any_runs(ctx, &image->binary->targets, gpu, &partly));
	TRY(therock_list_some(ctx, &image->binary->targets, FEW, "", &targets));
	if (image->rocm)
		TRY(therock_sprintf(
			ctx, &fix,
			"install a ROCm that was built for it: pip install 'rocm[libraries]' "
			"rocm-sdk-device-%s",
			gpu->processor));
	else
		TRY(therock_sprintf(ctx, &fix, "compile %s with --offload-arch=%s",
				    partly ? "every source file" : "it", target.text));
	if (partly)
		return therock_report_add(ctx, report, "no-gpu-code", severity, fix,
					  "only some of the bundles in %s have code for %s", name,
					  target.text);
	return therock_report_add(ctx, report, "no-gpu-code", severity, fix,
				  "%s has no code for %s, only for %s", name, target.text, targets);
}

therock_status therock_checker_judge_code(therock_ctx *ctx, struct therock_checker *checker,
					  struct therock_image *image, const char *name,
					  therock_report *report)
{
	therock_severity severity = THEROCK_SEVERITY_ERROR;
	bool runs;

	if (checker->gpu_count == 0 || therock_node_is_stand_in(image->node))
		return THEROCK_OK;
	if (!image->binary)
		TRY(therock_binary_load(ctx, &checker->loader.view, image->node, name, 0,
					&image->binary));
	/* A machine often has a small GPU in its CPU too, which nobody means to compute on. */
	for (size_t i = 0; i < checker->gpu_count && !checker->gpus_named; i++) {
		TRY(serves(ctx, image->binary, &checker->gpus[i], &runs));
		severity = runs ? THEROCK_SEVERITY_WARNING : severity;
	}
	for (size_t i = 0; i < checker->gpu_count; i++) {
		const struct therock_target *const gpu = &checker->gpus[i];

		TRY(serves(ctx, image->binary, gpu, &runs));
		if (!runs && image->binary->kpacks.count)
			TRY(report_kpack(ctx, image->binary, name, gpu, severity, report));
		else if (!runs)
			TRY(report_code(ctx, image, name, gpu, severity, report));
	}
	return THEROCK_OK;
}

therock_status therock_audit_gpus(therock_ctx *ctx, struct therock_audit *audit)
{
	for (size_t i = 0; i < audit->count; i++) {
		const struct therock_object *const object = audit->objects[i];
		const therock_status status = therock_checker_judge_code(
			ctx, audit->checker, object->image, i ? object->path : audit->subject->name,
			audit->report);

		if (status != THEROCK_E_FORMAT) {
			TRY(status);
			continue;
		}

		const char *const message = therock_error_message(ctx);
		TRY(therock_report_add(ctx, audit->report, "no-gpu-code", THEROCK_SEVERITY_ERROR,
				       "copy or build it again", "%.*s",
				       (int)strcspn(message, "\n"), message));
	}
	return THEROCK_OK;
}
