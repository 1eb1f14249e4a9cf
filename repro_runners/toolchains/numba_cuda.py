"""Numba's CUDA target, which shares its flags and front end with Numba."""

from dataclasses import replace

from packaging.version import Version

from .base import Toolchain
from .layers import BackEnd
from .numba import JIT, NUMBA
from .parts import (
    Distribution,
    InReports,
    Kernels,
    Output,
    References,
    Repository,
    Runtime,
)
from .source_code import SourceCode, SourceRoot
from .switches import Flag, ForcedSwitch, Keyword, Role

_EVERYDAY = """\
import numpy as np
from numba import cuda

@cuda.jit(device=True)
def half(x):
    return x / 2

@cuda.jit
def scale(values, n):
    for i in range(cuda.grid(1), n):
        if values[i] > 1 and i < len(values):
            values[i] += half(values[i] * 2.5 - 1)

cuda.jit("void(float64[:], int64)")(scale.py_func)
scale[1, 1](cuda.to_device(np.ones(3)), 3)
for mistaken in (lambda x: x.nothing, lambda x: len(x)):
    try:
        cuda.jit(mistaken)[1, 1](1)
    except Exception as error:
        str(error)
"""
_KNOWN_GOOD_LAUNCH = """\
import importlib.util
import numpy as np
from numba import cuda

@cuda.jit
def fill(values):
    values[cuda.grid(1)] = 7

values = cuda.to_device(np.zeros(2))
fill[1, 2](values)
if importlib.util.find_spec("cupy"):
    importlib.import_module("cupy").arange(4).sum().item()
assert values.copy_to_host().tolist() == [7, 7]
"""


def _companions(package: str, version: Version) -> tuple[str, ...]:
    toolkit = ("nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12")
    return (*toolkit, "cuda-bindings==12.*", "cuda-core") if version >= Version("0.15.2") else toolkit


NUMBA_CUDA = Toolchain(
    name="numba-cuda",
    distribution=Distribution(
        package="numba-cuda",
        oldest=Version("0.0.13"),
        companions=_companions,
        optional={**NUMBA.distribution.optional, "scipy": ("scipy",), "ml_dtypes": ("ml-dtypes",)},
        on_gpu={"cupy": ("cupy-cuda12x",)},
        launches_with=("numba-cuda[cu12]",),  # with nvJitLink, a release links as it does for its users
        ptx_makers=("nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12"),
        dependencies=("numba", "llvmlite", "numpy", "cuda-bindings", "cuda-core", "nvidia-cuda-nvcc-cu12"),
    ),
    runtime=Runtime(
        probe="numba_cuda",
        warm_up="from numba import cuda\n@cuda.jit('void(int32[:])')\ndef fill(a):\n    a[cuda.grid(1)] = 1\n",
        compiles_for_gpu=True,
        launch=_KNOWN_GOOD_LAUNCH,
        preloadable=NUMBA.runtime.preloadable,
    ),
    in_reports=InReports(
        code_signs=r"\bnumba\.cuda\b|\bfrom numba import [^\n]{0,200}\bcuda\b|\bcuda\.(?:jit|compile|compile_ptx)\b",
        aliases=("numba-cuda", "numba_cuda", "numba.cuda", "numba cuda"),
        version_shape=r"0\.[0-3]?\d\.\d",
    ),
    repository=Repository(
        names=("nvidia/numba-cuda",),
        landmarks=("numba_cuda/__init__.py",),
        packages={"numba_cuda": "numba_cuda"},
        runs_unbuilt=True,
    ),
    mending=NUMBA.mending,
    switches=replace(
        NUMBA.switches,
        flags={
            **NUMBA.switches.flags,
            "NUMBA_ENABLE_CUDASIM": Flag(Role.TUNES),
            "NUMBA_FORCE_CUDA_CC": Flag(Role.TUNES),
        },
        keywords={**NUMBA.switches.keywords, "lineinfo": Keyword(Role.ANNOTATES), "opt": Keyword(Role.TUNES, "True")},
        workarounds=(ForcedSwitch("opt", "False", JIT), ForcedSwitch("fastmath", "True", JIT)),
    ),
    kernels=Kernels(
        decorators=NUMBA.kernels.decorators,
        outputs=(
            *NUMBA.kernels.outputs,
            Output("assert|raise", in_ir="__errcode__", is_assert=True, kept_by=ForcedSwitch("debug", "True", JIT)),
        ),
    ),
    ir=replace(
        NUMBA.ir,
        show=NUMBA.ir.show + "        print(*_function.inspect_asm().values())\n",
        # Options are part of a mangled name.
        annotations=r"(?ms)^\s*\.section\s+\.debug.*|^\s*(?:\.loc|\.file|\$L__(?:tmp|func_))[^\n]*$|(?<=_ZN)\w+",
    ),
    caches=NUMBA.caches,
    errors=replace(NUMBA.errors, no_device="CudaSupportError"),
    references=References(simulator=ForcedSwitch("NUMBA_ENABLE_CUDASIM", "1")),
    layers=NUMBA.layers,
    back_ends=(
        BackEnd(
            name="NVVM",
            rejects=r"NvvmError|NVVM_ERROR_",
            stage="NVVM IR that does not parse",
            line_number=r" \((\d{1,9}), \d+\): parse",
            symbols="libnvvm",
            levels=(ForcedSwitch("opt", "False", JIT),),
        ),
        BackEnd(
            name="ptxas", rejects=r"(?m)^ptxas .*error", stage="PTX", line_number=r"line (\d{1,9}); (?:error|fatal)"
        ),
        replace(NUMBA.back_ends[0], levels=(), pass_limit=""),
    ),
    source=SourceCode(
        roots=(SourceRoot("numba_cuda/", "numba_cuda/", "NVIDIA/numba-cuda"), *NUMBA.source.roots), everyday=_EVERYDAY
    ),
)
