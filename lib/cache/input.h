/* SPDX-License-Identifier: MIT */
/* What a compile found in the file system. Its result holds for as long as all of that does. */
#ifndef THEROCK_CACHE_INPUT_H
#define THEROCK_CACHE_INPUT_H

#include "cache/record.h"
#include "core/hash.h"

#include <sys/stat.h>

enum therock_input_kind {
	THEROCK_INPUT_FILE = 1,      /* checked by its whole content */
	THEROCK_INPUT_ABSENT = 2,    /* looked for, and not there */
	THEROCK_INPUT_DIRECTORY = 3, /* where a header might have been */
	/* Part of the compiler, and too large to read: checked by size, time and both its ends. */
	THEROCK_INPUT_LIBRARY = 4,
};

struct therock_input {
	enum therock_input_kind kind;
	uint64_t size;
	uint64_t modified; /* in nanoseconds */
	uint64_t stamp;    /* therock_stamp() */
	struct therock_digest digest;
	const char *path; /* borrowed */
};

/* Whether a file name, such as libLLVM.so.19.1, is that of a library that shapes the code. */
bool therock_is_compiler_library(const char *name);

uint64_t therock_modified(const struct stat *status);

/* A number that changes whenever the file is written or replaced, whatever its mtime is set to. */
uint64_t therock_stamp(const struct stat *status);

/*
 * Describes what is at path now. False if that is none of the kinds, or cannot be read. It calls
 * none of the functions that the worker intercepts.
 */
bool therock_input_observe(const char *path, bool library, struct therock_input *input);

/* Whether the file system still agrees with input. */
bool therock_input_holds(const struct therock_input *input);

void therock_input_add(struct therock_buffer *records, const struct therock_input *input);

/* Takes the next input off the front of *rest. A malformed one has kind 0, and never holds. */
bool therock_input_next(struct therock_span *rest, struct therock_input *input);

#endif
