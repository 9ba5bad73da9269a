# SPDX-License-Identifier: MIT

cdef extern from "hip/hip_runtime_api.h":
    ctypedef enum hipError_t:
        hipSuccess
    hipError_t hipRuntimeGetVersion(int *version)
    const char *hipGetErrorName(hipError_t error)


def runtime_version() -> int:
    """The version of the HIP runtime that was loaded. It needs no GPU."""
    cdef int version = 0
    cdef hipError_t error = hipRuntimeGetVersion(&version)
    if error != hipSuccess:
        raise RuntimeError(hipGetErrorName(error).decode())
    return version
