"""Watches TVM: its generated code always, and the IR around each pass on request."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import functools
from typing import Any, Callable

from .. import exceptions, hooks, isolation, native_errors, passes, records, stacks
from . import tvm_errors, tvm_verifier

_GENERAL_ERRORS = ("tvm::ffi::Error", "tvm::runtime::Error", "tvm::runtime::InternalError", "dmlc::Error")


def install(settings: dict[str, Any]) -> None:
    exceptions.message_readers.append(tvm_errors.read_message)
    hooks.after_import(_capture_code, "tvm.tirx.build", "tvm.tir.build")
    hooks.after_import(_capture_whole_build, "tvm.driver.build_module", "tvm.relay.build_module")
    hooks.after_import(_note_old_parser, "tvm.script.parser")
    hooks.after_import(_watch_printer, "tvm.runtime.script_printer")
    hooks.after_import(_watch_parser, "tvm.script.parser.core.entry")
    hooks.after_import(_note_modules, "tvm.ir.module")
    hooks.after_import(_note_analysis, "tvm.arith.analyzer")
    # TVM sets a signal handler of its own. Ours has to come later, or it would never be called.
    faulthandler.disable()
    hooks.after_import(lambda _: stacks.record_on_crash(), "tvm")
    if settings["forensics"]:
        exceptions.extra_details.append(functools.partial(_native_type, native_errors.watch_throws()))


def watch(settings: dict[str, Any]) -> None:
    if settings["passes"]:
        hooks.after_import(functools.partial(_watch_passes, settings), "tvm")


def _capture_code(build: Any) -> None:
    def generate(original: Any, module: Any, target: Any) -> Any:
        built = original(module, target)
        with contextlib.suppress(Exception):
            records.stage(f"{target.kind.name} code", (getattr(built, "inspect_source", None) or built.get_source)())
        return built

    hooks.wrap(build, "codegen_build", generate)


def _capture_whole_build(driver: Any) -> None:
    """Before 0.20, code is generated in C++, and only the finished module comes back."""

    def build(original: Any, *args: Any, **kwargs: Any) -> Any:
        records.note("compiler-used")
        built = original(*args, **kwargs)
        with contextlib.suppress(Exception):
            host = built.get_lib() if hasattr(built, "get_lib") else built
            for module in (host, *host.imported_modules):
                records.stage(f"{module.type_key} code", module.get_source())
        return built

    if not hasattr(driver, "compile"):
        hooks.wrap(driver, "build", build)
        hooks.before(driver, "lower", lambda *_, **__: records.note("compiler-used"))


def _note_old_parser(parser: Any) -> None:
    hooks.before(parser, "from_source", lambda *_, **__: records.note("compiler-used"))


_printed: set[int] = set()


def _watch_printer(printer: Any) -> None:
    def script(original: Any, *args: Any) -> Any:
        text = original(*args)
        _printed.add(hash(str(text).strip()))
        return text

    hooks.wrap(printer, "_script", script)


def _note_modules(module: Any) -> None:
    for name in ("__init__", "__getitem__"):
        hooks.before(module.IRModule, name, lambda *_, **__: records.note("compiler-used"))


def _note_analysis(analyzer: Any) -> None:
    hooks.before(analyzer.Analyzer, "__init__", lambda *_, **__: records.note("compiler-used"))


def _watch_parser(entry: Any) -> None:
    def parse(original: Any, program: Any, *args: Any, **kwargs: Any) -> Any:
        records.note("compiler-used")
        if not isinstance(program, str) or hash(str(program).strip()) not in _printed:
            return original(program, *args, **kwargs)
        try:
            parsed = original(program, *args, **kwargs)
        except Exception:
            records.note("parse-back-failed")
            raise
        records.note("parsed-back")
        return parsed

    hooks.wrap(entry, "parse", parse)


def _native_type(thrown: Callable[[], list[str]], error: BaseException) -> dict[str, Any]:
    name = next((name for name in thrown() if name not in _GENERAL_ERRORS), None)
    # From 0.27 the specific error rides along as an object, whose vtable lies just before its handle.
    context = getattr(getattr(error, "__tvm_ffi_error__", None), "extra_context", None)
    if context is not None:
        name = isolation.ask(lambda: native_errors.polymorphic_type(context.__chandle__() - 8))[0] or name
    return {"native_type": name}


def _watch_passes(settings: dict[str, Any], tvm: Any) -> None:
    snapshot = _Snapshots(settings["verify"])

    class Spy:
        def run_before_pass(self, module: Any, info: Any) -> None:
            passes.enter(str(info.name), *snapshot(module), function=_functions(module))

        def run_after_pass(self, module: Any, info: Any) -> None:
            passes.leave(str(info.name), *snapshot(module))

    spy = tvm.ir.instrument.pass_instrument(Spy)()
    context = tvm.transform.PassContext

    def with_spy(instruments: Any) -> list[Any]:
        return [*(instrument for instrument in instruments or () if instrument is not spy), spy]

    def create(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) > 3:
            args = (*args[:3], with_spy(args[3]), *args[4:])
        else:
            kwargs["instruments"] = with_spy(kwargs.get("instruments"))
        original(self, *args, **kwargs)

    def call(original: Any, *args: Any) -> Any:
        with passes.closing_on_error():
            return original(*args)

    override = context.override_instruments
    override(context.current(), [spy])
    # The default context outlives the interpreter, and would then crash on releasing a Python object.
    atexit.register(lambda: override(context.current(), []))
    hooks.wrap(context, "__init__", create)
    hooks.wrap(context, "override_instruments", lambda original, self, given: original(self, with_spy(given)))
    hooks.wrap(tvm.transform.Pass, "__call__", call)


def _functions(module: Any) -> str:
    """A pass is given the whole module."""
    with contextlib.suppress(Exception):
        names = sorted(str(variable.name_hint) for variable in module.get_global_vars())
        return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return ""


class _Snapshots:
    """A module's text, and what the verifier holds against it if `verify`."""

    def __init__(self, verify: bool) -> None:
        self._verify = verify
        self._last: tuple[str | None, str | None] = (None, None)

    def __call__(self, module: Any) -> tuple[str | None, str | None]:
        text = None
        with contextlib.suppress(Exception):
            is_relay = any(".relay." in type(function).__module__ for function in module.functions.values())
            text = str(module.astext(show_meta_data=False) if is_relay else module.script())
        if self._verify and (text is None or text != self._last[0]):
            complaint, crash = isolation.ask(lambda: tvm_verifier.complaint_about(module))
            self._last = text, f"The verifier crashes on this IR with {crash}." if crash else complaint
        return text, self._last[1]
