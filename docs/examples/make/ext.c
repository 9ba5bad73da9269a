/* SPDX-License-Identifier: MIT */
/* A library that calls the HIP runtime. The call needs no GPU. */
#include <hip/hip_runtime_api.h>

int ext_hip_version(void);

/* The version of the runtime that was loaded, or -1. */
int ext_hip_version(void)
{
	int version;

	return hipRuntimeGetVersion(&version) == hipSuccess ? version : -1;
}
