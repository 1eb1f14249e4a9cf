"""Keeps track of the passes that are open, for any compiler."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import os
import threading
from typing import Any, Iterator

from . import exceptions, records

_numbers = itertools.count()
_local = threading.local()


def _open() -> list[tuple[str, str]]:
    stack: list[tuple[str, str]] = vars(_local).setdefault("stack", [])
    return stack


def enter(name: str, ir: str | None = None, complaint: str | None = None, function: str = "") -> None:
    run = f"{os.getpid()}.{next(_numbers)}"
    parent = _open()[-1][0] if _open() else None
    _open().append((run, name))
    records.write(
        "enter", run=run, name=name, parent=parent, ir=records.store(ir), complaint=complaint, function=function
    )


def applies(function: Any) -> None:
    """Says which Python function does the work of the innermost open pass. The last one counts."""
    function = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
    if _open() and inspect.isfunction(function):
        code = function.__code__
        records.write(
            "code", run=_open()[-1][0], file=code.co_filename, line=code.co_firstlineno, function=code.co_name
        )


def leave(name: str, ir: str | None = None, complaint: str | None = None) -> None:
    # Passes above this one threw, and native code caught it.
    while any(name == entered for _, entered in _open()):
        run, innermost = _open().pop()
        if innermost == name:
            records.write("leave", run=run, ir=records.store(ir), complaint=complaint)
            return


@contextlib.contextmanager
def closing_on_error() -> Iterator[None]:
    """Records an exception against the passes that it interrupts, which are those opened in this block."""
    depth = len(_open())
    try:
        yield
    except Exception as error:
        if len(_open()) > depth:
            description = exceptions.describe(error)
            while len(_open()) > depth:
                records.write("raise", run=_open().pop()[0], error=description)
        raise
