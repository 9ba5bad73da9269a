# SPDX-License-Identifier: MIT
"""Compiling HIP source, on one pool of workers for the whole process."""

from __future__ import annotations

import atexit
import ctypes
import math
import os
import select
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Iterable, Literal, Mapping, NamedTuple

from ._errors import CompileError
from ._library import (
    E_COMPILE,
    E_CRASHED,
    E_TIMEOUT,
    CompileOptions,
    Context,
    Text,
    decode,
    encode,
    encode_all,
    encode_optional,
    library,
)

# Values of compile.h and hsaco.h.
_DIALECTS = {"hiprtc": 0, "hipcc": 1}
_FAST_MATH = {None: 0, True: 1, False: 2}
_NO_CACHE = 1
_ORIGIN_COMPILER = 0


class CodeObject(NamedTuple):
    """The result of compile()."""

    code: bytes
    """For hipModuleLoadData(): a code object, or for several targets a bundle of them."""

    log: str
    """The compiler's warnings; "" if there were none."""

    targets: tuple[str, ...]
    """The target IDs that the code is for."""

    lowered_names: dict[str, str]
    """The symbol for each name expression, as hipModuleGetFunction() takes it."""

    cached: bool
    """Whether all of the code came from the cache."""

    def __repr__(self) -> str:
        return f"<therock.CodeObject for {', '.join(self.targets)}, {len(self.code)} bytes>"


class _Pool:
    """A therock_pool, which is freed once no call uses it and _pools has let go of it."""

    def __init__(self, context: Context) -> None:
        self.handle = c_void_p()
        self._free = library().therock_pool_free
        context.call("pool_new", None, byref(self.handle))

    def __del__(self) -> None:
        self._free(self.handle)


# A pool keeps the environment that it was made in, so that is part of its key, after the install.
# There is no lock, which a fork could leave held: each use of the dictionary is atomic.
_pools: dict[tuple[bytes | None, frozenset[tuple[bytes, bytes]]], _Pool] = {}
atexit.register(_pools.clear)


def _shared_pool(context: Context, rocm: Text | None) -> _Pool:
    environment = frozenset((name, os.environb.get(name, b"")) for name in list(os.environb.keys()))
    key = (None if rocm is None else os.path.abspath(encode(rocm)), environment)
    pool = _pools.get(key)
    if pool is None:
        for old in list(_pools):
            if old[1] != environment:
                _pools.pop(old, None)
        pool = _pools.setdefault(key, _Pool(context))
    return pool


def _run(context: Context, pool: _Pool, batch: c_void_p) -> list[int]:
    """Runs the batch, and returns its jobs if all succeeded."""
    api = library()
    request = context.new("request", "pool_submit", pool.handle, batch)

    # Waiting in Python lets a signal's handler run. If that raises, freeing the request cancels it.
    descriptor = c_int()
    context.call("request_fd", request, byref(descriptor))
    poller = select.poll()
    poller.register(descriptor.value, select.POLLIN)
    poller.poll()

    status = api.therock_request_wait(context.handle, request)
    jobs = [api.therock_batch_get(batch, i) for i in range(api.therock_batch_count(batch))]
    if status in (E_COMPILE, E_CRASHED, E_TIMEOUT):
        failed = next(job for job in jobs if api.therock_job_status(job) == status)
        log, target = api.therock_job_log(failed), api.therock_job_target(failed)
        raise CompileError(context.message(), decode(log), decode(target))
    context.check(status)
    return jobs


def _code_bytes(context: Context, codes: list[int]) -> bytes:
    data, size = c_void_p(), c_size_t()
    if len(codes) == 1:
        context.call("hsaco_bytes", codes[0], byref(data), byref(size))
    else:
        array = (c_void_p * len(codes))(*codes)
        context.callback(library().free, data)
        context.call("hsaco_bundle", array, len(codes), byref(data), byref(size))
    return ctypes.string_at(data, size.value)


def _result(context: Context, jobs: list[int], expressions: list[bytes]) -> CodeObject:
    api = library()
    codes = [api.therock_job_code(job) for job in jobs]
    return CodeObject(
        code=_code_bytes(context, codes),
        log="".join(dict.fromkeys(decode(api.therock_job_log(job)) for job in jobs)),
        targets=tuple(decode(api.therock_job_target(job)) for job in jobs),
        lowered_names={
            decode(expression): decode(api.therock_hsaco_lowered_name(codes[0], expression))
            for expression in expressions
        },
        cached=all(api.therock_hsaco_origin(code) != _ORIGIN_COMPILER for code in codes),
    )


def _define(name: str, value: object) -> str:
    if value is None:
        return name
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def compile(
    source: Text,
    target: str | Iterable[str],
    *,
    name: str | None = None,
    options: Iterable[str] = (),
    defines: Mapping[str, object] | Iterable[str] = (),
    include_dirs: Iterable[Text] = (),
    headers: Mapping[str, str | bytes] | None = None,
    name_expressions: Iterable[str] = (),
    optimization: int | str | None = None,
    fast_math: bool | None = None,
    dialect: Literal["hiprtc", "hipcc"] = "hiprtc",
    cache: bool = True,
    timeout: float | None = None,
    rocm: Text | None = None,
) -> CodeObject:
    """Compiles HIP source with hipRTC, or takes the result from the cache. No GPU is needed.

    source is the text itself, or a pathlib.Path. target is a target ID such as "gfx942", a family,
    "native", or a list of those. options go to hipRTC as they are. headers maps the name in an
    #include to its text. timeout is in seconds, for each target.

    Raises CompileError, which has the log, NoRocmError, or Error.
    """
    if dialect not in _DIALECTS:
        raise ValueError(f"unknown dialect {dialect!r}: use 'hiprtc' or 'hipcc'")
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout must be more than 0 seconds, not {timeout}")
    if isinstance(defines, Mapping):
        defines = [_define(key, value) for key, value in defines.items()]
    headers = headers or {}
    expressions = encode_all("name_expressions", name_expressions)
    settings = CompileOptions(
        size=ctypes.sizeof(CompileOptions),
        name=encode_optional(name),
        optimization=None if optimization is None else encode(str(optimization)),
        defines=encode_all("defines", defines),
        include_dirs=encode_all("include_dirs", include_dirs),
        raw_options=encode_all("options", options),
        header_names=encode_all("headers", headers.keys()),
        header_texts=encode_all("headers", headers.values()),
        name_expressions=expressions,
        fast_math=_FAST_MATH[None if fast_math is None else bool(fast_math)],
        flags=0 if cache else _NO_CACHE,
        timeout_ms=0 if timeout is None else math.ceil(min(timeout * 1000, 2**32 - 1)),
        dialect=_DIALECTS[dialect],
    )
    targets = encode(target if isinstance(target, str) else ",".join(target))
    add = "batch_add_file" if isinstance(source, os.PathLike) else "batch_add"

    with Context(rocm) as context:
        # This variable keeps the pool until the context has freed the request.
        pool = _shared_pool(context, rocm)
        batch = context.new("batch", "batch_new")
        context.call(add, batch, encode(source), targets, byref(settings))
        return _result(context, _run(context, pool, batch), list(expressions)[:-1])
