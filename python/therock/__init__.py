# SPDX-License-Identifier: MIT
"""Find ROCm, get the flags that build against it, and compile HIP source with no GPU.

Every function may be called from any number of threads at once.
"""

from ._compile import CodeObject, compile
from ._errors import CompileError, Error, NoRocmError
from ._flags import cflags, config, libs, rpaths
from ._library import PREFIX, version

__all__ = [
    "PREFIX",
    "CodeObject",
    "CompileError",
    "Error",
    "NoRocmError",
    "cflags",
    "compile",
    "config",
    "libs",
    "rpaths",
    "version",
]
