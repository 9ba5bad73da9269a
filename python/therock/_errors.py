# SPDX-License-Identifier: MIT
"""The exceptions."""


class Error(Exception):
    """A call failed. The message names the thing, the cause, and often what to do."""


class NoRocmError(Error):
    """There is no usable ROCm install. The message names the places searched."""


class CompileError(Error):
    """The compiler rejected the source or an option, crashed, or ran out of time."""

    log: str
    """The compiler's own messages, which are also part of the exception's."""

    target: str
    """The first target that failed."""

    def __init__(self, message: str, log: str = "", target: str = "") -> None:
        super().__init__(message)
        self.log = log
        self.target = target
