"""Records which lines of the compiler's Python a run executes. Imports are left out: a fork would not repeat them."""

from __future__ import annotations

import atexit
import dis
import re
import sys
from typing import Any, Callable

from . import records, scratch

Tracer = Callable[[Any, str, Any], Any]


def watch(own_files: str) -> None:
    coverage = _Coverage(re.compile(own_files))
    atexit.register(coverage.flush)
    sys.settrace(coverage.on_call)


def compiled(function: Any) -> None:
    """A library routine that is compiled into the script's code is as good as executed."""
    code = function.__code__
    lines = sorted({line for _, line in dis.findlinestarts(code) if line})
    if not _is_scripts(code):
        _write(code, lines)


def _is_scripts(code: Any) -> bool:
    return scratch.whole_path(code.co_filename).startswith("/work/")


def _write(code: Any, lines: list[int]) -> None:
    file = scratch.whole_path(code.co_filename)
    records.write("ran", file=file, function=code.co_name, start=code.co_firstlineno, lines=lines)


class _Coverage:
    def __init__(self, own_files: re.Pattern[str]) -> None:
        self._own_files = own_files
        # By id, since hashing a code object reads all of it. Each is kept, so that its id is not used again.
        self._tracers: dict[int, tuple[Any, Tracer | None]] = {}
        self._unwritten: dict[Any, list[int]] = {}
        self._imports = 0

    def on_call(self, frame: Any, event: str, argument: Any) -> Tracer | None:
        if self._imports:
            return None
        code = frame.f_code
        if code.co_name == "_find_and_load":
            self._imports += 1
            return self._in_import
        if id(code) not in self._tracers:
            self.flush()  # often, since a crash loses what is unwritten
            self._tracers[id(code)] = code, self._tracer_for(code)
        return self._tracers[id(code)][1]

    def flush(self) -> None:
        while self._unwritten:
            code = next(iter(self._unwritten))
            _write(code, self._unwritten.pop(code))

    def _in_import(self, frame: Any, event: str, argument: Any) -> Tracer:
        if event == "return":
            self._imports -= 1
        return self._in_import

    def _tracer_for(self, code: Any) -> Tracer | None:
        in_script = _is_scripts(code)
        if not (in_script or self._own_files.search(code.co_filename)):
            return None
        seen: set[int] = set()

        def on_line(frame: Any, event: str, argument: Any) -> Tracer:
            line = frame.f_lineno
            if line not in seen and event == "line":
                seen.add(line)
                self._unwritten.setdefault(code, []).append(line or code.co_firstlineno)
                if in_script:
                    self.flush()
            return on_line

        return on_line
