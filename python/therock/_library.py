# SPDX-License-Identifier: MIT
"""The C API through ctypes: its declarations, contexts, and the conversion of arguments."""

from __future__ import annotations

import ctypes
import functools
import os
from contextlib import ExitStack
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from typing import Any, Iterable, Union

from ._errors import Error, NoRocmError

PREFIX = os.path.dirname(os.path.abspath(__file__))
"""The directory that holds libtherock's bin, include, lib and share."""

Text = Union[str, bytes, "os.PathLike[str]"]

# Of therock_status.
E_NO_MEMORY = 1
E_NO_ROCM = 8
E_COMPILE = 9
E_CRASHED = 10
E_TIMEOUT = 11


class RpathOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("profile", c_char_p),
        ("depths", c_char_p),
        ("for_path", c_char_p),
        ("families", c_char_p),
        ("pythons", c_char_p),
        ("response_file", c_char_p),
        ("dtags", c_int),
        ("reserved", c_uint32),
    ]


class CompileOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("optimization", c_char_p),
        ("target", c_char_p),
        ("defines", POINTER(c_char_p)),
        ("include_dirs", POINTER(c_char_p)),
        ("raw_options", POINTER(c_char_p)),
        ("header_names", POINTER(c_char_p)),
        ("header_texts", POINTER(c_char_p)),
        ("name_expressions", POINTER(c_char_p)),
        ("fast_math", c_int),
        ("flags", c_uint32),
        ("timeout_ms", c_uint32),
        ("reserved", c_uint32),
        ("dialect", c_int),
        ("reserved_2", c_uint32),
    ]


# Each function's result and then its parameters. Every pointer but a string is a c_void_p.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "batch_add": (c_int, c_void_p, c_void_p, c_char_p, c_char_p, c_void_p),
    "batch_add_file": (c_int, c_void_p, c_void_p, c_char_p, c_char_p, c_void_p),
    "batch_count": (c_size_t, c_void_p),
    "batch_free": (None, c_void_p),
    "batch_get": (c_void_p, c_void_p, c_size_t),
    "batch_new": (c_int, c_void_p, c_void_p),
    "component_cflags": (c_int, c_void_p, c_void_p, c_void_p),
    "component_libs": (c_int, c_void_p, c_void_p, c_void_p),
    "ctx_free": (None, c_void_p),
    "ctx_set_rocm": (c_int, c_void_p, c_char_p),
    "error_message": (c_char_p, c_void_p),
    "hsaco_bundle": (c_int, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "hsaco_bytes": (c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "hsaco_lowered_name": (c_char_p, c_void_p, c_char_p),
    "hsaco_origin": (c_int, c_void_p),
    "job_code": (c_void_p, c_void_p),
    "job_log": (c_char_p, c_void_p),
    "job_status": (c_int, c_void_p),
    "job_target": (c_char_p, c_void_p),
    "list_count": (c_size_t, c_void_p),
    "list_free": (None, c_void_p),
    "list_get": (c_char_p, c_void_p, c_size_t),
    "pool_free": (None, c_void_p),
    "pool_new": (c_int, c_void_p, c_void_p, c_void_p),
    "pool_submit": (c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "request_fd": (c_int, c_void_p, c_void_p, c_void_p),
    "request_free": (None, c_void_p),
    "request_wait": (c_int, c_void_p, c_void_p),
    "rpath_entries": (c_int, c_void_p, c_void_p, c_void_p),
    "version": (c_char_p,),
}


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    """Loads the library on first use. Its calls release the GIL."""
    loaded = ctypes.CDLL(os.path.join(PREFIX, "lib", "libtherock.so.0"))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(loaded, "therock_" + name)
        function.restype, function.argtypes = result, parameters
    # This one copies the environment, so it keeps the GIL: another thread may be changing that.
    vars(loaded)["therock_ctx_new"] = ctypes.PYFUNCTYPE(c_int, c_void_p)(
        ("therock_ctx_new", loaded)
    )
    loaded.free.restype, loaded.free.argtypes = None, [c_void_p]
    return loaded


def version() -> str:
    """The library's version, such as "0.2.0"."""
    return decode(library().therock_version())


def encode(value: Text) -> bytes:
    """A C string: text as UTF-8, and a path as the file system has it."""
    if isinstance(value, str):
        encoded = value.encode("utf-8", "surrogateescape")
    else:
        encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"a NUL byte is not allowed in {encoded[:60]!r}")
    return encoded


def encode_optional(value: Text | None) -> bytes | None:
    return None if value is None else encode(value)


def encode_all(what: str, values: Iterable[Text]) -> ctypes.Array[c_char_p]:
    """An array of C strings that ends in NULL."""
    if isinstance(values, (str, bytes)):
        raise TypeError(f"{what} must be a list of strings, not one string")
    encoded = [encode(value) for value in values]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)


def decode(value: bytes) -> str:
    """A message or a log, which may quote source that is not UTF-8."""
    return value.decode("utf-8", "replace")


class Context(ExitStack):
    """A therock_ctx for one call. Leaving it frees the objects made with new(), last first."""

    def __init__(self, rocm: Text | None = None) -> None:
        super().__init__()
        self._rocm = encode_optional(rocm)
        self.handle = c_void_p()

    def __enter__(self) -> Context:
        self.check(library().therock_ctx_new(ctypes.byref(self.handle)))
        with ExitStack() as cleanup:
            cleanup.callback(library().therock_ctx_free, self.handle)
            if self._rocm is not None:
                self.call("ctx_set_rocm", self._rocm)
            self.push(cleanup.pop_all())
        return self

    def message(self) -> str:
        return decode(library().therock_error_message(self.handle))

    def check(self, status: int) -> None:
        if status == E_NO_MEMORY:
            raise MemoryError(self.message())
        if status:
            raise (NoRocmError if status == E_NO_ROCM else Error)(self.message())

    def call(self, function: str, *arguments: object) -> None:
        self.check(getattr(library(), "therock_" + function)(self.handle, *arguments))

    def new(self, kind: str, function: str, *arguments: object) -> c_void_p:
        """Calls a function whose last parameter receives a new therock_KIND."""
        result = c_void_p()
        self.callback(getattr(library(), f"therock_{kind}_free"), result)
        self.call(function, *arguments, ctypes.byref(result))
        return result

    def strings(self, function: str, *arguments: object) -> list[str]:
        """Calls a function that gives a therock_list of paths or flags."""
        items = self.new("list", function, *arguments)
        count = library().therock_list_count(items)
        return [os.fsdecode(library().therock_list_get(items, i)) for i in range(count)]
