"""A compile-only device for Triton: kernels get as far as a cubin and never run, and `cuda` tensors are on the CPU."""

from __future__ import annotations

import functools
import importlib
import types
from typing import Any, Callable, NoReturn

from .. import hooks, records

DEFAULT_ARCHITECTURE = 90
_PROCESSORS = 132


class Driver:
    def __init__(self, architecture: int) -> None:
        self._architecture = architecture
        properties = {
            "max_shared_mem": 232448,
            "multiprocessor_count": _PROCESSORS,
            "max_num_regs": 65536,
            "warpSize": 32,
        }
        self.utils = types.SimpleNamespace(get_device_properties=lambda device: properties, load_binary=_needs_gpu)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        return importlib.import_module("triton.backends.compiler").GPUTarget("cuda", self._architecture, 32)

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        return _compile_once

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        _needs_gpu()


def _needs_gpu(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError("loading a kernel needs a real GPU")


def _compile_once(function: Callable[[], Any], *args: Any, quantiles: list[float] | None = None, **kwargs: Any) -> Any:
    """Takes the place of a benchmark, so that autotuning compiles each configuration."""
    function()
    return [1.0] * len(quantiles) if quantiles else 1.0


def install(architecture: int | None) -> None:
    architecture = architecture or DEFAULT_ARCHITECTURE
    hooks.after_import(lambda triton: triton.runtime.driver.set_active(Driver(architecture)), "triton")
    hooks.after_import(_never_launch, "triton.runtime.jit")
    hooks.after_import(lambda testing: setattr(testing, "do_bench", _compile_once), "triton.testing")
    hooks.after_import(functools.partial(_keep_tensors_on_cpu, architecture), "torch")


def _never_launch(jit: Any) -> None:
    def run(original: Any, *args: Any, warmup: bool = False, **kwargs: Any) -> Any:
        kernel = original(*args, warmup=True, **kwargs)
        if not warmup:
            records.note("skipped-launch")
        return kernel

    hooks.wrap(jit.JITFunction, "run", run)


def _keep_tensors_on_cpu(architecture: int, torch: Any) -> None:
    def on_cpu(value: Any) -> Any:
        return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("cuda") else value

    def redirect(mode: Any, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.cuda:
            return args[0]
        if function == torch.Tensor.is_cuda.__get__:
            return True
        options = {name: on_cpu(value) for name, value in (kwargs or {}).items()}
        if isinstance(options.get("device"), int):
            options["device"] = "cpu"
        return function(*map(on_cpu, args), **options)

    type("OnCpu", (torch.overrides.TorchFunctionMode,), {"__torch_function__": redirect})().__enter__()
    major, minor = divmod(architecture, 10)
    card = types.SimpleNamespace(name="compile-only", major=major, minor=minor, multi_processor_count=_PROCESSORS)
    answers = {
        "is_available": True, "device_count": 1, "current_device": 0, "get_device_capability": (major, minor),
        "get_device_properties": card, "get_device_name": card.name, "synchronize": None, "set_device": None,
    }  # fmt: skip
    for name, answer in answers.items():
        setattr(torch.cuda, name, functools.partial(lambda answer, *_, **__: answer, answer))
    torch.set_default_device = lambda device: None
