/* SPDX-License-Identifier: MIT */
/*
 * What the compiler finds in its scratch directory.
 *
 * For each step comgr makes a directory comgr-X there, with the source in input/ and the headers in
 * memory in include/. Clang looks in input/ for what the source includes in quotes, so such a
 * lookup is answered from the directory that the source really is in.
 */
#include "worker.h"

#include "core/file.h"
#include "core/hash.h"
#include "core/output.h"
#include "core/path.h"
#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>

#define PCH_MAGIC "CPCH"

/* The name of the comgr-X that has the source, with a first slash; empty until there is one. */
static char first_step[NAME_MAX + 2];

/* A path below a comgr-X. */
struct place {
	struct work *work;
	const char *path;
	enum access access;
	bool in_first_step;
	bool is_old;       /* it comes from the precompiled header, whose directories are gone */
	const char *below; /* from the slash after comgr-X on */
};

void scratch_begin(void)
{
	first_step[0] = '\0';
}

/* Gives room, or NULL if the path is too long. */
static PRINTF(2, 3) const char *format_path(char room[PATH_MAX], const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const int length = vsnprintf(room, PATH_MAX, format, args);
	va_end(args);
	return length >= 0 && length < PATH_MAX ? room : NULL;
}

static bool exists(const char *path)
{
	return path && access(path, F_OK) == 0;
}

/* Whether a path, read as text, goes more than levels above where it starts. */
static bool climbs(const char *path, long levels)
{
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && path[0] == '.' && path[1] == '.')
			levels--;
		else if (length != 1 || path[0] != '.')
			levels++;
		if (levels < 0)
			return true;
	}
	return false;
}

static void trace_content(const struct place *place, const char *path, bool is_header)
{
	AUTO_BUFFER struct therock_buffer text = { 0 };

	if (place->access != ACCESS_READ || !therock_is_file(path))
		return;
	if (therock_file_read(place->work->ctx, path, THEROCK_MAX_RECORDS, &text) == THEROCK_OK)
		trace_text(therock_span_of(&text), is_header);
	else
		trace_uncacheable("the worker could not read the program again");
}

static const char *in_memory(const struct place *place, const char *name, char room[PATH_MAX])
{
	trace_record(THEROCK_TAG_LOOKUP, name);
	return climbs(name, 1) ? NULL
			       : format_path(room, "%s%s/include/%s", place->work->scratch,
					     first_step, name);
}

static const char *resolve_header(const struct place *place, const char *name, char room[PATH_MAX])
{
	if (strcmp(name, THEROCK_BUILT_IN_HEADER) == 0)
		return place->is_old ? NULL : place->path;

	/* An old one must be the same file as the new one, or #pragma once would not see it. */
	const char *const path = in_memory(place, name, room);
	if (path)
		trace_content(place, path, true);
	return path;
}

/*
 * Gives a file that includes the real one. Were that opened in its place, __FILE__ would be a path
 * in the scratch directory, whose name is random.
 */
static const char *forwarder(const struct place *place, const char *real, char room[PATH_MAX])
{
	const struct work *const work = place->work;
	AUTO_FREE char *text = NULL;

	if (!format_path(room, "%s/forward-%s", work->scratch,
			 therock_hash_hex(therock_hash(real, strlen(real))).text))
		return NULL;
	if (exists(room) ||
	    (therock_sprintf(work->ctx, &text,
			     "#line 1 \"" THEROCK_FORWARDER "\"\n#include \"%s%s\"\n",
			     *real == '/' ? "" : work->cwd_path, real) == THEROCK_OK &&
	     therock_file_write(work->ctx, room, text, strlen(text), 0600, 0) == THEROCK_OK))
		return room;
	/* Going on would find another header of that name. */
	fprintf(stderr, THEROCK_WORKER_NAME ": %s\n", therock_error_message(work->ctx));
	_exit(EXIT_FAILURE);
}

/* #embed needs the file's own bytes, and an #include cannot name every path. */
static bool can_forward(const struct work *work, const char *real)
{
	const char *const source = therock_record_text(work->request, THEROCK_TAG_SOURCE);

	if (strpbrk(real, "\"\n\r\\") || strstr(real, "??"))
		return false;
	for (const char *at = source; (at = strstr(at, "embed")); at++) {
		const char *before = at;

		while (before > source && (before[-1] == ' ' || before[-1] == '\t'))
			before--;
		if (before > source && before[-1] == '#')
			return false;
	}
	return true;
}

static const char *resolve_beside_source(const struct place *place, const char *name,
					 char room[PATH_MAX])
{
	const char *const dir = therock_record_text(place->work->request, THEROCK_TAG_SOURCE_DIR);
	char real[PATH_MAX];

	trace_record(THEROCK_TAG_USES_SOURCE_DIR, "");
	if (!dir)
		return climbs(name, 1) ? NULL : place->path;

	/* A header in memory comes first, as it does in hipRTC. Clang finds it next. */
	const char *const header = in_memory(place, name, room);
	if ((header && therock_is_file(header)) ||
	    !format_path(real, "%s%s%s", dir, therock_ends_with(dir, "/") ? "" : "/", name))
		return NULL;
	if (exists(real) && !therock_is_dir(real) && can_forward(place->work, real)) {
		trace_path(real, ACCESS_PROBE);
		return forwarder(place, real, room);
	}
	trace_path(real, place->access);
	return format_path(room, "%s", real);
}

static const char *resolve_input(const struct place *place, const char *name, char room[PATH_MAX])
{
	if (place->is_old)
		return NULL;
	if (climbs(name, 0) || !exists(place->path))
		return place->in_first_step ? resolve_beside_source(place, name, room) : NULL;
	/* The driver only checks that its input is there. */
	if (place->access != ACCESS_READ)
		return place->path;
	trace_step(true);
	if (place->in_first_step) {
		trace_record(THEROCK_TAG_NAME, place->path);
		trace_content(place, place->path, false);
	}
	return place->path;
}

/*
 * comgr is about to read the precompiled header, which it takes for the output that it asked for.
 */
static const char *resolve_output(const struct place *place)
{
	struct work *const work = place->work;

	if (place->access != ACCESS_READ || !place->in_first_step || work->code.size ||
	    !work_asks(work, THEROCK_TAG_PRECOMPILE))
		return place->path;
	if (therock_file_read(work->ctx, place->path, THEROCK_MAX_RECORDS, &work->code) !=
		    THEROCK_OK ||
	    !therock_after(work->code.data, PCH_MAGIC))
		therock_buffer_clear(&work->code);
	/* That ends the compile, whose later steps could only fail. */
	return work->code.size ? NULL : place->path;
}

static const char *resolve_in_step(struct work *work, const char *path, const char *step,
				   enum access access, char room[PATH_MAX])
{
	const int length = 1 + (int)strcspn(step + 1, "/");
	struct place place = { work, path, access, .below = step + length };
	const char *name;

	if (access == ACCESS_WRITE) {
		if (!first_step[0])
			snprintf(first_step, sizeof first_step, "%.*s", length, step);
		if (therock_after(place.below, "/input/"))
			trace_step(false);
		return path;
	}
	if (!first_step[0])
		return path;
	place.in_first_step = therock_path_below(step, first_step) != NULL;
	place.is_old = !place.in_first_step &&
		       !exists(format_path(room, "%s%.*s", work->scratch, length, step));
	if ((name = therock_after(place.below, "/input/")))
		return resolve_input(&place, name, room);
	if (strcmp(place.below, "/include") == 0 && place.is_old)
		return format_path(room, "%s%s/include", work->scratch, first_step);
	if ((name = therock_after(place.below, "/include/")) &&
	    (place.in_first_step || place.is_old))
		return resolve_header(&place, name, room);
	if (therock_after(place.below, "/output/"))
		return resolve_output(&place);
	return climbs(place.below, 0) ? NULL : path;
}

/* Each directory below the mark seems to exist, so that clang goes on to ask for the whole name. */
static const char *resolve_mark(const struct work *work, const char *below, enum access access,
				char room[PATH_MAX])
{
	if (*below)
		trace_record(THEROCK_TAG_SOUGHT, below + 1);
	return access == ACCESS_PROBE ? format_path(room, "%s" SCRATCH_SYSTEM_MARK, work->scratch)
				      : NULL;
}

const char *scratch_resolve(struct work *work, const char *path, enum access access,
			    char room[PATH_MAX])
{
	const char *inside = therock_path_below(path, work->scratch_path);
	const char *below;

	if (!inside)
		inside = therock_path_below(path, work->scratch);
	if (!inside) {
		below = therock_after(path, THEROCK_PROC_CWD);
		if (!therock_after(path, THEROCK_PROC_FD))
			trace_path(below ? below : path, access);
		return path;
	}
	if ((below = therock_path_below(inside, SCRATCH_SYSTEM_MARK)))
		return resolve_mark(work, below, access, room);
	if (therock_after(inside, "/comgr-"))
		return resolve_in_step(work, path, inside, access, room);
	/* The late macros are included from here, but include nothing. */
	return climbs(inside, 0) ? NULL : path;
}
