"""Numba's CUDA target, which shares its flags and front end with Numba."""

from dataclasses import replace

from packaging.version import Version

from .base import Flag, ForcedSwitch, Keyword, Output, Role
from .numba import JIT, NUMBA


def _companions(package: str, version: Version) -> tuple[str, ...]:
    toolkit = ("nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12")
    return (*toolkit, "cuda-bindings==12.*", "cuda-core") if version >= Version("0.15.2") else toolkit


NUMBA_CUDA = replace(
    NUMBA,
    name="numba-cuda",
    package="numba-cuda",
    probe="numba_cuda",
    code_signs=r"\bnumba\.cuda\b|\bfrom numba import [^\n]{0,200}\bcuda\b|\bcuda\.(?:jit|compile|compile_ptx)\b",
    aliases=("numba-cuda", "numba_cuda", "numba.cuda", "numba cuda"),
    repositories=("nvidia/numba-cuda",),
    tag="v{}",
    landmarks=("numba_cuda/__init__.py",),
    python_source="numba_cuda",
    on_gpu={"cupy": ("cupy-cuda12x",)},
    version_shape=r"0\.[0-3]?\d\.\d",
    oldest=Version("0.0.13"),
    warm_up="from numba import cuda\n@cuda.jit('void(int32[:])')\ndef fill(a):\n    a[cuda.grid(1)] = 1\n",
    companions=_companions,
    optional={**NUMBA.optional, "scipy": ("scipy",), "ml_dtypes": ("ml-dtypes",)},
    dependencies=("numba", "llvmlite", "numpy", "cuda-bindings", "cuda-core", "nvidia-cuda-nvcc-cu12"),
    compiles_for_gpu=True,
    flags={**NUMBA.flags, "NUMBA_ENABLE_CUDASIM": Flag(Role.TUNES), "NUMBA_FORCE_CUDA_CC": Flag(Role.TUNES)},
    options={
        **NUMBA.options,
        "lineinfo": Keyword(Role.ANNOTATES),
        "opt": Keyword(Role.TUNES, "True"),
    },
    # Options are part of a mangled name.
    annotations=r"(?ms)^\s*\.section\s+\.debug.*|^\s*(?:\.loc|\.file|\$L__(?:tmp|func_))[^\n]*$|(?<=_ZN)\w+",
    outputs=(
        *NUMBA.outputs,
        Output("assert|raise", in_ir="__errcode__", is_assert=True, kept_by=ForcedSwitch("debug", "True", JIT)),
    ),
    # The simulator runs none of the compiler, and hides its bugs.
    interpreter=None,
    simulator=ForcedSwitch("NUMBA_ENABLE_CUDASIM", "1"),
    one_thread=None,
    workarounds=(ForcedSwitch("opt", "False", JIT), ForcedSwitch("fastmath", "True", JIT)),
    show_ir=NUMBA.show_ir + "        print(*_function.inspect_asm().values())\n",
)
