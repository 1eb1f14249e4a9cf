"""Watches MLC-LLM as it does TVM, and takes the phases of `--debug-dump` as stages."""

from __future__ import annotations

import glob
import importlib.util
import os
import sys
import types
from typing import Any, NoReturn

from .. import hooks, records
from . import tvm

_MAX_PHASE = 4_000_000
"""Six phases of a large model would overrun the limit on a step's records."""

watch = tvm.watch


def install(settings: dict[str, Any]) -> None:
    tvm.install(settings)
    hooks.after_import(_capture_phases, "mlc_llm.compiler_pass.pipeline")
    package = importlib.util.find_spec("mlc_llm")
    folder = os.path.dirname(package.origin) if package and package.origin else None
    if folder and not any(glob.glob(f"{folder}/{place}/libmlc_llm*.so") for place in (".", "../../build")):
        _do_without_engine(folder)


def _do_without_engine(folder: str) -> None:
    """Compiling a model is all Python. Only serving one needs the library, but importing the package loads both."""

    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ImportError("serving a model needs MLC-LLM's native library, which this build does not have")

    def stand_in(name: str) -> type:
        if not name[0].isupper():
            raise AttributeError(name)
        return type(name, (), {"__init__": refuse})

    os.environ["SKIP_LOADING_MLCLLM_SO"] = "1"
    serve = sys.modules["mlc_llm.serve"] = types.ModuleType("mlc_llm.serve")
    vars(serve).update(__getattr__=stand_in, __path__=[os.path.join(folder, "serve")])


def _capture_phases(pipeline: Any) -> None:
    def dumping(original: Any, file_name: str, *args: Any, **kwargs: Any) -> Any:
        dump = original(file_name, *args, **kwargs)

        def record(module: Any, context: Any) -> Any:
            records.stage(os.path.splitext(file_name)[0], module.script()[:_MAX_PHASE])
            return dump.transform_module(module, context)

        return sys.modules["tvm"].transform.module_pass(record, opt_level=0, name=dump.info.name)

    hooks.wrap(pipeline, "_DebugDump", dumping)
