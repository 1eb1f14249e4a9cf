"""Watches TVM: its generated code always, and the IR around each pass on request."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import functools
from typing import Any, Callable

from .. import exceptions, hooks, isolation, native_errors, passes, records, stacks


def install(settings: dict[str, Any]) -> None:
    hooks.after_import(_capture_code, "tvm.tirx.build")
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
            records.stage(f"{target.kind.name} code", built.inspect_source())
        return built

    hooks.wrap(build, "codegen_build", generate)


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
    name = next((name for name in thrown() if name != "tvm::ffi::Error"), None)
    # From 0.27 the specific error rides along as an object, whose vtable lies just before its handle.
    context = getattr(getattr(error, "__tvm_ffi_error__", None), "extra_context", None)
    if context is not None:
        name = isolation.ask(lambda: native_errors.polymorphic_type(context.__chandle__() - 8))[0] or name
    return {"native_type": name}


def _watch_passes(settings: dict[str, Any], tvm: Any) -> None:
    snapshot = _Snapshots(tvm if settings["verify"] else None)

    class Spy:
        def run_before_pass(self, module: Any, info: Any) -> None:
            passes.enter(str(info.name), *snapshot(module))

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


class _Snapshots:
    """A module's text, and what the verifier holds against it if `tvm` is given."""

    def __init__(self, tvm: Any) -> None:
        self._tvm = tvm
        self._last: tuple[str | None, str | None] = (None, None)

    def __call__(self, module: Any) -> tuple[str | None, str | None]:
        text = None
        with contextlib.suppress(Exception):
            text = str(module.script())
        if self._tvm and (text is None or text != self._last[0]):
            complaint, crash = isolation.ask(lambda: self._verify(module))
            self._last = text, f"The verifier crashes on this IR with {crash}." if crash else complaint
        return text, self._last[1]

    def _verify(self, module: Any) -> str | None:
        from importlib import import_module

        # From 0.27 the verifier in tirx rejects IR with blocks, and s_tir has its own.
        verify = getattr(import_module("tvm.s_tir.analysis"), "verify_well_formed", None)
        try:
            import_module("tvm.relax.analysis").well_formed(module)
            for function in module.functions.values():
                if isinstance(function, self._tvm.tirx.PrimFunc):
                    (verify or self._tvm.tirx.analysis.verify_well_formed)(function)
        except Exception as error:
            return str(error)[:1000] or type(error).__name__
        return None
