/* SPDX-License-Identifier: MIT */
/* The calls to hipRTC and comgr. They are declared here, so that building needs no ROCm. */
#include "worker.h"

#include "core/file.h"
#include "core/output.h"

#include <dlfcn.h>
#include <stdio.h>

/* The log and the code of a program; the bitcode too, from HIP 5.3 on. */
struct getter {
	int (*size)(void *program, size_t *size);
	int (*get)(void *program, char *data);
};

static struct {
	int (*create)(void **program, const char *source, const char *name, int header_count,
		      const char *const *texts, const char *const *names);
	int (*add_expression)(void *program, const char *expression);
	int (*compile)(void *program, int option_count, const char *const *options);
	int (*lowered_name)(void *program, const char *expression, const char **name);
	int (*destroy)(void **program);
	const char *(*error_text)(int result);
	struct getter log, code, bitcode;
} hiprtc;

struct action_info {
	uint64_t handle;
};

static struct {
	int (*create)(struct action_info *info);
	int (*set_isa)(struct action_info info, const char *isa);
	int (*destroy)(struct action_info info);
} comgr;

struct symbol {
	const char *name;
	void *slot;
	bool optional;
};

static therock_status load(therock_ctx *ctx, const char *path, const struct symbol *symbols)
{
	void *const library = dlopen(path, RTLD_LAZY);

	if (!library)
		return FAIL(ctx, THEROCK_E_NO_ROCM, "cannot load %s: %s", path, dlerror());
	for (; symbols->name; symbols++) {
		void *const address = dlsym(library, symbols->name);

		if (!address && !symbols->optional)
			return FAIL(ctx, THEROCK_E_NO_ROCM, "%s lacks the function %s", path,
				    symbols->name);
		memcpy(symbols->slot, &address, sizeof address);
	}
	return THEROCK_OK;
}

therock_status hiprtc_load(therock_ctx *ctx, const char *comgr_path, const char *hiprtc_path)
{
	static const struct symbol comgr_symbols[] = {
		{ "amd_comgr_create_action_info", &comgr.create, false },
		{ "amd_comgr_action_info_set_isa_name", &comgr.set_isa, false },
		{ "amd_comgr_destroy_action_info", &comgr.destroy, false },
		{ 0 },
	};
	static const struct symbol hiprtc_symbols[] = {
		{ "hiprtcCreateProgram", &hiprtc.create, false },
		{ "hiprtcAddNameExpression", &hiprtc.add_expression, false },
		{ "hiprtcCompileProgram", &hiprtc.compile, false },
		{ "hiprtcGetLoweredName", &hiprtc.lowered_name, false },
		{ "hiprtcDestroyProgram", &hiprtc.destroy, false },
		{ "hiprtcGetErrorString", &hiprtc.error_text, false },
		{ "hiprtcGetProgramLogSize", &hiprtc.log.size, false },
		{ "hiprtcGetProgramLog", &hiprtc.log.get, false },
		{ "hiprtcGetCodeSize", &hiprtc.code.size, false },
		{ "hiprtcGetCode", &hiprtc.code.get, false },
		{ "hiprtcGetBitcodeSize", &hiprtc.bitcode.size, true },
		{ "hiprtcGetBitcode", &hiprtc.bitcode.get, true },
		{ 0 },
	};

	/* hipRTC asks for comgr by its SONAME, and so gets the one that is already here. */
	TRY(load(ctx, comgr_path, comgr_symbols));
	TRY(load(ctx, hiprtc_path, hiprtc_symbols));
	return trace_libraries(ctx);
}

static therock_status check(struct work *work, int result)
{
	char number[16];

	if (result == 0)
		return THEROCK_OK;
	snprintf(number, sizeof number, "%d", result);
	therock_record_puts(&work->reply, THEROCK_TAG_RESULT, number);
	return FAIL(work->ctx, THEROCK_E_COMPILE, "%s", hiprtc.error_text(result));
}

/* hipRTC crashes on a target that it does not know; comgr merely refuses it. */
static therock_status check_target(struct work *work)
{
	AUTO_FREE char *isa = NULL;
	struct action_info info;

	worker_announce(THEROCK_STAGE_TARGET);
	TRY(therock_sprintf(work->ctx, &isa, "amdgcn-amd-amdhsa--%s",
			    therock_record_text(work->request, THEROCK_TAG_TARGET)));
	if (comgr.create(&info) != 0)
		return FAIL_MEMORY(work->ctx);

	const int refused = comgr.set_isa(info, isa);
	comgr.destroy(info);
	return refused ? FAIL(work->ctx, THEROCK_E_UNSUPPORTED, "comgr refuses %s", isa)
		       : THEROCK_OK;
}

static therock_status collect(struct work *work, enum therock_tag tag, therock_list *list)
{
	struct therock_record record;

	for (struct therock_span rest = work->request; therock_record_next(&rest, tag, &record);)
		TRY(therock_list_add(work->ctx, list, record.data));
	return THEROCK_OK;
}

static therock_status create(struct work *work, void **program)
{
	AUTO_LIST therock_list names = { 0 };
	AUTO_LIST therock_list texts = { 0 };

	worker_announce(THEROCK_STAGE_CREATE);
	TRY(collect(work, THEROCK_TAG_HEADER_NAME, &names));
	TRY(collect(work, THEROCK_TAG_HEADER_TEXT, &texts));
	/* hipRTC makes a file of the name, so the user's own comes by a #line instead. */
	return check(work,
		     hiprtc.create(program, therock_record_text(work->request, THEROCK_TAG_SOURCE),
				   "therock-source", (int)names.count,
				   names.count ? therock_list_items(&texts) : NULL,
				   names.count ? therock_list_items(&names) : NULL));
}

static therock_status list_options(struct work *work, therock_list *options)
{
	therock_ctx *const ctx = work->ctx;
	const char *const macros = therock_record_text(work->request, THEROCK_TAG_LATE_MACROS);

	TRY(therock_list_addf(ctx, options, "-I%s" TRACE_MARK, work->scratch));
	if (macros) {
		TRY(therock_list_add(ctx, options, "-include"));
		TRY(therock_list_addf(ctx, options, "%s/macros.h", work->scratch));
		TRY(therock_file_write(ctx, options->items[options->count - 1], macros,
				       strlen(macros), 0600, 0));
	}
	if (work->pch >= 0) {
		TRY(therock_list_add(ctx, options, "-include-pch"));
		TRY(therock_list_addf(ctx, options, "/proc/self/fd/%d", work->pch));
	}
	return collect(work, THEROCK_TAG_OPTION, options);
}

static therock_status fetch(struct work *work, void *program, const struct getter *getter,
			    struct therock_buffer *data)
{
	size_t size = 0;

	TRY(check(work, getter->size(program, &size)));

	/* A log's size leaves out its NUL, for which a buffer always has room. */
	char *const room = therock_buffer_reserve(data, size);
	if (!room)
		return FAIL_MEMORY(work->ctx);
	if (size)
		TRY(check(work, getter->get(program, room)));
	therock_buffer_advance(data, getter == &hiprtc.log ? strnlen(room, size) : size);
	return THEROCK_OK;
}

static int run_compiler(struct work *work, void *program, const therock_list *options)
{
	worker_announce(THEROCK_STAGE_COMPILE);
	trace_begin(work);

	const int result =
		hiprtc.compile(program, (int)options->count, therock_list_items(options));
	trace_end(work);
	return result;
}

static therock_status make_code(struct work *work, void *program, const therock_list *options,
				struct therock_buffer *code)
{
	AUTO_LIST therock_list expressions = { 0 };
	const char *name;

	worker_announce(THEROCK_STAGE_NAMES);
	TRY(collect(work, THEROCK_TAG_EXPRESSION, &expressions));
	EACH(expression, &expressions)
		TRY(check(work, hiprtc.add_expression(program, expression)));

	const int result = run_compiler(work, program, options);
	TRY(fetch(work, program, &hiprtc.log, &work->log));
	TRY(check(work, result));
	worker_announce(THEROCK_STAGE_NAMES);
	EACH(expression, &expressions) {
		TRY(check(work, hiprtc.lowered_name(program, expression, &name)));
		therock_record_puts(&work->reply, THEROCK_TAG_LOWERED, name);
	}
	worker_announce(THEROCK_STAGE_CODE);
	return fetch(work, program, &hiprtc.code, code);
}

/* Without hiprtcGetBitcode(), the compile fails after comgr has saved the header as bitcode. */
static therock_status find_saved_header(struct work *work, struct therock_buffer *header)
{
	AUTO_LIST therock_list dirs = { 0 };
	AUTO_FREE char *path = NULL;

	TRY(therock_dir_match(work->ctx, work->scratch, "comgr-*", &dirs));
	EACH(dir, &dirs) {
		TRY(therock_sprintf(work->ctx, &path, "%s/output/CompileSource.bc", dir));
		if (therock_is_file(path))
			return therock_file_read(work->ctx, path, THEROCK_MAX_RECORDS, header);
	}
	return THEROCK_OK;
}

static therock_status make_header(struct work *work, void *program, therock_list *options,
				  struct therock_buffer *header)
{
	static const char *const emit[] = { "-Xclang", "-emit-pch", "-Xclang",
					    "-fmodules-embed-all-files", NULL };
	/* hipRTC stops at bitcode on seeing the first, and clang obeys the second. */
	static const char *const stop_early[] = { "-fgpu-rdc", "-fno-gpu-rdc", NULL };

	TRY(therock_list_add_all(work->ctx, options, emit));
	if (hiprtc.bitcode.size && hiprtc.bitcode.get) {
		TRY(therock_list_add_all(work->ctx, options, stop_early));
		/* HIP 5.7 fails as it looks for symbols in the header, but has kept it by then. */
		run_compiler(work, program, options);
		TRY(fetch(work, program, &hiprtc.bitcode, header));
	} else {
		setenv("AMD_COMGR_SAVE_TEMPS", "1", 1);
		run_compiler(work, program, options);
		unsetenv("AMD_COMGR_SAVE_TEMPS");
		TRY(find_saved_header(work, header));
	}
	if (header->size < 4 || memcmp(header->data, "CPCH", 4) != 0)
		return FAIL(work->ctx, THEROCK_E_COMPILE, "hipRTC gave no precompiled header");
	return THEROCK_OK;
}

static void destroy(void **program)
{
	if (*program)
		hiprtc.destroy(program);
}

therock_status hiprtc_compile(struct work *work)
{
	AUTO(destroy) void *program = NULL;
	AUTO_LIST therock_list options = { 0 };
	AUTO_BUFFER struct therock_buffer code = { 0 };

	TRY(list_options(work, &options));
	TRY(check_target(work));
	TRY(create(work, &program));
	if (therock_record_text(work->request, THEROCK_TAG_PRECOMPILE))
		TRY(make_header(work, program, &options, &code));
	else
		TRY(make_code(work, program, &options, &code));
	if (trace_libraries(work->ctx) != THEROCK_OK) {
		worker_announce(THEROCK_STAGE_START);
		return THEROCK_E_NO_ROCM;
	}
	trace_add_libraries(work);
	therock_record_add(&work->reply, THEROCK_TAG_CODE, code.data, code.size);
	return THEROCK_OK;
}
