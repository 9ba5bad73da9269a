/* SPDX-License-Identifier: MIT */
/*
 * load FUNCTION [FILE]
 *
 * Has the HIP runtime load a code object or a bundle on each GPU, and look for a function in it.
 * Prints a line for each GPU: its target, and "ok" or the call that failed with its error.
 *
 * Built with HEADER and TABLE defined, it takes the code from a C header's table instead, and with
 * KERNEL defined it asks libtherock for that kernel of the system's store.
 */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined HEADER
#include HEADER

static hipError_t load(hipModule_t *module, const char *target, const char *file)
{
	(void)file;
	for (size_t i = 0; i < sizeof TABLE / sizeof *TABLE; i++)
		if (strncmp(TABLE[i].target, target, strcspn(target, ":")) == 0)
			return hipModuleLoadData(module, TABLE[i].data);
	return hipErrorNotFound;
}
#elif defined KERNEL
#include <therock.h>

static hipError_t load(hipModule_t *module, const char *target, const char *file)
{
	const therock_kernels_options options = { sizeof options, "manifests", "store" };
	therock_ctx *ctx;
	therock_hsaco *code;
	const void *data;
	size_t size;

	(void)file;
	if (therock_ctx_new(&ctx) || therock_kernels_load(ctx, KERNEL, target, &options, &code) ||
	    therock_hsaco_origin(code) != THEROCK_ORIGIN_STORE ||
	    therock_hsaco_bytes(ctx, code, &data, &size))
		return hipErrorNotFound;
	return hipModuleLoadData(module, data);
}
#else
static hipError_t load(hipModule_t *module, const char *target, const char *file)
{
	static char data[1 << 20];
	FILE *const stream = fopen(file, "rb");

	(void)target;
	if (!stream)
		return hipErrorFileNotFound;

	const size_t size = fread(data, 1, sizeof data, stream);
	fclose(stream);
	return size ? hipModuleLoadData(module, data) : hipErrorFileNotFound;
}
#endif

int main(int argc, char **argv)
{
	int count = 0;

	if (argc < 2 || hipGetDeviceCount(&count) != hipSuccess)
		return 2;
	for (int gpu = 0; gpu < count; gpu++) {
		hipDeviceProp_t properties;
		hipModule_t module;
		hipFunction_t function;

		if (hipSetDevice(gpu) || hipGetDeviceProperties(&properties, gpu))
			return 2;
		printf("%.*s ", (int)strcspn(properties.gcnArchName, ":"), properties.gcnArchName);

		hipError_t error = load(&module, properties.gcnArchName, argv[2]);
		const char *const call = error ? "load" : "function";
		if (!error)
			error = hipModuleGetFunction(&function, module, argv[1]);
		if (error)
			printf("%s: %s\n", call, hipGetErrorName(error));
		else
			puts("ok");
	}
	return 0;
}
