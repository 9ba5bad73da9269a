/* SPDX-License-Identifier: MIT */
#include "rtc/plan.h"
#include "core/text.h"
#include "install/install.h"
#include "rtc/macros.h"

#include <fnmatch.h>

/* With these a precompiled header changes the bytes or the log, or cannot be made. */
static const char *const against_pch[] = {
	/* Measured to change the code. */
	"-O0", "-g", "-g[1-9]", "-g[a-z]*", "--debug*", "-fgpu-rdc",
	/* They ask for another output, or for a report of the work that would be left out. */
	"-E", "-S", "-M*", "-H", "-v", "-###", "--verbose", "--version", "-fsyntax-only",
	"-*save-temps*", "-ftime-*", "-dependency-file", "-emit-pch", "-ast-*", "-Wp,*",
	/* They deal with precompiled headers or modules themselves, or may hide any option. */
	"-include-pch*", "-fmodule*", "-fpch-*", "-preamble-bytes*", "-*plugin*", "-load", "@*",
	"--config*", NULL
};

static const char *const with_value[] = {
	"-X*", "-mllvm", "-include", "-imacros", "-x", "-o", NULL
};
static const char *const directories[] = { "-I", "-isystem", "-iquote", "-idirafter", NULL };
static const char *const including[] = { "-include*", "--include", "--include=*", "-*imacros*",
					 NULL };
static const char *const debugging[] = { "-g",           "-g[1-9]",    "-g[a-z]*",    "--debug*",
					 "-debug-info*", "-fprofile*", "-fcoverage*", NULL };
static const char *const plugins[] = { "-*plugin*", "-load*", "--load*", NULL };
static const char *const quiet_warnings[] = { "-Wno-*", "-Werror", "-W[alp],*", NULL };
static const char *const macro_warnings[] = { "-W*everything", "-W*unused-macros", NULL };

static bool matches(const char *option, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, option, 0) == 0)
			return true;
	return false;
}

static bool has_prefix(const therock_list *options, const char *prefix)
{
	EACH(option, options)
		if (therock_after(option, prefix))
			return true;
	return false;
}

void therock_plan_clear(struct therock_plan *plan)
{
	therock_list_clear(&plan->options);
	free(plan->roles);
	therock_buffer_clear(&plan->late_macros);
	free(plan->llvm_options);
	*plan = (struct therock_plan){ 0 };
}

static therock_status add_include_dirs(therock_ctx *ctx, struct therock_compiler *compiler,
				       const struct therock_program *program, therock_list *options)
{
	const therock_list *dirs;

	TRY(therock_compiler_include_dirs(ctx, compiler, &dirs));
	/* The C++ library's #include_next must still come to the system's own directory. */
	EACH(dir, dirs)
		TRY(therock_list_addf(ctx, options, "%s%s",
				      strcmp(dir, "/usr/include") == 0 ? "-idirafter" : "-isystem",
				      dir));
	return program->source_dir ? therock_list_addf(ctx, options, "-idirafter%s%s",
						       *program->source_dir == '=' ? "./" : "",
						       program->source_dir)
				   : THEROCK_OK;
}

/* They follow all of the user's options, and so lose to the user's directories. */
static therock_status add_fallbacks(therock_ctx *ctx, struct therock_compiler *compiler,
				    const struct therock_program *program, unsigned fallbacks,
				    therock_list *options)
{
	const therock_install *install;
	AUTO_FREE char *libraries = NULL;

	if (fallbacks & THEROCK_FALLBACK_DEVICE_LIBS) {
		TRY(therock_install_get(ctx, &install));
		TRY(therock_install_device_libs(ctx, install, &libraries));
	}
	if (libraries)
		TRY(therock_list_addf(ctx, options, "--rocm-device-lib-path=%s", libraries));
	/* A -I comes before the -isystem that some comgrs add, but also before the user's own. */
	if (fallbacks & THEROCK_FALLBACK_STAND_INS)
		TRY(therock_list_addf(ctx, options, "%s%s",
				      has_prefix(options, "-isystem") ? "-isystem" : "-I",
				      compiler->stand_ins_dir));
	return fallbacks & THEROCK_FALLBACK_INCLUDE_DIRS
		       ? add_include_dirs(ctx, compiler, program, options)
		       : THEROCK_OK;
}

static enum therock_option_role role_of(const char *option)
{
	if (therock_after(option, "-D") || therock_after(option, "-U"))
		return THEROCK_OPTION_FREE_MACRO;
	for (const char *const *start = directories; *start; start++)
		if (therock_after(option, *start))
			return THEROCK_OPTION_INCLUDE_DIR;
	return THEROCK_OPTION_OTHER;
}

static bool is_half(const char *option)
{
	return strcmp(option, "-D") == 0 || strcmp(option, "-U") == 0 ||
	       matches(option, directories);
}

static therock_status add_option(therock_ctx *ctx, struct therock_plan *plan, const char *option,
				 const char *second_half, enum therock_option_role role)
{
	TRY(GROW(ctx, plan->roles, plan->options.count));
	plan->roles[plan->options.count] = role;
	return therock_list_addf(ctx, &plan->options, "%s%s", option, second_half);
}

static therock_status sort_options(therock_ctx *ctx, const therock_list *given,
				   struct therock_plan *plan)
{
	for (size_t i = 0; i < given->count; i++) {
		const char *const option = given->items[i];
		const char *const next = therock_list_get(given, i + 1);

		if (next && *next && *next != '-' && is_half(option)) {
			TRY(add_option(ctx, plan, option, given->items[++i], role_of(option)));
		} else if (next && (is_half(option) || matches(option, with_value))) {
			TRY(add_option(ctx, plan, option, "", THEROCK_OPTION_OTHER));
			TRY(add_option(ctx, plan, given->items[++i], "", THEROCK_OPTION_OTHER));
		} else {
			TRY(add_option(ctx, plan, option, "",
				       is_half(option) ? THEROCK_OPTION_OTHER : role_of(option)));
		}
	}
	return THEROCK_OK;
}

/* As when it is defined twice, or is in the value of another. */
static bool named_elsewhere(const struct therock_plan *plan, size_t index)
{
	const struct therock_span name = therock_macro_name(plan->options.items[index]);

	for (size_t i = 0; i < plan->options.count; i++) {
		const char *const option = plan->options.items[i];
		const bool is_macro = role_of(option) == THEROCK_OPTION_FREE_MACRO;

		if (i != index && plan->roles[i] != THEROCK_OPTION_INCLUDE_DIR &&
		    (is_macro || therock_after(option, "-Wp")) &&
		    therock_find_word(option + 2, name))
			return true;
	}
	return false;
}

static bool needs_late_macros(const struct therock_plan *plan, const char *header)
{
	for (size_t i = 0; i < plan->options.count; i++)
		if (plan->roles[i] == THEROCK_OPTION_FREE_MACRO &&
		    therock_macro_role(header, plan->options.items[i]) == THEROCK_MACRO_CLASH &&
		    !named_elsewhere(plan, i) &&
		    therock_macro_breaks(header, plan->options.items[i]))
			return true;
	return false;
}

static therock_status sort_macros(therock_ctx *ctx, struct therock_compiler *compiler,
				  const struct therock_program *program, struct therock_plan *plan)
{
	const char *header = NULL;

	for (size_t i = 0; i < plan->options.count;) {
		const char *const option = plan->options.items[i];

		if (plan->roles[i] != THEROCK_OPTION_FREE_MACRO) {
			i++;
			continue;
		}
		if (!header && plan->has_built_in_header) {
			TRY(therock_compiler_built_in_header(ctx, compiler, &header));
			if (!therock_program_is_verbatim(program) &&
			    needs_late_macros(plan, header))
				plan->fallbacks |= THEROCK_FALLBACK_LATE_MACROS;
		}

		const enum therock_macro_role role =
			header ? therock_macro_role(header, option) : THEROCK_MACRO_UNSEEN;
		if (role == THEROCK_MACRO_CLASH &&
		    (plan->fallbacks & THEROCK_FALLBACK_LATE_MACROS)) {
			therock_macro_put_directive(&plan->late_macros, option);
			therock_list_remove(&plan->options, i);
			memmove(&plan->roles[i], &plan->roles[i + 1],
				(plan->options.count - i) * sizeof *plan->roles);
			continue;
		}
		plan->has_clashing_macros |= role == THEROCK_MACRO_CLASH;
		if (role != THEROCK_MACRO_UNSEEN || option[1] == 'U' ||
		    therock_macro_is_reserved(therock_macro_name(option)) ||
		    named_elsewhere(plan, i))
			plan->roles[i] = THEROCK_OPTION_FIXED_MACRO;
		i++;
	}
	return plan->late_macros.failed ? FAIL_MEMORY(ctx) : THEROCK_OK;
}

static therock_status note_effects(therock_ctx *ctx, struct therock_plan *plan)
{
	bool follows_llvm = false;

	for (size_t i = 0; i < plan->options.count; i++) {
		const char *const option = plan->options.items[i];
		const bool for_llvm = follows_llvm || strstr(option, "-mllvm");

		plan->has_own_headers |= plan->roles[i] == THEROCK_OPTION_INCLUDE_DIR &&
					 !therock_after(option, "-iquote");
		if (plan->roles[i] != THEROCK_OPTION_OTHER)
			continue;
		plan->loads_plugin |= matches(option, plugins);
		follows_llvm = therock_ends_with(option, "-mllvm") ||
			       (follows_llvm && therock_after(option, "-X"));
		if (for_llvm) {
			TRY(therock_sprintf(ctx, &plan->llvm_options, "%s\n%s",
					    plan->llvm_options ? plan->llvm_options : "", option));
			continue;
		}
		plan->includes_first |= matches(option, including);
		plan->has_own_headers |= matches(option, including);
		plan->warns_more |=
			(therock_after(option, "-W") && !matches(option, quiet_warnings));
		plan->warns_of_macros |=
			matches(option, macro_warnings) && !therock_after(option, "-Wno-");
		plan->records_cwd |= matches(option, debugging);
		if (!plan->against_pch && matches(option, against_pch))
			plan->against_pch = option;
	}
	return THEROCK_OK;
}

therock_status therock_plan_make(therock_ctx *ctx, struct therock_compiler *compiler,
				 const struct therock_program *program, const char *target,
				 unsigned fallbacks, struct therock_plan *plan)
{
	AUTO_LIST therock_list given = { 0 };

	therock_plan_clear(plan);
	plan->fallbacks = fallbacks;
	plan->includes_first = program->dialect == THEROCK_DIALECT_HIPCC;
	plan->has_own_headers = program->header_count;
	plan->has_built_in_header = program->dialect == THEROCK_DIALECT_HIPRTC &&
				    !has_prefix(&program->after, "--hiprtc-no-builtin-header");
	TRY(therock_program_options(ctx, program, target, &given));
	TRY(add_fallbacks(ctx, compiler, program, fallbacks, &given));
	TRY(sort_options(ctx, &given, plan));
	TRY(sort_macros(ctx, compiler, program, plan));
	TRY(note_effects(ctx, plan));
	if (compiler->appended_options) {
		plan->records_cwd = true;
		plan->against_pch = "an option from the environment";
	}
	return THEROCK_OK;
}
