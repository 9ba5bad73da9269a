# SPDX-License-Identifier: MIT
"""Flags and RUNPATH entries for a build."""

from __future__ import annotations

import ctypes
import os
from typing import Iterable

from ._errors import Error
from ._library import PREFIX, Context, RpathOptions, Text, encode, encode_all, encode_optional


def cflags(*components: str, rocm: Text | None = None) -> list[str]:
    """The compiler's arguments for components of ROCm, such as "rocblas"; by default "hip"."""
    with Context(rocm) as context:
        return context.strings("component_cflags", encode_all("components", components))


def libs(*components: str, rocm: Text | None = None) -> list[str]:
    """The linker's arguments for components of ROCm; by default "hip"."""
    with Context(rocm) as context:
        return context.strings("component_libs", encode_all("components", components))


def _comma_list(values: str | Iterable[object] | None) -> bytes | None:
    if values is None or isinstance(values, str):
        return encode_optional(values)
    return encode(",".join(map(str, values)) or "none")


def rpaths(
    profile: Text | None = None,
    *,
    for_path: Text | None = None,
    depths: str | Iterable[int] | None = None,
    families: str | Iterable[str] | None = None,
    pythons: str | Iterable[str] | None = None,
    rocm: Text | None = None,
) -> list[str]:
    """The RUNPATH entries of a profile, "rocm" by default, each with a literal $ORIGIN.

    for_path is the file's path in its wheel, such as "acme/_ext.so", from which the depth follows.
    """
    options = RpathOptions(
        size=ctypes.sizeof(RpathOptions),
        profile=encode_optional(profile),
        for_path=encode_optional(for_path),
        depths=_comma_list(depths),
        families=_comma_list(families),
        pythons=_comma_list(pythons),
    )
    with Context(rocm) as context:
        return context.strings("rpath_entries", ctypes.byref(options))


def config(*arguments: str | os.PathLike[str]) -> list[str]:
    """What therock-config prints for the arguments: flags one by one, anything else by lines.

    Raises Error if the command fails, or if a test such as --exists is false.
    """
    # These would double the time that each of the two commands takes to start.
    import shlex
    import subprocess

    words = [os.fspath(argument) for argument in arguments]
    command = [os.path.join(PREFIX, "bin", "therock-config"), *words]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        message = os.fsdecode(result.stderr).strip()
        raise Error(message or f"'therock-config {shlex.join(words)}' is false")

    output = os.fsdecode(result.stdout)
    joined = " ".join(words).replace("--format ", "--format=").split()
    formats = [word.lower() for word in joined if word.startswith("--format=")]
    if "--json" not in words and {"--cflags", "--libs", "--rpaths"} & set(words):
        if not formats or formats[-1] in ("--format=rsp", "--format=shell"):
            return shlex.split(output)
        if formats[-1] == "--format=flags":
            return output.split()
    return output.splitlines()
