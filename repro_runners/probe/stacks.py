"""Writes down where Python is when the process crashes or is stopped at the time limit."""

from __future__ import annotations

import faulthandler
import os
import signal

_log = -1


def open_log(path: str) -> None:
    global _log
    _log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    faulthandler.register(signal.SIGUSR1, _log, all_threads=False)
    record_on_crash()


def move_log(path: str) -> None:
    """For a fork, whose handlers are in place already."""
    os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), _log, inheritable=False)


def record_on_crash() -> None:
    faulthandler.enable(_log, all_threads=False)
