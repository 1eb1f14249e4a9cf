"""Watches JAX: its jaxprs as they are transformed and lowered, and XLA's passes through XLA's own dumps."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import shutil
import sys
from typing import Any, Iterator

from .. import hooks, passes, records, scratch
from . import jax_operations

_COMPILES = ("backend_compile", "backend_compile_and_load")
_TRANSFORMS = {
    "partial_eval": ("dce_jaxpr", "partial_eval_jaxpr_nounits", "partial_eval_jaxpr_custom"),
    "ad": ("jvp_jaxpr", "linearize_jaxpr"),
    "batching": ("batch_jaxpr", "batch_jaxpr2", "batch_jaxpr_axes"),
}
_DUMPS = "/run/probe/xla"
_DUMP = re.compile(r"module_\d+\.(.+?)\.\d{4}\.(.+)\.after_(.+)\.before_.+\.txt")
_BOOKKEEPING = re.compile(r"(?s)\nFileNames\n.*?\n\n\n|, metadata=\{[^\n]*?\}(?=,|\n)")


def install(settings: dict[str, Any]) -> None:
    hooks.after_import(_capture_jaxprs, "jax._src.interpreters.mlir")
    hooks.after_import(_capture_modules, "jax._src.compiler")
    hooks.after_import(_note_use, "jax._src.xla_bridge")
    hooks.after_import(_hide_the_probe, "jax._src.source_info_util")
    hooks.after_import(_note_tracing, "jax._src.interpreters.partial_eval")


def reread_flags(settings: dict[str, Any]) -> None:
    for name in ("JAX_DISABLE_JIT", "JAX_ENABLE_COMPILATION_CACHE"):
        if name in os.environ and "jax" in sys.modules:
            with contextlib.suppress(AttributeError):  # old releases have no such setting
                sys.modules["jax"].config.update(name.lower(), os.environ[name].lower() in ("1", "true"))


def watch(settings: dict[str, Any]) -> None:
    if settings["operations"]:
        hooks.after_import(jax_operations.watch, "jax._src.core")
    if settings["passes"]:
        for module, names in _TRANSFORMS.items():
            hooks.after_import(functools.partial(_watch_transforms, names), f"jax._src.interpreters.{module}")
        hooks.after_import(lambda bridge: hooks.before(bridge, "backends", _ask_for_dumps), "jax._src.xla_bridge")
        hooks.after_import(_watch_xla, "jax._src.compiler")


def _note_use(bridge: Any) -> None:
    hooks.before(bridge, "backends", lambda: records.note("compiler-used"))


def _hide_the_probe(source_info: Any) -> None:
    """A dump lists each operation's stack, and a fork's starts at the server's `-c`."""
    for place in ("/probe/", "<string>"):
        source_info.register_exclusion(place)


def _note_tracing(partial_eval: Any) -> None:
    hooks.before(partial_eval.DynamicJaxprTrace, "new_arg", lambda *_, **__: records.note("compiler-used"))


def _capture_jaxprs(mlir: Any) -> None:
    def capture(name: str, jaxpr: Any, *_: Any, **__: Any) -> None:
        if not _is_library_call(name):
            records.stage("lowered jaxpr", _text(jaxpr))

    hooks.before(mlir, "lower_jaxpr_to_module", capture)


def _capture_modules(compiler: Any) -> None:
    def capture(backend: Any, module: Any, *_: Any, **__: Any) -> None:
        if not _is_library_call(str(module.operation.attributes["sym_name"])):
            records.stage("StableHLO", module.operation.get_asm(large_elements_limit=64))

    for name in _COMPILES:
        hooks.before(compiler, name, capture)


@functools.lru_cache(maxsize=None)
def _is_library_call(module_name: str) -> bool:
    """Each operation outside `jit` is compiled too. Beside the script's own functions, those are clutter."""
    name = re.sub(r"^\W*(?:jit\W?_?)?_*|\W+$", "", module_name)
    script = "\n".join(scratch.read(path) for path in glob.glob(f"{scratch.WORK}/*.py")[:20])
    if "jit" not in script or name in ("scan", "while", "cond", "switch"):
        return False
    if re.search(rf"def _*{re.escape(name)}\b|jit\([\w.( ]*\b{re.escape(name)}\b", script):
        return False
    return any(hasattr(sys.modules.get(f"jax.{owner}"), name) for owner in ("lax", "numpy", "random", "nn"))


def _jaxprs_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from _jaxprs_in(item)
    elif type(value).__name__ in ("Jaxpr", "ClosedJaxpr"):
        yield value


def _text(value: Any) -> str:
    """A callback's equation does not say which it is, so a comment gives its line."""
    return "\n".join(line for jaxpr in _jaxprs_in(value) for line in (str(jaxpr), *_callbacks(jaxpr)))


def _callbacks(jaxpr: Any) -> Iterator[str]:
    for equation in jaxpr.eqns:
        name, trace = equation.primitive.name, equation.source_info.traceback
        if name.endswith("callback") or name == "debug_print":
            frames = (frame for frame in (trace.frames if trace else ()) if frame.file_name.startswith(scratch.WORK))
            for frame in list(frames)[:1]:
                yield f"# {name}, from {os.path.basename(frame.file_name)}:{frame.line_num}"
        for inner in _jaxprs_in(list(equation.params.values())):
            yield from _callbacks(inner)


def _watch_transforms(names: tuple[str, ...], module: Any) -> None:
    def transform(original: Any, *args: Any, **kwargs: Any) -> Any:
        # A rule such as `_scan_jvp` says more than the helper that it calls.
        caller = sys._getframe(2).f_code.co_name
        name = f"jaxpr.{original.__name__ if 'dce' in original.__name__ or '<' in caller else caller}"
        with passes.closing_on_error():
            passes.enter(name, _text(args[:1]))
            result = original(*args, **kwargs)
            passes.leave(name, _text(result))
        return result

    for name in names:
        hooks.wrap(module, name, transform)


@functools.lru_cache(maxsize=None)
def _ask_for_dumps() -> None:
    """As late as can be, since the script may set the variable after its imports."""
    dumping = f"--xla_dump_to={_DUMPS} --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*"
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {dumping}"


def _watch_xla(compiler: Any) -> None:
    def compile_module(original: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        finally:
            with contextlib.suppress(OSError):
                _record_dumps(sorted(os.listdir(_DUMPS)))
                shutil.rmtree(_DUMPS)

    for name in _COMPILES:
        hooks.wrap(compiler, name, compile_module)


def _record_dumps(files: list[str]) -> None:
    """XLA dumps as each pipeline starts, and after each pass or pipeline that changes the module."""
    dumps = [found for found in map(_DUMP.fullmatch, files) if found and not _is_library_call(found[1])]
    pipelines, before = {found[2] for found in dumps}, None
    for found in dumps:
        after = _BOOKKEEPING.sub("", scratch.read(os.path.join(_DUMPS, found[0])))
        if before and found[3] not in ("pipeline-start", *pipelines):
            passes.enter(found[3], before, function=found[1])
            passes.leave(found[3], after)
        before = after
