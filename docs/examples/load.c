/* SPDX-License-Identifier: MIT */
/* Loads the example extension as Python would, calls it, and says which HIP it got. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	void *const extension = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	Dl_info hip;

	if (!extension) {
		fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: load EXTENSION");
		return EXIT_FAILURE;
	}

	int (*const version)(void) = (int (*)(void))dlsym(extension, "ext_hip_version");
	if (!version || !dladdr(dlsym(extension, "hipRuntimeGetVersion"), &hip)) {
		fprintf(stderr, "%s is not the example extension\n", argv[1]);
		return EXIT_FAILURE;
	}

	char *const path = realpath(hip.dli_fname, NULL);
	printf("HIP version %d, loaded from %s\n", version(), path ? path : hip.dli_fname);
	free(path);
	return EXIT_SUCCESS;
}
