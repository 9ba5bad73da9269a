/* SPDX-License-Identifier: MIT */
/* A Python extension whose import needs HIP or, with STAND_IN, a library of that function. */
#include <Python.h>

#ifdef STAND_IN
int stand_in(int *version);
#define get_version stand_in
#else
#include <hip/hip_runtime_api.h>
#define get_version hipRuntimeGetVersion
#endif

PyMODINIT_FUNC PyInit_ext(void);

PyMODINIT_FUNC PyInit_ext(void)
{
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "ext", .m_size = -1 };
	int version;

	/* With no GPU the call fails, but it has been made. */
	(void)get_version(&version);
	return PyModule_Create(&definition);
}
