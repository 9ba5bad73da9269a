/* SPDX-License-Identifier: MIT */
#include "drop-in/device.h"

#include <dlfcn.h>
#include <stdio.h>

#define RUNTIME "libamdhip64"

/* HIP has a function for each layout of hipDeviceProp_t. The newest comes first. */
static const struct {
	const char *function;
	size_t target_at; /* gcnArchName */
} layouts[] = {
	{ "hipGetDevicePropertiesR0600", 1160 },
	{ "hipGetDeviceProperties", 396 },
};

enum {
	TARGET_SIZE = 256,
	PROPERTIES_SIZE = 1472, /* of the larger layout */
};

/* It is never closed: HIP's runtime cannot be unloaded once it has started. */
static void *open_runtime(const struct library *library)
{
	void *runtime = open_by_stem(RUNTIME, library->path);
	char *sibling = NULL;

	if (runtime || asprintf(&sibling, "%.*s" RUNTIME ".so",
				(int)(basename(library->path) - library->path), library->path) < 0)
		return runtime;
	runtime = dlopen(sibling, RTLD_LAZY);
	free(sibling);
	return runtime;
}

char *current_target(const struct library *library)
{
	void *const runtime = open_runtime(library);
	int (*const get_device)(int *) =
		runtime ? (int (*)(int *))find_symbol(runtime, "hipGetDevice") : NULL;
	_Alignas(max_align_t) char properties[PROPERTIES_SIZE] = { 0 };
	int device = 0;

	if (!get_device || get_device(&device) != 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		int (*const get_properties)(void *, int) =
			(int (*)(void *, int))find_symbol(runtime, layouts[i].function);

		if (get_properties)
			return get_properties(properties, device) == 0
				       ? strndup(properties + layouts[i].target_at, TARGET_SIZE)
				       : NULL;
	}
	return NULL;
}
