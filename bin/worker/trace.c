/* SPDX-License-Identifier: MIT */
/*
 * Finds out what a compile depends on, by standing in for the functions of libc through which clang
 * looks up files and the date. A depfile would not do: it lacks the places where a header was
 * looked for in vain, and says nothing of what a header held when it was read.
 *
 * If the compiler ever comes to use other functions, the trace misses its own landmarks, and no
 * result is cached.
 */
#include "worker.h"

#include "cache/input.h"
#include "core/path.h"
#include "core/text.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <time.h>

static struct {
	pthread_mutex_t lock;
	const struct work *work; /* NULL between compiles */
	/* Clang is looking for headers. Before that its driver probes hundreds of other paths. */
	bool searching;
	bool saw_mark;
	bool saw_read;
	const char *uncacheable;
	void *seen; /* a tsearch() tree of paths */
	struct therock_buffer inputs;
	struct therock_buffer libraries;
} trace = { .lock = PTHREAD_MUTEX_INITIALIZER };

enum access {
	PROBE,
	READ,
	WRITE
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void add_input(const char *path, enum access access)
{
	struct therock_input input;

	if (tfind(path, &trace.seen, compare_paths))
		return;
	if (!therock_input_observe(path, false, &input)) {
		trace.uncacheable = "it reads something that is not a plain, readable file";
		return;
	}
	/* What matters of a directory on the way to a header shows in the header's own entry. */
	if (input.kind == THEROCK_INPUT_DIRECTORY && access == PROBE)
		return;

	char *const copy = strdup(path);
	trace.inputs.failed |= !copy || !tsearch(copy, &trace.seen, compare_paths);
	therock_input_add(&trace.inputs, &input);
}

/* Such as a response file, which the driver reads. */
static bool named_by_option(const char *path)
{
	struct therock_record option;

	for (struct therock_span rest = trace.work->request;
	     therock_record_next(&rest, THEROCK_TAG_OPTION, &option);)
		if (strstr(option.data, therock_path_base(path)))
			return true;
	for (char **variable = environ; *variable; variable++)
		if (strstr(*variable, therock_path_base(path)))
			return true;
	return false;
}

static void note_scratch(const char *path, enum access access)
{
	if (therock_ends_with(path, TRACE_MARK))
		trace.saw_mark = trace.searching = true;
	trace.saw_read |= access == READ;
	/* comgr is setting up its next step. */
	if (access == WRITE && strstr(path, "/input/"))
		trace.searching = false;
}

static void classify(const char *path, enum access access)
{
	if (strstr(path, "/" THEROCK_SCRATCH_PREFIX))
		note_scratch(path, access);
	else if (!*path || therock_after(path, "/proc/self/fd/") ||
		 strcmp(path, "/dev/null") == 0 || strcmp(path, "/dev/urandom") == 0)
		return;
	else if (access == WRITE)
		trace.uncacheable = "an option makes the compiler write a file";
	else if (trace.searching || therock_after(path, THEROCK_BUILT_IN_HEADER) ||
		 (access == READ && named_by_option(path)))
		add_input(path, access);
}

static __attribute__((unused)) void note(const char *path, enum access access)
{
	const int saved = errno;

	pthread_mutex_lock(&trace.lock);
	if (trace.work)
		classify(path, access);
	pthread_mutex_unlock(&trace.lock);
	errno = saved;
}

/* ROCm is 64-bit only, and elsewhere these names have several meanings. */
#ifdef __LP64__
#define STAND_IN(name) __asm__(#name) __attribute__((visibility("default"), used))

int traced_open(const char *path, int flags, ...) STAND_IN(open);
int traced_open64(const char *path, int flags, ...) STAND_IN(open64);
int traced_stat(const char *path, struct stat *status) STAND_IN(stat);
int traced_stat64(const char *path, struct stat *status) STAND_IN(stat64);
int traced_xstat(int version, const char *path, struct stat *status) STAND_IN(__xstat);
int traced_xstat64(int version, const char *path, struct stat *status) STAND_IN(__xstat64);
struct tm *traced_localtime(const time_t *time) STAND_IN(localtime);

static int open_and_note(const char *path, int flags, va_list args)
{
	const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;

	note(path, (flags & O_ACCMODE) == O_RDONLY ? READ : WRITE);
	return openat(AT_FDCWD, path, flags, has_mode ? va_arg(args, mode_t) : 0);
}

#define DEFINE_OPEN(name)                                        \
	int name(const char *path, int flags, ...)               \
	{                                                        \
		va_list args;                                    \
		va_start(args, flags);                           \
		const int fd = open_and_note(path, flags, args); \
		va_end(args);                                    \
		return fd;                                       \
	}
DEFINE_OPEN(traced_open)
DEFINE_OPEN(traced_open64)

int traced_stat(const char *path, struct stat *status)
{
	note(path, PROBE);
	return fstatat(AT_FDCWD, path, status, 0);
}

int traced_stat64(const char *path, struct stat *status)
{
	return traced_stat(path, status);
}

/* What stat() became in a library that was built against glibc 2.32 or older. */
int traced_xstat(int version, const char *path, struct stat *status)
{
	(void)version;
	return traced_stat(path, status);
}

int traced_xstat64(int version, const char *path, struct stat *status)
{
	return traced_xstat(version, path, status);
}

/* Clang comes here to expand a macro of the time, unless SOURCE_DATE_EPOCH fixes that. */
struct tm *traced_localtime(const time_t *time)
{
	static struct tm parts;

	pthread_mutex_lock(&trace.lock);
	trace.uncacheable = "it uses __DATE__, __TIME__ or __TIMESTAMP__";
	pthread_mutex_unlock(&trace.lock);
	return localtime_r(time, &parts);
}
#endif

void trace_begin(const struct work *work)
{
	pthread_mutex_lock(&trace.lock);
	trace.work = work;
	trace.searching = trace.saw_mark = trace.saw_read = false;
	trace.uncacheable = NULL;
	/* With a precompiled header clang does not look, but the result stands for one that did. */
	add_input("./" THEROCK_BUILT_IN_HEADER, READ);
	pthread_mutex_unlock(&trace.lock);
}

static bool inputs_untouched(void)
{
	struct therock_input then;
	struct therock_input now;

	for (struct therock_span rest = therock_span_of(&trace.inputs);
	     therock_input_next(&rest, &then);)
		if (!therock_input_observe(then.path, false, &now) || now.kind != then.kind ||
		    now.stamp != then.stamp ||
		    memcmp(&now.digest, &then.digest, sizeof now.digest) != 0)
			return false;
	return true;
}

void trace_end(struct work *work)
{
	pthread_mutex_lock(&trace.lock);
	trace.work = NULL;
	if (!trace.saw_mark || !trace.saw_read)
		trace.uncacheable = "the files that this compiler reads cannot be traced";
	else if (!inputs_untouched())
		trace.uncacheable = "a header changed during the compile";
	if (trace.uncacheable)
		therock_record_puts(&work->reply, THEROCK_TAG_UNCACHEABLE, trace.uncacheable);
	work->reply.failed |= trace.inputs.failed;
	therock_buffer_add(&work->reply, trace.inputs.data, trace.inputs.size);
	therock_buffer_clear(&trace.inputs);
	tdestroy(TAKE(trace.seen), free);
	pthread_mutex_unlock(&trace.lock);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused)
{
	struct therock_input input;

	(void)size, (void)unused;
	if (!therock_is_compiler_library(therock_path_base(library->dlpi_name)))
		return 0;
	for (struct therock_span rest = therock_span_of(&trace.libraries);
	     therock_input_next(&rest, &input);)
		if (strcmp(input.path, library->dlpi_name) == 0)
			return 0;
	/* One that was replaced as it was loaded gets an entry that can never hold. */
	if (!therock_input_observe(library->dlpi_name, true, &input) ||
	    input.kind != THEROCK_INPUT_LIBRARY)
		input.kind = 0;
	therock_input_add(&trace.libraries, &input);
	return 0;
}

therock_status trace_libraries(therock_ctx *ctx)
{
	const char *comgr = NULL;
	struct therock_input input;

	dl_iterate_phdr(note_library, NULL);
	TRY(therock_buffer_check(ctx, &trace.libraries));
	for (struct therock_span rest = therock_span_of(&trace.libraries);
	     therock_input_next(&rest, &input);) {
		if (!therock_after(therock_path_base(input.path), "libamd_comgr."))
			continue;
		if (comgr)
			return FAIL(ctx, THEROCK_E_NO_ROCM,
				    "hipRTC passed over the install's %s, and took %s", comgr,
				    input.path);
		comgr = input.path;
	}
	return THEROCK_OK;
}

void trace_add_libraries(struct work *work)
{
	therock_buffer_add(&work->reply, trace.libraries.data, trace.libraries.size);
}
