"""Watches Numba's CUDA target, on the IR's way into and out of libNVVM."""

from __future__ import annotations

import collections
import ctypes
import functools
import glob
import os
import re
import sys
from typing import Any, Iterable

from .. import exceptions, hooks, records
from . import numba, numba_cuda_device

_MAX_MODULES = 64

reread_flags, watch = numba.reread_flags, numba.watch


def install(settings: dict[str, Any]) -> None:
    numba.install(settings)
    hooks.after_import(_capture_nvvm, "numba.cuda.cudadrv.nvvm")
    hooks.after_import(_use_wheels, "numba.cuda.cuda_paths")
    hooks.after_import(_answer_runtime_version, "numba.cuda.cudadrv.runtime")
    if settings["gpu"]:
        _load_nvrtc()
    else:
        numba_cuda_device.install(settings["architecture"])


def _capture_nvvm(nvvm: Any) -> None:
    def compile_unit(original: Any, *args: Any, **kwargs: Any) -> Any:
        code = original(*args, **kwargs)
        if isinstance(code, bytes) and b".target" in code:  # else it is bitcode for link-time optimisation
            records.stage("PTX", code.rstrip(b"\0"))
        return code

    def add_module(unit: Any, text: bytes) -> None:
        modules.append(text)
        records.stage("NVVM IR", text)

    modules: collections.deque[bytes] = collections.deque(maxlen=_MAX_MODULES)
    exceptions.extra_details.append(functools.partial(_record_unparsable, modules))
    hooks.before(nvvm.CompilationUnit, "add_module", add_module)
    hooks.wrap(nvvm.CompilationUnit, "compile", compile_unit)


def _record_unparsable(modules: Iterable[bytes], error: BaseException) -> dict[str, Any]:
    """NVVM gives a line, and not which of its modules has it. LLVM's own parser stops at the same line of that one."""
    place = re.search(r" \((\d+), \d+\): parse", exceptions.message_of(error))
    for text in modules if place else ():
        try:
            sys.modules["llvmlite.binding.module"].parse_assembly(text.decode())
        except RuntimeError as refusal:
            if place and f"<string>:{place[1]}:" in str(refusal):
                records.stage("NVVM IR that does not parse", text)
    return {}


def _use_wheels(cuda_paths: Any) -> None:
    """Releases that do not know the CUDA wheels would fall back to a system's toolkit, even with CUDA_HOME set."""
    if any("wheel" in name or "pathfinder" in name for name in vars(cuda_paths)):
        return
    for nvvm in filter(os.path.isdir, (os.path.join(entry, "nvidia", "cuda_nvcc", "nvvm") for entry in sys.path)):
        found = cuda_paths.get_cuda_paths()
        found["nvvm"] = cuda_paths._env_path_tuple("wheel", os.path.join(nvvm, "lib64", "libnvvm.so"))
        libdevice = os.path.join(nvvm, "libdevice", "libdevice.10.bc")
        by_architecture = isinstance(found["libdevice"].info, dict)  # before 0.56
        found["libdevice"] = cuda_paths._env_path_tuple("wheel", {None: libdevice} if by_architecture else libdevice)
        for key, wheel in (("cudalib_dir", "cuda_nvrtc"), ("static_cudalib_dir", "cuda_runtime")):
            found[key] = cuda_paths._env_path_tuple("wheel", os.path.join(nvvm, "..", "..", wheel, "lib"))


def _load_nvrtc() -> None:
    """CuPy before 14 asks the system for it by name, and NVRTC asks for its built-ins so."""
    for entry in sys.path:
        for name in ("libnvrtc-builtins.so.*", "libnvrtc.so.*"):
            for path in glob.glob(os.path.join(entry, "nvidia", "cuda_nvrtc", "lib", name)):
                ctypes.CDLL(path)


def _answer_runtime_version(runtime: Any) -> None:
    """Up to 0.15.1 the version comes from a system's libcudart, which the sandbox hides."""
    if hasattr(runtime.Runtime, "_wrap_api_call"):
        runtime.Runtime.get_version = lambda _: _toolkit_version()


def _toolkit_version() -> tuple[int, ...]:
    wheels = (path for entry in sys.path for path in glob.glob(os.path.join(entry, "nvidia_cuda_nvcc_cu*.dist-info")))
    return tuple(map(int, os.path.basename(next(wheels)).split("-")[1].split(".")[:2]))
