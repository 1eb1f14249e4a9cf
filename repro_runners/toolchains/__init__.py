"""One compiler a file, mostly data. Nothing here imports the compiler that it describes."""

from .base import Flag, ForcedSwitch, Keyword, Output, PassLog, Role, Toolchain
from .numba import NUMBA
from .numba_cuda import NUMBA_CUDA
from .nvfuser import NVFUSER
from .triton import TRITON
from .tvm import TVM

# A script that fits several belongs to the first.
TOOLCHAINS: dict[str, Toolchain] = {
    toolchain.name: toolchain for toolchain in (NVFUSER, TVM, TRITON, NUMBA_CUDA, NUMBA)
}

__all__ = ["TOOLCHAINS", "Flag", "ForcedSwitch", "Keyword", "Output", "PassLog", "Role", "Toolchain"]
