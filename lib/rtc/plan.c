/* SPDX-License-Identifier: MIT */
#include "rtc/plan.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"
#include "install/install.h"

#include <fnmatch.h>

#define IDENTIFIER ALPHANUMERIC "_$"
/* Every hipRTC's built-in header has this line. */
#define HEADER_LANDMARK "\n#define __launch_bounds__"

/* What a -D or -U is to the built-in header. */
enum macro_role {
	UNSEEN,
	SETTING, /* the header tests it, or may */
	CLASH,   /* the header uses the name for something else, as it does T and N */
};

/* What an option is to the precompiled header, which clang would not always tell us. */
enum effect {
	FORBIDS,
	SHAPES,
	NONE
};

/* The first match counts, and an option that is not here forbids. */
static const struct {
	const char *pattern;
	enum effect effect;
} effects[] = {
	{ "-I?*", NONE },
	{ "-iquote?*", NONE },
	{ "-isystem?*", NONE },
	{ "-cuid=*", NONE },
	{ "-O[123sz]", SHAPES },
	{ "--offload-arch=*", SHAPES },
	{ "-std=*", SHAPES },
	{ "--std=*", SHAPES },
	{ "-W?,*", FORBIDS },
	{ "-W*", SHAPES },
	{ "-w", SHAPES },
	{ "-fuse-cuid=none", SHAPES },
	{ "-f*fast-math", SHAPES },
	{ "-f*finite-math-only", SHAPES },
	{ "-f*unsafe-math-optimizations", SHAPES },
	{ "-f*math-errno", SHAPES },
	{ "-f*signed-zeros", SHAPES },
	{ "-ffp-contract=*", SHAPES },
	{ "-f*gpu-flush-denormals-to-zero", SHAPES },
	{ "-f*gpu-approx-transcendentals", SHAPES },
	{ "-f*hip-fp32-correctly-rounded-divide-sqrt", SHAPES },
	{ "-f*unroll-loops", SHAPES },
	{ "-f*vectorize", SHAPES },
	{ "-f*strict-aliasing", SHAPES },
	{ "-m*unsafe-fp-atomics", SHAPES },
	{ "-m*cumode", SHAPES },
	{ "-m*wavefrontsize64", SHAPES },
	{ "-mcode-object-version=*", SHAPES },
	{ "--gpu-max-threads-per-block=*", SHAPES },
};

static enum effect effect_of(const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (fnmatch(effects[i].pattern, option, 0) == 0)
			return effects[i].effect;
	return FORBIDS;
}

bool therock_options_debug(const therock_list *options)
{
	EACH(option, options)
		if (therock_after(option, "-g") && strcmp(option, "-g0") != 0)
			return true;
	return false;
}

/* The header is one run of text in the library. */
static therock_status take_header(therock_ctx *ctx, const char *library, char **header)
{
	AUTO_BUFFER struct therock_buffer file = { 0 };
	const therock_status status = therock_file_read(ctx, library, THEROCK_MAX_SOURCE, &file);

	if (status != THEROCK_OK)
		return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;

	const char *start = memmem(file.data, file.size, HEADER_LANDMARK, strlen(HEADER_LANDMARK));
	while (start && start > file.data && start[-1])
		start--;
	return therock_strdup(ctx, header, start);
}

static therock_status find_header(therock_ctx *ctx, struct therock_compiler *compiler)
{
	const therock_install *install;
	AUTO_FREE char *builtins = NULL;

	if (compiler->built_in_header)
		return THEROCK_OK;
	TRY(therock_install_get(ctx, &install));
	TRY(therock_library_find(ctx, &install->libdirs, "hiprtc-builtins", &builtins));
	if (builtins)
		TRY(take_header(ctx, builtins, &compiler->built_in_header));
	if (!compiler->built_in_header)
		TRY(take_header(ctx, compiler->hiprtc, &compiler->built_in_header));
	return compiler->built_in_header ? THEROCK_OK
					 : therock_strdup(ctx, &compiler->built_in_header, "");
}

static bool in_condition(const char *header, const char *at)
{
	while (at > header && (at[-1] != '\n' || (at - header > 1 && at[-2] == '\\')))
		at--;
	at += strspn(at, " \t");
	if (*at != '#')
		return false;
	at += 1 + strspn(at + 1, " \t");
	return therock_after(at, "if") || therock_after(at, "elif");
}

static enum macro_role role_of(const char *header, const char *macro)
{
	const size_t length = strspn(macro, IDENTIFIER);
	const char *const end = header + strlen(header);
	enum macro_role role = UNSEEN;

	/* The compiler and hipRTC define these themselves. */
	if (!length || !*header || *macro == '_' || therock_after(macro, "HIP_VERSION"))
		return SETTING;
	for (const char *at = header; (at = memmem(at, (size_t)(end - at), macro, length));
	     at += length) {
		if ((at > header && strchr(IDENTIFIER, at[-1])) || strspn(at, IDENTIFIER) != length)
			continue;
		if (in_condition(header, at))
			return SETTING;
		role = CLASH;
	}
	return role;
}

static void add_directive(struct therock_buffer *macros, const char *option)
{
	const char *const name = option + 2;
	const int length = (int)strcspn(name, "=");

	therock_buffer_puts(macros, "#line 1 \"<command line>\"\n");
	if (option[1] == 'U')
		therock_buffer_printf(macros, "#undef %s\n\n", name);
	else
		therock_buffer_printf(macros, "#define %.*s %s\n\n", length, name,
				      name[length] ? name + length + 1 : "1");
}

static bool is_macro(const therock_list *options, size_t index)
{
	const char *const option = options->items[index];

	/* What follows -Xclang and its kin is their argument. */
	return (therock_after(option, "-D") || therock_after(option, "-U")) && option[2] &&
	       !(index && therock_after(options->items[index - 1], "-X"));
}

static bool may_precompile(const struct therock_compiler *compiler, const therock_job *job)
{
	return !(job->program->flags & THEROCK_COMPILE_NO_PCH) && !compiler->appended_options &&
	       access(THEROCK_BUILT_IN_HEADER, F_OK) != 0 &&
	       access(THEROCK_BUILT_IN_HEADER ".pch", F_OK) != 0 &&
	       access(THEROCK_BUILT_IN_HEADER ".gch", F_OK) != 0;
}

static therock_status note_llvm_options(therock_ctx *ctx, const therock_job *job,
					struct therock_plan *plan)
{
	EACH(option, &job->program->after)
		if (strstr(option, "-mllvm") || *option == '@')
			return therock_list_join(ctx, &job->program->after, "\n",
						 &plan->llvm_options);
	return THEROCK_OK;
}

therock_status therock_plan_make(therock_ctx *ctx, struct therock_compiler *compiler,
				 const therock_job *job, struct therock_plan *plan)
{
	AUTO_BUFFER struct therock_buffer late = { 0 };
	bool precompile = may_precompile(compiler, job);

	for (size_t i = 0; i < job->options.count; i++) {
		const char *const option = job->options.items[i];
		enum effect effect = effect_of(option);

		if (is_macro(&job->options, i)) {
			TRY(find_header(ctx, compiler));

			const enum macro_role role = role_of(compiler->built_in_header, option + 2);
			if (role == CLASH) {
				add_directive(&late, option);
				continue;
			}
			effect = role == SETTING ? SHAPES : NONE;
		}
		therock_record_puts(&plan->options, THEROCK_TAG_OPTION, option);
		if (effect == SHAPES)
			TRY(therock_list_add(ctx, &plan->pch_options, option));
		if (effect == FORBIDS && precompile)
			therock_log(ctx, THEROCK_LOG_DEBUG, "%s rules out the precompiled header",
				    option);
		precompile &= effect != FORBIDS;
	}
	if (!precompile)
		therock_list_clear(&plan->pch_options);
	if (late.size)
		therock_record_add(&plan->options, THEROCK_TAG_LATE_MACROS, late.data, late.size);
	plan->options.failed |= late.failed;
	TRY(therock_buffer_check(ctx, &plan->options));
	return note_llvm_options(ctx, job, plan);
}

void therock_plan_clear(struct therock_plan *plan)
{
	therock_buffer_clear(&plan->options);
	therock_list_clear(&plan->pch_options);
	free(TAKE(plan->llvm_options));
}

void therock_plan_request(const struct therock_plan *plan, const therock_job *job, bool precompile,
			  struct therock_buffer *request)
{
	therock_record_puts(request, THEROCK_TAG_TARGET, job->target);
	if (precompile) {
		therock_record_puts(request, THEROCK_TAG_PRECOMPILE, "");
		therock_record_puts(request, THEROCK_TAG_SOURCE, "\n");
		EACH(option, &plan->pch_options)
			therock_record_puts(request, THEROCK_TAG_OPTION, option);
	} else {
		therock_buffer_add(request, plan->options.data, plan->options.size);
		therock_buffer_add(request, job->program->records.data, job->program->records.size);
	}
}
