/* SPDX-License-Identifier: MIT */
/* The calls to hipRTC and comgr. They are declared here, so that building needs no ROCm. */
#include "worker.h"

#include "core/output.h"
#include "core/path.h"
#include "core/system.h"
#include "core/text.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/statvfs.h>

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

static int note_comgr(struct dl_phdr_info *library, size_t size, void *found)
{
	const char **const paths = found;

	(void)size;
	if (therock_after(therock_path_base(library->dlpi_name), "libamd_comgr."))
		paths[paths[0] != NULL] = library->dlpi_name;
	return 0;
}

/* hipRTC opens comgr by a SONAME, and takes the system's if the install's has another. */
static therock_status check_comgr(therock_ctx *ctx)
{
	const char *paths[2] = { NULL, NULL };

	dl_iterate_phdr(note_comgr, (void *)paths);
	return paths[1] ? FAIL(ctx, THEROCK_E_NO_ROCM,
			       "hipRTC did not use the install's %s, but loaded %s", paths[0],
			       paths[1])
			: THEROCK_OK;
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
	return check_comgr(ctx);
}

static therock_status check(struct work *work, int result)
{
	if (result == 0)
		return THEROCK_OK;
	therock_record_add_number(&work->reply, THEROCK_TAG_RESULT, (uint64_t)result);
	return FAIL(work->ctx, THEROCK_E_COMPILE, "%s", hiprtc.error_text(result));
}

/* hipRTC crashes on a target that it does not know; comgr merely refuses it. */
static therock_status check_target(struct work *work)
{
	AUTO_FREE char *isa = NULL;
	struct action_info info;

	if (!work_asks(work, THEROCK_TAG_TARGET))
		return THEROCK_OK;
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
	EACH_RECORD(record, work->request, tag)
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
	return check(work,
		     hiprtc.create(program, therock_record_text(work->request, THEROCK_TAG_SOURCE),
				   therock_record_text(work->request, THEROCK_TAG_NAME),
				   (int)names.count,
				   names.count ? therock_list_items(&texts) : NULL,
				   names.count ? therock_list_items(&names) : NULL));
}

static therock_status add_late_macros(struct work *work, therock_list *options)
{
	const char *const macros = therock_record_text(work->request, THEROCK_TAG_LATE_MACROS);

	if (!macros)
		return THEROCK_OK;
	TRY(therock_list_add(work->ctx, options, "-include"));
	TRY(therock_list_addf(work->ctx, options, "%s" SCRATCH_LATE_MACROS, work->scratch_path));
	return therock_file_write(work->ctx, options->items[options->count - 1], macros,
				  strlen(macros), 0600, 0);
}

static therock_status list_options(struct work *work, therock_list *options)
{
	static const char *const emit[] = { "-Xclang", "-emit-pch",
					    "-Xclang", "-fmodules-embed-all-files",
					    "-Xclang", "-fno-pch-timestamp",
					    NULL };
	therock_ctx *const ctx = work->ctx;
	AUTO_FREE char *mark = NULL;

	TRY(add_late_macros(work, options));
	if (work->pch_path)
		TRY(therock_list_add_all(
			ctx, options,
			(const char *const[]){ "-include-pch", work->pch_path, NULL }));
	if (work_asks(work, THEROCK_TAG_PRECOMPILE))
		TRY(therock_list_add_all(ctx, options, emit));
	if (work_asks(work, THEROCK_TAG_SOURCE_DIR))
		TRY(therock_list_addf(ctx, options, "-ffile-prefix-map=%s=", work->cwd_path));
	TRY(collect(work, THEROCK_TAG_OPTION, options));
	TRY(therock_sprintf(ctx, &mark, "%s" SCRATCH_SYSTEM_MARK, work->scratch_path));
	TRY(therock_dir_make(ctx, mark, 0700));

	/*
	 * After the last -I, and not at the very end, where an option may be waiting for its value.
	 */
	size_t place = 0;
	for (size_t i = 0; i < options->count; i++)
		if (therock_after(options->items[i], "-I") &&
		    !(i && therock_after(options->items[i - 1], "-X")))
			place = i + (options->items[i][2] ? 1 : 2);
	TRY(therock_list_addf(ctx, options, "-I%s", mark));
	for (size_t i = options->count - 1; i > (place < options->count ? place : 0); i--) {
		char *const later = options->items[i];

		options->items[i] = options->items[i - 1];
		options->items[i - 1] = later;
	}
	return THEROCK_OK;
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

/* comgr has removed its files by now; the built-in header alone takes most of this much. */
static bool is_full(const char *dir)
{
	struct statvfs space;

	return statvfs(dir, &space) == 0 && space.f_blocks && space.f_bavail * space.f_frsize < MIB;
}

static therock_status run_compiler(struct work *work, void *program, const therock_list *options,
				   int *result)
{
	const uint64_t start = therock_now_ms();

	worker_announce(THEROCK_STAGE_COMPILE);
	scratch_begin();
	trace_begin(work);
	intercept_for(work);
	*result = hiprtc.compile(program, (int)options->count, therock_list_items(options));
	intercept_for(NULL);
	trace_end();
	therock_record_add_number(&work->reply, THEROCK_TAG_COST, therock_now_ms() - start);
	TRY(fetch(work, program, &hiprtc.log, &work->log));
	errno = *result && !work->shortage && is_full(work->scratch) ? ENOSPC : work->shortage;
	if (errno == ENOSPC || errno == EDQUOT)
		return FAIL(
			work->ctx, THEROCK_E_IO,
			"the compiler cannot write in %s: %m\n  set TMPDIR to a directory with more room",
			work->scratch);
	return errno ? FAIL(work->ctx, THEROCK_E_IO, "the compiler cannot open a file: %m")
		     : THEROCK_OK;
}

static therock_status make_code(struct work *work, void *program, const therock_list *options)
{
	const bool verbatim = work_asks(work, THEROCK_TAG_VERBATIM);
	int result;

	worker_announce(THEROCK_STAGE_NAMES);
	EACH_RECORD(expression, work->request, THEROCK_TAG_EXPRESSION)
		TRY(check(work, hiprtc.add_expression(program, expression.data)));
	TRY(run_compiler(work, program, options, &result));
	TRY(check(work, result));
	worker_announce(THEROCK_STAGE_NAMES);
	EACH_RECORD(expression, work->request, THEROCK_TAG_EXPRESSION) {
		const char *name = NULL;

		result = hiprtc.lowered_name(program, expression.data, &name);
		if (!verbatim)
			TRY(check(work, result));
		therock_record_puts(&work->reply, THEROCK_TAG_LOWERED, result || !name ? "" : name);
	}
	worker_announce(THEROCK_STAGE_CODE);

	size_t size = 0;
	const bool is_bitcode = verbatim && hiprtc.bitcode.size && hiprtc.bitcode.get &&
				hiprtc.bitcode.size(program, &size) == 0 && size;
	return fetch(work, program, is_bitcode ? &hiprtc.bitcode : &hiprtc.code, &work->code);
}

/* hipRTC fails in any case, since scratch.c takes the header away from it. */
static therock_status make_header(struct work *work, void *program, const therock_list *options)
{
	int result;

	TRY(run_compiler(work, program, options, &result));
	return work->code.size
		       ? THEROCK_OK
		       : FAIL(work->ctx, THEROCK_E_COMPILE, "hipRTC gave no precompiled header");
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

	TRY(list_options(work, &options));
	TRY(check_target(work));
	TRY(create(work, &program));
	if (work_asks(work, THEROCK_TAG_PRECOMPILE))
		TRY(make_header(work, program, &options));
	else
		TRY(make_code(work, program, &options));
	if (check_comgr(work->ctx) != THEROCK_OK) {
		worker_announce(THEROCK_STAGE_START);
		return THEROCK_E_NO_ROCM;
	}
	therock_record_add(&work->reply, THEROCK_TAG_CODE, work->code.data, work->code.size);
	return THEROCK_OK;
}
