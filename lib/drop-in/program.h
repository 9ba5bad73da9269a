/* SPDX-License-Identifier: MIT */
/* A hiprtcProgram. Each function returns what hipRTC's function of that name would. */
#ifndef THEROCK_DROP_IN_PROGRAM_H
#define THEROCK_DROP_IN_PROGRAM_H

#include "drop-in/library.h"

struct program;

int program_create(const struct library *library, void **handle, const char *source,
		   const char *name, int header_count, const char *const *texts,
		   const char *const *names);

/* Locks the program that has this handle. NULL if we gave out no such handle. */
struct program *program_acquire(const void *handle);
void program_release(struct program *program);
DEFINE_AUTO(struct program, program_release)
#define AUTO_RELEASE AUTO(program_releasep)

/* These take a locked program. The first also releases it. */
int program_destroy(struct program *program);
int program_add_expression(struct program *program, const char *expression);
int program_compile(struct program *program, int count, const char *const *options);
int program_lowered_name(struct program *program, const char *expression, const char **name);
int program_size(struct program *program, enum output output, size_t *size);
int program_get(struct program *program, enum output output, char *data);

/*
 * The process may now call a function that we do not know. So hipRTC compiles each program that we
 * have compiled, and all later ones.
 */
void programs_hand_over(void);

#endif
