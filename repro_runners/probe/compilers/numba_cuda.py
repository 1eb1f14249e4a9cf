"""Watches Numba's CUDA target, on the IR's way into and out of libNVVM."""

from __future__ import annotations

import os
import sys
from typing import Any

from .. import hooks, records
from . import numba, numba_cuda_device

reread_flags, watch = numba.reread_flags, numba.watch


def install(settings: dict[str, Any]) -> None:
    numba.install(settings)
    hooks.after_import(_capture_nvvm, "numba.cuda.cudadrv.nvvm")
    hooks.after_import(_use_wheels, "numba.cuda.cuda_paths")
    hooks.after_import(_answer_runtime_version, "numba.cuda.cudadrv.runtime")
    if not settings["gpu"]:
        numba_cuda_device.install(settings["architecture"])


def _capture_nvvm(nvvm: Any) -> None:
    def compile_unit(original: Any, *args: Any, **kwargs: Any) -> Any:
        code = original(*args, **kwargs)
        if isinstance(code, bytes) and b".target" in code:  # else it is bitcode for link-time optimisation
            records.stage("PTX", code.rstrip(b"\0"))
        return code

    hooks.before(nvvm.CompilationUnit, "add_module", lambda unit, text: records.stage("NVVM IR", text))
    hooks.wrap(nvvm.CompilationUnit, "compile", compile_unit)


def _use_wheels(cuda_paths: Any) -> None:
    """Releases that do not know the CUDA wheels would fall back to a system's toolkit, even with CUDA_HOME set."""
    if any("wheel" in name or "pathfinder" in name for name in vars(cuda_paths)):
        return
    for nvvm in filter(os.path.isdir, (os.path.join(entry, "nvidia", "cuda_nvcc", "nvvm") for entry in sys.path)):
        found = cuda_paths.get_cuda_paths()
        found["nvvm"] = cuda_paths._env_path_tuple("wheel", os.path.join(nvvm, "lib64", "libnvvm.so"))
        found["libdevice"] = cuda_paths._env_path_tuple("wheel", os.path.join(nvvm, "libdevice", "libdevice.10.bc"))


def _answer_runtime_version(runtime: Any) -> None:
    """Up to 0.15.1 the version comes from a system's libcudart, which the sandbox hides."""
    from importlib.metadata import version

    if hasattr(runtime.Runtime, "_wrap_api_call"):
        runtime.Runtime.get_version = lambda _: tuple(map(int, version("nvidia-cuda-nvcc-cu12").split(".")[:2]))
