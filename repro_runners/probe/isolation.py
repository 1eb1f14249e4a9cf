"""Asks the compiler a risky question in a child process, so that a crash is an answer and costs nothing."""

from __future__ import annotations

import faulthandler
import os
import signal
import warnings
from typing import Callable

_SECONDS = 20


def ask(question: Callable[[], str | None]) -> tuple[str | None, str | None]:
    """The answer, and the name of the signal if the child died of one."""
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about forking with threads; the alarm covers a deadlock
        child = os.fork()
    if child == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            signal.alarm(_SECONDS)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            with os.fdopen(writer, "w", errors="replace") as pipe:
                pipe.write(question() or "")
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        answer = pipe.read()
    _, status = os.waitpid(child, 0)
    crashed = os.WIFSIGNALED(status) and os.WTERMSIG(status) != signal.SIGALRM
    return answer or None, signal.Signals(os.WTERMSIG(status)).name if crashed else None
