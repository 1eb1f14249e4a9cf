"""Records the exception that ends a script, a thread or a child process, or fails a test."""

from __future__ import annotations

import atexit
import contextlib
import linecache
import os
import re
import sys
import traceback
from typing import Any, Callable

from . import hooks, isolation, records, scratch

_MAX_FRAMES = 200
_MAX_CHAIN = 8
extra_details: list[Callable[[BaseException], dict[str, Any]]] = []
message_readers: list[Callable[[str], tuple[str, list[dict[str, Any]]]]] = []
"""Each splits a message into its own words and the frames that a compiler has written into it."""


def install(forensics: bool) -> None:
    if forensics:
        sys.settrace(_keep_variables)
    hooks.before(sys, "excepthook", lambda kind, error, trace: _record(error))
    # For scripts and libraries that replace the hook without calling ours.
    atexit.register(lambda: _record(getattr(sys, "last_value", None)))
    hooks.after_import(_watch_threads, "threading")
    hooks.after_import(_watch_processes, "multiprocessing.process")
    hooks.after_import(_watch_pytest, "_pytest.runner")
    hooks.after_import(_watch_unittest, "unittest.result")


def describe(error: BaseException) -> dict[str, Any]:
    chain = chain_of(error)
    return {
        "type": type(error).__name__,
        "bases": [base.__name__ for base in type(error).__mro__[1:]],
        "message": message_of(error),
        "frames": frames_of(error),
        "chained": [f"{type(link).__name__}: {message_of(link) or _last_line(link)}" for link in chain[1:]],
        "origin": frames_of(chain[-1]) if chain[1:] else [],
    }


def frames_of(error: BaseException) -> list[dict[str, Any]]:
    frames = [entry for entry in traceback.walk_tb(error.__traceback__) if not _is_ours(entry[0])][-_MAX_FRAMES:]
    own = [frame_at(frame.f_code.co_filename, line or 0, frame.f_code.co_name) for frame, line in frames]
    return [*own, *_read_message(error)[1]][-_MAX_FRAMES:]


def frame_at(file: str, line: int, function: str = "") -> dict[str, Any]:
    source = linecache.getline(file, line).strip()
    return {"file": scratch.whole_path(file), "line": line, "function": function, "source": source}


_recorded: list[BaseException] = []


def _record(error: BaseException | None) -> None:
    if error is None or _recorded:
        return
    _recorded.append(error)
    description = describe(error)
    description["values"] = _named_values(error)
    for details in extra_details:
        with contextlib.suppress(Exception):  # each leans on a compiler's insides, which differ between releases
            description.update(details(error))
    records.write("error", error=description)


_variables_at: dict[tuple[str, int], dict[str, Any]] = {}


def _keep_variables(frame: Any, event: str, argument: Any) -> Any:
    """A traceback that has crossed native code is rebuilt from text, and its frames have no variables."""
    frame.f_trace_lines = False
    if event == "exception" and argument[2] and not argument[2].tb_next and not getattr(argument[1], "args", None):
        _variables_at[frame.f_code.co_filename, frame.f_lineno] = dict(frame.f_locals)
    return _keep_variables


def _named_values(error: BaseException) -> dict[str, str]:
    """What the names on the failing line held."""
    frames = [entry for entry in traceback.walk_tb(error.__traceback__) if not _is_ours(entry[0])]
    frame, line = frames[-1] if frames else (None, 0)
    statement = linecache.getline(frame.f_code.co_filename, line or 0).strip() if frame else ""
    if frame is None or not statement.startswith(("assert", "raise")):
        return {}
    names = re.findall(r"(?<![.\w])[A-Za-z_]\w*", statement)
    variables = _variables_at.get((frame.f_code.co_filename, line), frame.f_locals)
    values = {name: variables[name] for name in names[:20] if name in variables and name != "self"}
    values = {name: value for name, value in values.items() if not isinstance(value, type(sys))}
    # Two classes of one name are a common reason for `isinstance` to fail.
    in_full = "isinstance" in names
    return {name: f"{_shown(value)} ({_type_name(value, in_full)})" for name, value in values.items()}


def _type_name(value: object, in_full: bool) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__name__}" if in_full and kind.__module__ != "builtins" else kind.__name__


def _shown(value: object) -> str:
    """In a child process: the repr of a compiler's object runs its printer, which may crash."""
    return " ".join((isolation.ask(lambda: repr(value)[:200])[0] or "?").split())


def _last_line(error: BaseException) -> str:
    lines = traceback.extract_tb(error.__traceback__)[-1:]
    return "".join(f"(no text) {os.path.basename(last.filename)}:{last.lineno}: {last.line}" for last in lines)


def chain_of(error: BaseException) -> list[BaseException]:
    chain = [error]
    while len(chain) < _MAX_CHAIN and (link := chain[-1].__cause__ or chain[-1].__context__) and link not in chain:
        chain.append(link)
    return chain


def message_of(error: BaseException) -> str:
    return _read_message(error)[0][:20_000]


def _read_message(error: BaseException) -> tuple[str, list[dict[str, Any]]]:
    message, frames = "", []
    with contextlib.suppress(Exception):
        message = re.sub(r"\x1b\[[0-9;]*m", "", str(error)[:500_000])
    for read in message_readers:
        message, found = read(message)
        frames += found
    return message, frames


def _is_ours(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("/probe/"))


def _watch_threads(threading: Any) -> None:
    def ended(failure: Any) -> None:
        if not isinstance(failure.exc_value, SystemExit):
            _record(failure.exc_value)

    hooks.before(threading, "excepthook", ended)


def _watch_processes(module: Any) -> None:
    """multiprocessing prints a child's exception itself, and calls no hook."""

    def run(original: Any) -> None:
        try:
            original()
        except Exception as error:
            _record(error)
            raise

    hooks.before(module.BaseProcess, "_bootstrap", lambda process, *_, **__: hooks.wrap(process, "run", run))


def _watch_pytest(runner: Any) -> None:
    def from_call(original: Any, *args: Any, **kwargs: Any) -> Any:
        call = original(*args, **kwargs)
        if call.excinfo is not None and call.excinfo.typename not in ("Skipped", "XFailed"):
            error = call.excinfo.value
            _record(error.__cause__ if call.excinfo.typename == "CollectError" else error)
        return call

    hooks.wrap(runner.CallInfo, "from_call", from_call)
    hooks.after_import(_watch_pytest_unittest, "_pytest.unittest")


def _watch_pytest_unittest(module: Any) -> None:
    for name in ("addError", "addFailure"):
        hooks.before(module.TestCaseFunction, name, lambda item, test, info, **_: _record(info[1]))


def _watch_unittest(result: Any) -> None:
    for name in ("addError", "addFailure"):
        hooks.before(result.TestResult, name, lambda outcome, test, info: _record(info[1]))
