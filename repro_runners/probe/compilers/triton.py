"""Watches Triton, by the stages that it writes to its cache."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
import weakref
from typing import Any

from .. import exceptions, hooks, records
from . import triton_device

_STAGES = {".ttir": "TTIR", ".ttgir": "TTGIR", ".llir": "LLVM IR", ".ptx": "PTX"}


def install(settings: dict[str, Any]) -> None:
    exceptions.extra_details.append(_cited)
    hooks.after_import(_keep_places, "triton.compiler.errors")
    hooks.after_import(_capture_stages, "triton.runtime.cache")
    hooks.after_import(_note_interpreter, "triton.runtime.interpreter")
    if settings["gpu"]:
        # Triton would ask ldconfig, which the sandbox lacks.
        os.environ.setdefault("TRITON_LIBCUDA_PATH", os.environ["LD_LIBRARY_PATH"])
    else:
        triton_device.install(settings["architecture"])


_places: weakref.WeakKeyDictionary[BaseException, dict[str, Any]] = weakref.WeakKeyDictionary()


def _keep_places(errors: Any) -> None:
    """An error knows its line only within its function, and the code generator's frames are stripped from it later."""

    def keep(error: BaseException, source: Any = None, node: Any = None, *_: Any, **__: Any) -> None:
        owners = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(sys._getframe()))
        generator: Any = next((owner for owner in owners if type(owner).__name__ == "CodeGenerator"), None)
        with contextlib.suppress(AttributeError):
            line = generator.begin_line + node.lineno
            _places[error] = exceptions.frame_at(generator.file_name, line, generator.jit_fn.fn.__name__)

    for kind in (errors.CompilationError, *errors.CompilationError.__subclasses__()):
        if "__init__" in vars(kind):
            hooks.before(kind, "__init__", keep)


def _cited(error: BaseException) -> dict[str, Any]:
    """Each `@jit` function that was being compiled has its own link in the chain."""
    return {"cited": [_places[link] for link in reversed(exceptions.chain_of(error)) if link in list(_places)]}


def _note_interpreter(interpreter: Any) -> None:
    hooks.before(interpreter.GridExecutor, "__call__", lambda *_, **__: records.note("compiler-used"))


def _capture_stages(cache: Any) -> None:
    def put(original: Any, *args: Any, **kwargs: Any) -> Any:
        path = original(*args, **kwargs)
        name = _STAGES.get(os.path.splitext(path)[1])
        if name:
            with open(path, "rb") as file:
                records.stage(name, file.read())
        return path

    hooks.wrap(cache.FileCacheManager, "put", put)
