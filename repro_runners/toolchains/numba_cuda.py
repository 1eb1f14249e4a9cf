"""Numba's CUDA target, which shares its flags and front end with Numba."""

from dataclasses import replace

from packaging.version import Version

from .base import Flag, Option, Role
from .numba import NUMBA

NUMBA_CUDA = replace(
    NUMBA,
    name="numba-cuda",
    package="numba-cuda",
    probe="numba_cuda",
    code_signs=r"\bnumba\.cuda\b|\bfrom numba import [^\n]{0,200}\bcuda\b|\bcuda\.(?:jit|compile|compile_ptx)\b",
    aliases=("numba-cuda", "numba_cuda", "numba.cuda", "numba cuda"),
    repositories=("nvidia/numba-cuda",),
    version_shape=r"0\.[0-3]?\d\.\d",
    oldest=Version("0.0.13"),
    warm_up="from numba import cuda\n@cuda.jit('void(int32[:])')\ndef fill(a):\n    a[cuda.grid(1)] = 1\n",
    companions=lambda version: ("nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12"),
    optional={**NUMBA.optional, "scipy": ("scipy",), "ml_dtypes": ("ml-dtypes",)},
    dependencies=("numba", "llvmlite", "numpy", "cuda-bindings", "cuda-core", "nvidia-cuda-nvcc-cu12"),
    compiles_for_gpu=True,
    flags={**NUMBA.flags, "NUMBA_ENABLE_CUDASIM": Flag(Role.TUNES), "NUMBA_FORCE_CUDA_CC": Flag(Role.TUNES)},
    options={
        **NUMBA.options,
        "lineinfo": Option(Role.ANNOTATES),
        "opt": Option(Role.TUNES, "True"),
    },
    show_ir=NUMBA.show_ir + "        print(*_function.inspect_asm().values())\n",
)
