/* SPDX-License-Identifier: MIT */
/* Makes ext.c the Python module demo.ext. */
#include <Python.h>

int ext_hip_version(void);

static PyObject *hip_version(PyObject *module, PyObject *unused)
{
	(void)module, (void)unused;
	return PyLong_FromLong(ext_hip_version());
}

static PyMethodDef methods[] = {
	{ "hip_version", hip_version, METH_NOARGS, "The version of the HIP runtime." },
	{ 0 },
};

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "ext", .m_methods = methods };

PyMODINIT_FUNC PyInit_ext(void)
{
	return PyModuleDef_Init(&definition);
}
