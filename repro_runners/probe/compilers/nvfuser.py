"""Watches nvFuser, by the CUDA source that it hands to NVRTC."""

from __future__ import annotations

import atexit
import glob
import os
import subprocess
import sys
from typing import Any

from .. import hooks, native, records

DEFAULT_ARCHITECTURE = 90


def install(settings: dict[str, Any]) -> None:
    try:
        native.load("compilers/nvrtc_capture.c")
        if not settings["gpu"]:
            _load_stand_in(settings["architecture"] or DEFAULT_ARCHITECTURE)
    except (OSError, subprocess.CalledProcessError):
        records.note("no-c-compiler")
    atexit.register(_record_kernels)


def _load_stand_in(architecture: int) -> None:
    folders = (
        os.path.join(entry, "nvidia", wheel, "include") for entry in sys.path for wheel in ("cuda_runtime", "cuda_nvcc")
    )
    includes = [f"-I{folder}" for folder in folders if os.path.isdir(folder)]
    for name in ("libcuda.so.1", "libcuda.so"):
        native.load("compilers/cuda_stand_in.c", *includes, f"-DARCHITECTURE={architecture}", name=name)
    # torch's own kernels are skipped too, so no value on the device means anything.
    hooks.after_import(lambda _: records.note("skipped-launch"), "torch")


def _record_kernels() -> None:
    kernels = []
    for path in glob.glob(f"/run/probe/nvrtc-{os.getpid()}-*.cu"):
        with open(path, errors="replace") as file:
            text = file.read()
        os.unlink(path)
        kernels.append(text[max(0, text.rfind("__global__ void")) :])  # without the runtime library in front
    for kernel in sorted(kernels):  # segments compile in parallel, in any order
        records.stage("CUDA kernel", kernel)
