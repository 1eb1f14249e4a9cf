"""Watches Triton, by the stages that it writes to its cache."""

from __future__ import annotations

import os
from typing import Any

from .. import hooks, records
from . import triton_device

_STAGES = {".ttir": "TTIR", ".ttgir": "TTGIR", ".llir": "LLVM IR", ".ptx": "PTX"}


def install(settings: dict[str, Any]) -> None:
    hooks.after_import(_capture_stages, "triton.runtime.cache")
    hooks.after_import(_note_interpreter, "triton.runtime.interpreter")
    if settings["gpu"]:
        # Triton would ask ldconfig, which the sandbox lacks.
        os.environ.setdefault("TRITON_LIBCUDA_PATH", os.environ["LD_LIBRARY_PATH"])
    else:
        triton_device.install(settings["architecture"])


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
