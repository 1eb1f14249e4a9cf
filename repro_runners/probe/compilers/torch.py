"""Watches torch.compile: the graphs and the code that its layers hand on, and which layers a run gets to."""

from __future__ import annotations

import contextlib
import itertools
import sys
from typing import Any

from .. import exceptions, hooks, records, scratch
from . import torch_headers, torch_passes

_MAX_COUNTED = 200

_compilations = itertools.count(1)


def install(settings: dict[str, Any]) -> None:
    exceptions.extra_details.append(_with_dynamos_frames)
    torch_headers.install()
    hooks.after_import(_keep_frames, "torch._dynamo.convert_frame")
    hooks.after_import(_capture_dynamo, "torch._dynamo.output_graph")
    hooks.after_import(_capture_inductor, "torch._inductor.graph")
    hooks.after_import(_capture_rejected_code, "torch._inductor.exc")
    hooks.after_import(_hide_the_probe, "torch._dynamo")
    _note_calls("torch._functorch.aot_autograd", "aot-autograd", "aot_module_simplified", "aot_export_module")
    _note_calls("torch._inductor.compile_fx", "inductor", "compile_fx")
    _note_calls("torch._inductor.compile_fx", "graph-passes", "compile_fx", "compile_fx_inner")


def prepare_forks(settings: dict[str, Any]) -> None:
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["torch._inductor.codecache"].torch_key()  # a hash of all its source


def watch(settings: dict[str, Any]) -> None:
    if settings["passes"]:
        torch_passes.watch()


def _note_calls(module_name: str, note: str, *functions: str) -> None:
    def noted(*_: Any, **__: Any) -> None:
        records.note(note)
        records.note("compiler-used")

    def hook(module: Any) -> None:
        for function in functions:
            hooks.before(module, function, noted)

    hooks.after_import(hook, module_name)


def _hide_the_probe(dynamo: Any) -> None:
    """Dynamo compiles any Python frame that starts below compiled code, a tracer's or an import hook's too."""
    for rules in ("trace_rules", "skipfiles"):
        with contextlib.suppress(KeyError, AttributeError):
            sys.modules[f"torch._dynamo.{rules}"].add(sys.modules[records.__package__ or ""])


def _capture_dynamo(module: Any) -> None:
    def capture(_: Any, graph_module: Any, *__: Any, **___: Any) -> None:
        records.stage("Dynamo graph", torch_passes.text(graph_module))

    hooks.before(module.OutputGraph, "call_user_compiler", capture)


def _capture_inductor(module: Any) -> None:
    def lowered(_: Any, operator: Any, *__: Any) -> None:
        if type(operator).__name__ == "OpOverload":
            records.note("lowerings")

    def generate(original: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        records.stage("generated code", getattr(result[0], "value", result[0]))
        return result

    lowering = module.GraphLowering
    hooks.before(lowering, "run", lambda graph, *_: records.stage("Inductor graph", torch_passes.text(graph.module)))
    hooks.before(lowering, "call_function", lowered)
    hooks.wrap(lowering, "codegen", generate)


def _capture_rejected_code(errors: Any) -> None:
    def capture(_: Any, command: list[str], *__: Any) -> None:
        for path in (word for word in command if word.endswith(".cpp")):
            with contextlib.suppress(OSError):
                records.stage("C++", scratch.read(path))

    hooks.before(errors.CppCompileError, "__init__", capture)


def _keep_frames(convert_frame: Any) -> None:
    """Dynamo cuts its own frames out of an error on the way back to the script."""

    def compile_frame(original: Any, *args: Any, **kwargs: Any) -> Any:
        records.note("dynamo")
        records.note(f"compilation-{min(next(_compilations), _MAX_COUNTED)}")
        records.note("compiler-used")
        try:
            return original(*args, **kwargs)
        except Exception as error:
            vars(error).setdefault("_frames_in_dynamo", exceptions.frames_of(error))
            raise

    hooks.wrap(convert_frame, "_compile", compile_frame)


def _with_dynamos_frames(error: BaseException) -> dict[str, Any]:
    frames = exceptions.frames_of(error)
    kept: Any = next(filter(None, (vars(link).get("_frames_in_dynamo") for link in exceptions.chain_of(error)[:2])), [])
    return {"frames": [*frames, *kept]} if kept and kept[-1] not in frames else {}
