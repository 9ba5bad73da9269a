# SPDX-License-Identifier: MIT
from libc.stdint cimport int64_t

cdef extern from "hipfile.h":
    int64_t hipFileUseCount()


def use_count() -> int:
    """How many times hipFile's driver is open."""
    return hipFileUseCount()
