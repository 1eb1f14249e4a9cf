"""Watches Numba. IR is taken where Numba hands it to LLVM: printing a module early can change what is compiled."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import re
import sys
import sysconfig
from typing import Any

from .. import coverage, exceptions, hooks, passes, records

_CONFIGS = ("numba.core.config", "numba.cuda.core.config")

_PATH = r"(?:\S*?/)??((?:numba_cuda/)?numba/[\w/]+\.py)"
# Where a nested error was raised, the library's line that it is about, and the overload that it came out of.
_CITATIONS = (
    rf"raised from {_PATH}:(\d+)",
    rf'File "{_PATH}", line (\d+):',
    rf"File: {_PATH}: Line (\d+)\.\s+With argument[^\n]*\s+Rejected as",
)


def install(settings: dict[str, Any]) -> None:
    exceptions.extra_details.append(_cited)
    hooks.after_import(_capture_llvm, "llvmlite.binding")


def reread_flags(settings: dict[str, Any]) -> None:
    for name in _CONFIGS:
        getattr(sys.modules.get(name), "reload_config", lambda: None)()


def watch(settings: dict[str, Any]) -> None:
    if settings["passes"]:
        machinery = ("numba.compiler_machinery", "numba.core.compiler_machinery", "numba.cuda.core.compiler_machinery")
        hooks.after_import(_watch_passes, *machinery)
    if settings["lines_of"]:
        hooks.after_import(_cover_routines, "numba.core.bytecode", "numba.cuda.core.bytecode")
    if settings["flag"]:
        follow = functools.partial(_follow_reads, settings["flag"][len("NUMBA_") :], settings["flag_sites"])
        hooks.after_import(follow, *_CONFIGS)


def _cited(error: BaseException) -> dict[str, Any]:
    """Typing keeps a nested error as text only."""
    message, packages = exceptions.message_of(error), sysconfig.get_path("purelib")
    raised, compiled, overloads = (re.findall(pattern, message) for pattern in _CITATIONS)
    places = list(dict.fromkeys([*raised, *compiled, *reversed(overloads)]))[:12]
    return {"cited": [exceptions.frame_at(os.path.join(packages, file), int(line)) for file, line in places]}


def _capture_llvm(binding: Any) -> None:
    def capture(text: str, *_: Any, **__: Any) -> None:
        if "@" in text:  # a bare decorator makes an empty module, and has compiled nothing
            records.stage("LLVM IR", text)

    hooks.before(binding, "parse_assembly", capture)


def _watch_passes(machinery: Any) -> None:
    def run_pass(original: Any, manager: Any, index: int, compiler_pass: Any, state: Any) -> Any:
        name = compiler_pass.name()
        with passes.closing_on_error():
            passes.enter(name, _dump(state), function=_function(state))
            result = original(manager, index, compiler_pass, state)
            passes.leave(name, _dump(state))
        return result

    hooks.wrap(machinery.PassManager, "_runPass", run_pass)


def _cover_routines(bytecode: Any) -> None:
    hooks.before(bytecode.ByteCode, "__init__", lambda _, func_id: coverage.compiled(func_id.func))


def _dump(state: Any) -> str | None:
    with contextlib.suppress(Exception):  # there is no IR before the first pass
        text = io.StringIO()
        state["func_ir"].dump(file=text)
        return text.getvalue()
    return None


def _function(state: Any) -> str:
    with contextlib.suppress(Exception):  # a pipeline that starts from IR has the name only there
        return str((state.get("func_id") or state["func_ir"].func_id).func_qualname)
    return ""


def _follow_reads(name: str, sites: list[str] | None, config: Any) -> None:
    """Records each line that reads `config.<name>`, and shows the flag as off to those not in `sites`."""
    if name not in vars(config):
        return

    def read(module: Any) -> Any:
        caller = sys._getframe(1)
        while caller.f_code.co_name == "__getattr__" and caller.f_back:  # a module that forwards to this one
            caller = caller.f_back
        site = f"{caller.f_code.co_filename.rpartition('site-packages/')[2]}:{caller.f_lineno}"
        records.flag_read(site)
        value = vars(module)[name]
        return value if sites is None or site in sites else "none" if isinstance(value, str) else 0

    def write(module: Any, value: Any) -> None:
        vars(module)[name] = value

    config.__class__ = type("Config", (type(config),), {name: property(read, write)})
