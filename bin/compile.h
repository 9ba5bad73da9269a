/* SPDX-License-Identifier: MIT */
/* What the two halves of therock compile share. */
#ifndef THEROCK_BIN_COMPILE_H
#define THEROCK_BIN_COMPILE_H

#include "cli.h"

enum emit {
	EMIT_HSACO,
	EMIT_BUNDLE,
	EMIT_C_HEADER
};

/* A file to write, and the run of jobs whose code it holds. */
struct output {
	const char *source;
	char *path; /* "-" is stdout */
	size_t first_job;
	size_t job_count;
	bool written;
};

struct build {
	struct cli *cli;
	enum emit emit;
	const char *name;
	const char *output_file;
	const char *output_dir;
	const char *depfile;
	const char *depfile_target;
	bool phony_headers;
	therock_batch *batch;
	struct output *outputs;
	size_t output_count;
};

/* Adds the outputs of a source, whose jobs are the last of the batch from first_job on. */
void build_add_outputs(struct build *build, const char *source, size_t first_job);

/* Refuses outputs that are one file, or a source. */
void build_check_outputs(struct build *build);

/*
 * Prints each job's messages, and writes each output whose jobs succeeded. Gives the exit status.
 */
int build_write(struct build *build);

void build_print_json(const struct build *build);
void build_clear(struct build *build);

#endif
