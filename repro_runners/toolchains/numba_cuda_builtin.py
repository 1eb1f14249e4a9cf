"""The CUDA target that is built into Numba, and that numba-cuda has taken over from."""

import datetime
from dataclasses import replace

from packaging.version import Version

from .numba import NUMBA
from .numba_cuda import NUMBA_CUDA
from .parts import Distribution, Successor

_NVCC_11 = "nvidia-cuda-nvcc-cu11"


def _companions(package: str, version: Version) -> tuple[str, ...]:
    """No wheel has an NVVM before 11.7, and Numba can use CUDA 12 from 0.57, whose users still had 11."""
    if version < Version("0.58.0rc1"):
        return (f"{_NVCC_11}=={'11.7.99' if version < Version('0.57.0rc1') else '11.8.89'}",)
    return "nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12"


NUMBA_CUDA_BUILTIN = replace(
    NUMBA_CUDA,
    name="numba-cuda-builtin",
    distribution=Distribution(
        package="numba",
        oldest=Version("0.53.0rc1"),
        companions=_companions,
        undated=(_NVCC_11,),
        optional=NUMBA_CUDA.distribution.optional,
        ptx_makers=NUMBA_CUDA.distribution.ptx_makers,
        dependencies=("llvmlite", "numpy"),
    ),
    in_reports=replace(
        NUMBA.in_reports,
        code_signs=NUMBA_CUDA.in_reports.code_signs,
        successor=Successor(NUMBA_CUDA.name, datetime.date(2024, 7, 31), Version("0.60.0rc1"), r"(?i)numba[-_]cuda"),
    ),
    repository=NUMBA.repository,
    source=replace(NUMBA_CUDA.source, roots=NUMBA.source.roots),
)
