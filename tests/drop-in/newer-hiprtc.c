/* SPDX-License-Identifier: MIT */
/*
 * Stands for a later hipRTC: the library that it is linked to, with one more function that takes a
 * program. Built with CALLER, it is a program that calls that function, directly or by dlsym().
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

typedef int size_fn(void *program, size_t *size);
typedef int create_fn(void **, const char *, const char *, int, void *, void *);

size_fn hiprtcGetFutureSize;
create_fn hiprtcCreateProgram;

#ifdef CALLER
int hiprtcCompileProgram(void *, int, const char *const *);

int main(void)
{
	void *program = NULL;
	size_t size = 0;

	if (hiprtcCreateProgram(&program, "__global__ void k() {}", "k.hip", 0, NULL, NULL) ||
	    hiprtcCompileProgram(program, 1, (const char *const[]){ "--offload-arch=gfx90a" }))
		return 1;
#ifdef DIRECT
	hiprtcGetFutureSize(program, &size);
#else
	((size_fn *)dlsym(RTLD_DEFAULT, "hiprtcGetFutureSize"))(program, &size);
#endif
	puts(size ? "compiled" : "not compiled");
	return 0;
}
#else
int hiprtcCreateProgram(void **program, const char *source, const char *name, int count,
			void *texts, void *names)
{
	return ((create_fn *)dlsym(RTLD_NEXT, __func__))(program, source, name, count, texts,
							 names);
}

int hiprtcGetFutureSize(void *program, size_t *size)
{
	return ((size_fn *)dlsym(RTLD_NEXT, "hiprtcGetCodeSize"))(program, size);
}
#endif
