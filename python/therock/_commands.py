# SPDX-License-Identifier: MIT
"""The scripts that pip puts on PATH. Each replaces itself with the program of the same name."""

import os
import signal
import sys
from typing import NoReturn

from ._library import PREFIX


def _run(name: str) -> NoReturn:
    # Python ignores these signals, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(PREFIX, "bin", name)
    os.execv(program, [program, *sys.argv[1:]])


def run_therock() -> NoReturn:
    _run("therock")


def run_therock_config() -> NoReturn:
    _run("therock-config")
