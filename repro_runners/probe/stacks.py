"""Writes down where Python is when the process crashes or is stopped at the time limit."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import signal

_log = -1
_native_log: int | None = None


def open_log(path: str) -> None:
    global _log
    _log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    faulthandler.register(signal.SIGUSR1, _log, all_threads=False)
    record_on_crash()


def move_log(path: str) -> None:
    """For a fork, whose handlers are in place already."""
    os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), _log, inheritable=False)


def record_native_stack(log: int) -> None:
    global _native_log
    _native_log = log
    record_on_crash()


def record_on_crash() -> None:
    faulthandler.enable(_log, all_threads=False)
    if _native_log is not None:
        from . import native  # most trials are spared its imports

        with contextlib.suppress(Exception):  # there may be no C compiler
            native.load("crash_stack.c").watch_crashes(_native_log)
