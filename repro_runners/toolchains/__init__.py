"""One compiler a file or a folder, mostly data. Nothing here imports the compiler that it describes."""

from collections.abc import Callable

from .base import Toolchain
from .jax import JAX
from .layers import BackEnd, Tier
from .mlc_llm import MLC_LLM
from .numba import NUMBA
from .numba_cuda import NUMBA_CUDA
from .numba_cuda_builtin import NUMBA_CUDA_BUILTIN
from .nvfuser import NVFUSER
from .parts import NEVER, Output, Reference, Substitution
from .source_files import is_native_source, may_bear_on_build
from .switches import Flag, ForcedSwitch, Keyword, Role
from .torch import TORCH
from .triton import TRITON
from .tvm import TVM

# A script that fits several belongs to the first.
TOOLCHAINS: dict[str, Toolchain] = {
    toolchain.name: toolchain
    for toolchain in (NVFUSER, MLC_LLM, TVM, TRITON, NUMBA_CUDA, NUMBA, NUMBA_CUDA_BUILTIN, TORCH, JAX)
}


def in_any(pattern: Callable[[Toolchain], str]) -> str:
    """A pattern for what any toolchain's own matches, for text whose toolchain is not known."""
    return "|".join(dict.fromkeys(f"(?:{own})" for own in map(pattern, TOOLCHAINS.values()) if own != NEVER)) or NEVER


NATIVE_ERROR = f"LLVM ERROR: |{in_any(lambda toolchain: toolchain.errors.native)}"
"""A pattern for how a failed check in native code begins."""
IR_ENDINGS = tuple(ending for toolchain in TOOLCHAINS.values() for ending in toolchain.ir.endings)

__all__ = [
    "IR_ENDINGS", "NATIVE_ERROR", "TOOLCHAINS", "BackEnd", "Flag", "ForcedSwitch", "Keyword", "Output", "Reference",
    "Role", "Substitution", "Tier", "Toolchain", "in_any", "is_native_source", "may_bear_on_build",
]  # fmt: skip
