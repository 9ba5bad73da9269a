/* SPDX-License-Identifier: MIT */
/*
 * plain COMGR HIPRTC OUTPUT SOURCE... -- OPTION...
 *
 * hipRTC with nothing of ours: what the tests compare bytes with, and the benchmarks time. For each
 * source it prints the milliseconds that the compile took.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *hiprtc;

static void *function(const char *name)
{
	void *const address = dlsym(hiprtc, name);

	if (!address)
		errx(1, "%s", dlerror());
	return address;
}

#define CALL(name, types, ...)                                 \
	if (((int(*) types)function(#name))(__VA_ARGS__) != 0) \
	errx(1, #name " failed")

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void compile(const char *path, const char *output, int count, char **options)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;
	void *program;

	if (!file || getdelim(&text, &size, '\0', file) < 0)
		err(1, "%s", path);
	fclose(file);

	const double start = now();
	CALL(hiprtcCreateProgram, (void **, char *, char *, int, void *, void *), &program, text,
	     "plain.hip", 0, NULL, NULL);
	CALL(hiprtcCompileProgram, (void *, int, char **), program, count, options);
	CALL(hiprtcGetCodeSize, (void *, size_t *), program, &size);

	char *const code = malloc(size);
	CALL(hiprtcGetCode, (void *, char *), program, code);
	CALL(hiprtcDestroyProgram, (void **), &program);
	printf("%.3f\n", now() - start);
	file = fopen(output, "w");
	if (!file || fwrite(code, 1, size, file) != size || fclose(file) != 0)
		err(1, "%s", output);
	free(code);
	free(text);
}

int main(int argc, char **argv)
{
	int dashes = 4;

	while (dashes < argc && strcmp(argv[dashes], "--") != 0)
		dashes++;
	if (dashes >= argc)
		errx(2, "usage: plain COMGR HIPRTC OUTPUT SOURCE... -- OPTION...");
	if (!dlopen(argv[1], RTLD_LAZY) || !(hiprtc = dlopen(argv[2], RTLD_LAZY)))
		errx(1, "%s", dlerror());
	for (int i = 4; i < dashes; i++)
		compile(argv[i], argv[3], argc - dashes - 1, argv + dashes + 1);
	return 0;
}
