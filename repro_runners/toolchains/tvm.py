"""Apache TVM."""

from .base import Flag, Option, Role, Toolchain
from .drivers import Definition, decorator
from .tvm_renames import RENAMES

_WARM_UP = """\
import tvm, tvm.relax.frontend.nn
from tvm import relax
from tvm.script import ir as I, relax as R

@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2,), "float32")):
        return R.add(x, x)

tvm.compile(Module, "llvm")
import tvm.s_tir.meta_schedule, tvm.s_tir.dlight
"""
_TUNING = ("cloudpickle", "psutil", "tornado", "xgboost-cpu")


def _driver(definition: Definition) -> str | None:
    if decorator(definition, "prim_func", "ir_module")[0]:
        return f'tvm.compile({definition.name}, target="llvm")'
    if decorator(definition, "function")[0]:
        return f'tvm.compile(tvm.IRModule({{"{definition.name}": {definition.name}}}), target="llvm")'
    return None


TVM = Toolchain(
    name="tvm",
    package="apache-tvm",
    probe="tvm",
    code_signs=r"\b(?:from|import) tvm\b|@(?:T\.prim_func|R\.function|I\.ir_module)\b|\btvm\.\w",
    aliases=("apache-tvm", "apache_tvm", "apache tvm", "tvm"),
    repositories=("apache/tvm", "mlc-ai/mlc-llm", "mlc-ai/relax"),
    version_shape=r"0\.[1-3]?\d\.(?:\d|dev)",
    printed_ir=r"(?m)^# from tvm\.script import ",
    warm_up=_WARM_UP,
    optional={
        "pytest": ("pytest",),
        "tvm.testing": ("pytest",),
        "scipy": ("scipy",),
        "tvm.topi.testing": ("scipy",),
        "onnx": ("onnx",),
        "tvm.relax.frontend.onnx": ("onnx",),
        "onnxruntime": ("onnxruntime",),
        "torch": ("torch",),
        "tvm.s_tir.meta_schedule": _TUNING,
        "tvm.rpc": _TUNING[:3],
    },
    dependencies=("apache-tvm-ffi", "numpy", "ml-dtypes"),
    usual_names={
        **{name: f"from tvm import {name}" for name in ("relax", "te", "topi", "tirx", "s_tir", "tir", "IRModule")},
        "tvm": "import tvm",
        "T": "from tvm.script import tirx as T",
        "R": "from tvm.script import relax as R",
        "I": "from tvm.script import ir as I",
        "ms": "from tvm.s_tir import meta_schedule as ms",
        "dl": "from tvm.s_tir import dlight as dl",
        "Target": "from tvm.target import Target",
        "onnx": "import onnx",
        "from_onnx": "from tvm.relax.frontend.onnx import from_onnx",
        "torch": "import torch",
    },
    renames=RENAMES,
    driver=_driver,
    driver_guesses=False,
    flag_prefixes=("TVM_",),
    flags={
        "TVM_LOG_DEBUG": Flag(Role.OBSERVES, "DEFAULT=2", in_sweep=False),
        "TVM_BACKTRACE": Flag(Role.OBSERVES, in_sweep=False),
        "TVM_NUM_THREADS": Flag(Role.TUNES),
        "TVM_FFI_CACHE_DIR": Flag(Role.CACHES),
    },
    options={"show_meta": Option(Role.OBSERVES), "show_all_ty": Option(Role.OBSERVES)},
    instruments=("PrintAfterAll", "PrintBeforeAll", "DumpIR", "PassTimingInstrument", "PassPrintingInstrument"),
    numbered=r"[%!#]\d+|\b(?:lv|gv|alloc|storage|cse_v)\d+\b",
)
