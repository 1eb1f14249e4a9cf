"""nvFuser, through `nvfuser` and `nvfuser_direct`."""

import ast
import re

from packaging.version import Version

from .base import Toolchain
from .drivers import Definition
from .layers import BackEnd, PassLayer, PassLog
from .nvfuser_log import SWITCHES, read_log
from .parts import (
    Caches,
    Distribution,
    Errors,
    InReports,
    Ir,
    Mending,
    Repository,
    Runtime,
)
from .renames import Renames
from .source_code import SourceCode, SourceRoot
from .switches import Flag, ForcedSwitch, Role, Switches

# The wheels do not declare torch, and work only with the one in their name. These match PyPI's builds of torch.
# torch 2.1 has an nvFuser of its own, whose library the wheel's would have to overwrite.
_FAMILIES = (
    "cu121-torch22", "cu121-torch23", "cu121-torch24", "cu124-torch25", "cu124-torch26",
    "cu126-torch27", "cu128-torch28", "cu128-torch29", "cu128-torch210",
)  # fmt: skip
_WARM_UP = """\
import importlib.util, torch, torch._dynamo
importlib.import_module("nvfuser_direct" if importlib.util.find_spec("nvfuser_direct") else "nvfuser").FusionDefinition
"""
_EVERYDAY = """\
import importlib.util, torch
nvfuser = importlib.import_module("nvfuser_direct" if importlib.util.find_spec("nvfuser_direct") else "nvfuser")
with nvfuser.FusionDefinition() as fd:
    x = fd.define_tensor(shape=[-1], contiguity=[True])
    fd.add_output(fd.ops.add(x, x))
outputs = fd.execute([torch.ones(8, device="cuda")])
"""
_KNOWN_GOOD_LAUNCH = _EVERYDAY + "assert outputs[0].tolist() == [2] * 8\n"
_REVISION = r"""
import glob, re, sysconfig
text = "".join(open(path).read() for path in glob.glob(sysconfig.get_path("purelib") + "/nvfuser*/version.py"))
print(re.search(r"\+git([0-9a-f]+)", text)[1])
"""
_NO_VALUE_CHECKS = """\
import torch
from torch.testing._internal.common_utils import TestCase

def _same_shape(test, actual, expected, *more, **options):
    if torch.is_tensor(actual) and torch.is_tensor(expected):
        actual, expected, more, options = actual.shape, expected.shape, (), {}
    return _assert_equal(test, actual, expected, *more, **options)

_assert_equal, TestCase.assertEqual = TestCase.assertEqual, _same_shape
torch.allclose = torch.equal = torch.Tensor.allclose = torch.Tensor.equal = lambda *_, **__: True
torch.testing.assert_close = lambda *_, **__: None
"""
_OLD_KEYWORDS = {"symbolic_sizes": "shape", "output_shape": "shape", "contiguous": "contiguity", "axes": "dims"}
_FEATURES = ("contig_indexing", "expr_simplify", "predicate_elimination", "index_hoist")
_DUMPS = "fusion_ir,fusion_ir_math,fusion_ir_presched,segmented_fusion,kernel_ir,cuda_kernel"


def _companions(package: str, version: Version) -> tuple[str, ...]:
    family = re.search(r"-cu(12\d)-torch(\d\d+)$", package)
    if family is None:  # an operator's own build, which brings its torch
        return "nvidia-cuda-nvcc-cu12", "nvidia-cuda-runtime-cu12", "numpy"
    cuda, torch = family.groups()
    # The stand-in device is built against the headers in the runtime's wheel and the compiler's together.
    return f"torch=={torch[0]}.{torch[1:]}.*", f"nvidia-cuda-nvcc-cu12==12.{cuda[2:]}.*", "numpy"


def _driver(definition: Definition) -> str | None:
    """Only as far as the definition: the inputs cannot be guessed."""
    takes_fusion = isinstance(definition, ast.FunctionDef) and [a.arg for a in definition.args.args] == ["fd"]
    return f"with FusionDefinition() as fd: {definition.name}(fd)" if takes_fusion else None


NVFUSER = Toolchain(
    name="nvfuser",
    distribution=Distribution(
        package="nvfuser",
        families=tuple(f"nvfuser-{family}" for family in _FAMILIES),
        companions=_companions,
        optional={"pytest": ("pytest", "expecttest"), "torch.testing._internal.common_utils": ("expecttest",)},
    ),
    runtime=Runtime(probe="nvfuser", warm_up=_WARM_UP, compiles_for_gpu=True, launch=_KNOWN_GOOD_LAUNCH),
    in_reports=InReports(
        code_signs=r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) nvfuser|\bFusionDefinition\b",
        aliases=("nvfuser", "nvfuser_direct"),
        version_shape=r"0\.[0-2]\.\d",
    ),
    repository=Repository(
        names=("nvidia/fuser",),
        revision=_REVISION,
        landmarks=("csrc/fusion.cpp",),
        no_value_checks=_NO_VALUE_CHECKS,
        packages={
            "nvfuser": "nvfuser",
            **{f"python/nvfuser{part}": f"nvfuser{part}" for part in ("", "_direct", "_common")},
        },
    ),
    mending=Mending(
        usual_names={
            **{name: f"from nvfuser import {name}" for name in ("FusionDefinition", "DataType")},
            **{name: f"import {name}" for name in ("torch", "nvfuser")},
        },
        driver=_driver,
        renames=(Renames(since=Version("0.2.0.dev0"), keywords=_OLD_KEYWORDS),),
    ),
    switches=Switches(
        flag_prefixes=("NVFUSER_",),
        flags={
            "NVFUSER_DUMP": Flag(Role.OBSERVES, _DUMPS, separator=","),
            "NVFUSER_ENABLE": Flag(Role.DEBUGS, "", separator=","),
            "NVFUSER_DISABLE": Flag(Role.TUNES, "", separator=","),
        },
        workarounds=tuple(ForcedSwitch("NVFUSER_DISABLE", feature) for feature in _FEATURES),
    ),
    ir=Ir(numbered=r"\b[Tibfd]\d+\b"),
    caches=Caches(places="`$TMPDIR/nvfuser_kernel_db`", files=r"/nvfuser_kernel_db/"),
    errors=Errors(
        native="INTERNAL ASSERT FAILED",
        own_files=r"/nvfuser\w*/",
        helpers=r"/nvfuser\w*/\w+\.py|/csrc/exceptions\.|nvf\w+Fail",
        front_end=r"/csrc/(?:ops|python_frontend)/|/python_(?:frontend|direct)/",
        internal=r"INTERNAL ASSERT FAILED",
        printers=r"\bto(?:Inline)?String\b|\bprint(?:Math|Transforms)\b",
    ),
    layers=(PassLayer(log=PassLog(SWITCHES, read_log)),),
    back_ends=(BackEnd(name="NVRTC", rejects=r"CUDA NVRTC compile error", line_number=r"\.cu\((\d{1,9})\): error"),),
    source=SourceCode(
        roots=(SourceRoot(r"(?:.*/)?csrc/", "csrc/", "NVIDIA/Fuser"),),
        everyday=_EVERYDAY,
        libraries="nvfuser*/**/*.so",
        native_path=r"/csrc/[\w/]+\.cpp",
        own_symbols=r"^nvfuser::",
    ),
)
