/* SPDX-License-Identifier: MIT */
/*
 * Stands in for hipRTC and comgr while memory.c fails hundreds of allocations, each of which would
 * otherwise cost a real compile. Every program gives the bytes of the file "code".
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define SUCCEEDS(name)    \
	int name(void)    \
	{                 \
		return 0; \
	}
#define GIVES(name, data, length)                              \
	int hiprtcGet##name##Size(void *program, size_t *size) \
	{                                                      \
		*size = length;                                \
		return !program;                               \
	}                                                      \
	int hiprtcGet##name(void *program, char *room)         \
	{                                                      \
		memcpy(room, data, length);                    \
		return !program;                               \
	}

static char code[1 << 16];
static size_t code_size;

SUCCEEDS(amd_comgr_create_action_info)
SUCCEEDS(amd_comgr_action_info_set_isa_name)
SUCCEEDS(amd_comgr_destroy_action_info)
SUCCEEDS(hiprtcAddNameExpression)
SUCCEEDS(hiprtcGetLoweredName)
SUCCEEDS(hiprtcDestroyProgram)
SUCCEEDS(hiprtcGetErrorString)
GIVES(ProgramLog, "warning: kept", 13)
GIVES(Code, code, code_size)
GIVES(Bitcode, "CPCH", 4)

int hiprtcCreateProgram(void **program)
{
	FILE *const file = fopen("code", "r");

	*program = code;
	code_size = fread(code, 1, sizeof code, file);
	return fclose(file);
}

/* It looks at the first -I as clang would, so that the worker takes it for traceable. */
int hiprtcCompileProgram(void *program, int count, const char **options)
{
	struct stat status;

	return !program || !count || stat(options[0] + 2, &status) == 0 ||
	       open(options[0] + 2, O_RDONLY) >= 0;
}
