/* SPDX-License-Identifier: MIT */
/*
 * Collects what a compile depends on.
 *
 * Before each step, clang's driver probes hundreds of paths to find the machine's C and C++
 * headers. Those count only if the compile then looks for a header among them, or the user named
 * them. Everything that a step itself touches counts.
 */
#include "worker.h"

#include "core/map.h"
#include "core/path.h"
#include "core/text.h"
#include "rtc/input.h"
#include "rtc/lexer.h"
#include "rtc/words.h"

#include <fcntl.h>

struct seen {
	struct therock_input input;
	enum access access; /* the deepest so far */
	bool counts;        /* even if no system header is looked for */
	bool unreadable;
	char path[];
};

static struct {
	struct work *work;
	bool working; /* else the driver runs */
	bool has_worked;
	bool sought_system_header;
	bool failed; /* for lack of memory */
	const char *uncacheable;
	uint64_t header_bytes;
	struct therock_map paths;
	struct seen **order;
	size_t count;
	struct therock_map records;
	struct therock_words *words; /* NULL unless they are wanted */
} trace;

void trace_step(bool working)
{
	trace.working = working;
	trace.has_worked |= working;
}

void trace_uncacheable(const char *why)
{
	trace.uncacheable = why;
}

void trace_record(enum therock_tag tag, const char *text)
{
	therock_ctx *const ctx = trace.work->ctx;
	AUTO_FREE char *key = NULL;

	trace.sought_system_header |= tag == THEROCK_TAG_SOUGHT;
	trace.failed |= therock_sprintf(ctx, &key, "%d %s", tag, text) != THEROCK_OK;
	if (trace.failed || therock_map_get(&trace.records, key))
		return;
	therock_record_puts(&trace.work->reply, tag, text);
	if (therock_map_add(ctx, &trace.records, key, key) == THEROCK_OK)
		key = NULL;
	else
		trace.failed = true;
}

/* In a macro, __FILE__ is there for a message, and so would show in the code. */
static bool computes_with_own_name(struct therock_span text)
{
	struct therock_lexer lexer = { .rest = text };

	if (!therock_span_has(text, "__FILE__"))
		return false;
	for (struct therock_token token; therock_lexer_next(&lexer, &token);)
		if (!token.directive.data && therock_span_is(token.text, "__FILE__"))
			return true;
	return false;
}

static size_t occurrences(struct therock_span text, const char *word)
{
	size_t count = 0;

	for (const char *at = text.data; at && (at = strstr(at, word)); at++)
		count++;
	return count;
}

/* Whether text sets, while it is precompiled, what clang would forget; or uses that afterwards. */
static bool spans_pch(struct therock_span text)
{
	if (trace.work->pch_path)
		return occurrences(text, "pop_macro") > occurrences(text, "push_macro");
	return work_asks(trace.work, THEROCK_TAG_PRECOMPILE) &&
	       (occurrences(text, "pragma clang section") ||
		occurrences(text, "pragma clang deprecated") ||
		occurrences(text, "__BASE_FILE__") ||
		occurrences(text, "visibility push") > occurrences(text, "visibility pop"));
}

static void scan(struct therock_span text, const char *path, bool is_header)
{
	if (trace.words && (is_header || work_asks(trace.work, THEROCK_TAG_PRECOMPILE)))
		therock_words_add(trace.words, text);
	if (spans_pch(text))
		trace_record(THEROCK_TAG_SPANS_PCH, "");
	trace.header_bytes += is_header ? text.size : 0;
	EACH_RECORD(base, trace.work->request, THEROCK_TAG_BASE)
		if (base.size &&
		    (therock_span_has(text, base.data) ||
		     (therock_path_below(path, base.data) && computes_with_own_name(text))))
			trace_record(THEROCK_TAG_NAMES_BASE, "");
}

void trace_text(struct therock_span text, bool is_header)
{
	scan(text, "", is_header);
}

/* As -I/a/b names /a/b, and --sysroot=/a names all that is below it. */
static bool names(const char *setting, const char *path)
{
	const char *const dir = strchr(setting, '/');

	return dir && (strstr(dir, path) || therock_after(path, dir));
}

static bool is_users_own(const char *path)
{
	if (*path != '/' || therock_ends_with(path, ".cfg"))
		return true;
	EACH_RECORD(option, trace.work->request, THEROCK_TAG_OPTION)
		if (names(option.data, path))
			return true;
	for (char *const *variable = environ; *variable; variable++)
		if (!therock_after(*variable, "PATH=") && !therock_after(*variable, "LD_") &&
		    names(*variable, path))
			return true;
	return false;
}

static struct seen *add_seen(const char *path)
{
	therock_ctx *const ctx = trace.work->ctx;
	AUTO_FREE struct seen *seen = calloc(1, sizeof *seen + strlen(path) + 1);

	if (!seen || GROW(ctx, trace.order, trace.count) != THEROCK_OK)
		return NULL;
	seen->input.path = memcpy(seen->path, path, strlen(path) + 1);
	if (therock_map_add(ctx, &trace.paths, seen->path, seen) != THEROCK_OK)
		return NULL;
	trace.order[trace.count++] = seen;
	return TAKE(seen);
}

static void observe(struct seen *seen, enum access access, bool is_new)
{
	static const enum therock_input_kind wanted[] = { [ACCESS_PROBE] = THEROCK_INPUT_PRESENT,
							  [ACCESS_READ] = THEROCK_INPUT_FILE,
							  [ACCESS_LIST] = THEROCK_INPUT_ALL_NAMES };
	AUTO_BUFFER struct therock_buffer text = { 0 };
	const bool was_absent = seen->input.kind == THEROCK_INPUT_ABSENT;
	const bool is_header = trace.working && access == ACCESS_READ;

	seen->access = access;
	seen->input = (struct therock_input){ wanted[access], is_header, .path = seen->path };
	seen->unreadable = !therock_input_observe(AT_FDCWD, NULL, &seen->input, &text);
	trace.failed |= text.failed;
	if (!is_new && was_absent != (seen->input.kind == THEROCK_INPUT_ABSENT))
		trace_uncacheable("a header changed during the compile");
	if (is_header && text.size)
		scan(therock_span_of(&text), seen->path, true);
}

/* What LLVM and HIP's runtime ask of the kernel, as to choose random names or count threads. */
static bool is_machine_query(const char *path)
{
	return strcmp(path, "/dev/null") == 0 || strcmp(path, "/dev/urandom") == 0 ||
	       strcmp(path, "/proc/cpuinfo") == 0 || strcmp(path, "/proc/self/fd") == 0 ||
	       strcmp(path, "/proc/self/exe") == 0 || therock_after(path, "/sys/devices/system/") ||
	       (!trace.working && therock_after(path, "/proc/"));
}

void trace_path(const char *path, enum access access)
{
	struct seen *seen = therock_map_get(&trace.paths, path);
	const bool is_new = !seen;

	if (!*path || strcmp(path, "/") == 0 || is_machine_query(path))
		return;
	if (access == ACCESS_WRITE) {
		trace_uncacheable("an option makes the compiler write a file");
		return;
	}
	if (is_new && !(seen = add_seen(path))) {
		trace.failed = true;
		return;
	}
	seen->counts |= trace.working || (is_new && is_users_own(path));
	if (is_new || access > seen->access ||
	    (access == ACCESS_READ && trace.working && !seen->input.header))
		observe(seen, access, is_new);
}

void trace_begin(struct work *work)
{
	trace.work = work;
	if (work_asks(work, THEROCK_TAG_WANT_WORDS)) {
		trace.words = calloc(1, sizeof *trace.words);
		trace.failed |= !trace.words;
	}
	/* A -D may name another. */
	if (trace.words && work_asks(work, THEROCK_TAG_PRECOMPILE))
		EACH_RECORD(option, work->request, THEROCK_TAG_OPTION)
			therock_words_add(trace.words,
					  (struct therock_span){ option.data, option.size });
	if (trace.words)
		therock_words_add(trace.words,
				  therock_record_span(work->request, THEROCK_TAG_LATE_MACROS));
}

static therock_status add_inputs(void)
{
	AUTO_FREE struct therock_input *inputs = calloc(trace.count + 1, sizeof *inputs);
	size_t count = 0;

	if (!inputs)
		return FAIL_MEMORY(trace.work->ctx);
	for (size_t i = 0; i < trace.count; i++) {
		const struct seen *const seen = trace.order[i];
		struct therock_input now = seen->input;

		if (!seen->counts && !trace.sought_system_header)
			continue;
		if (seen->unreadable)
			trace_uncacheable("it reads something that is not a plain, readable file");
		else if (!therock_input_observe(AT_FDCWD, NULL, &now, NULL) ||
			 !therock_input_same(&now, &seen->input) || now.inode != seen->input.inode)
			trace_uncacheable("a header changed during the compile");
		inputs[count++] = seen->input;
	}
	return compress_inputs(trace.work, inputs, count);
}

void trace_end(void)
{
	struct therock_buffer *const reply = &trace.work->reply;

	reply->failed |= trace.failed || add_inputs() != THEROCK_OK;
	if (!trace.has_worked)
		trace_uncacheable("the files that this compiler reads cannot be traced");
	if (trace.uncacheable)
		therock_record_puts(reply, THEROCK_TAG_UNCACHEABLE, trace.uncacheable);
	if (trace.words)
		therock_record_add(reply, THEROCK_TAG_WORDS, trace.words, sizeof *trace.words);
	therock_record_add_number(reply, THEROCK_TAG_HEADER_BYTES, trace.header_bytes);
	therock_map_clear(&trace.paths, free);
	therock_map_clear(&trace.records, free);
	free(trace.order);
	free(trace.words);
	memset(&trace, 0, sizeof trace);
}
