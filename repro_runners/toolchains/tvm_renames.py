"""What a script for an older TVM needs in order to run on a release that can be installed."""

import ast
import re
from collections.abc import Iterator

from packaging.version import Version

from repro_runners.model import code
from repro_runners.scripts import source

from .renames import Renames, Resolve

Rewrites = Iterator[tuple[ast.expr | ast.keyword, str, str]]

_SCHEDULING = ("Schedule", "ScheduleError", "ScheduleState", "StmtSRef", "TensorIntrin", "schedule", "tensor_intrin")
_BLOCK_PASSES = (
    "CompactBufferAllocation", "ConvertBlocksToOpaque", "DecorateDeviceScope", "DefaultGPUSchedule", "HoistExpression",
    "HoistIfThenElse", "InferFragment", "InjectDoubleBuffer", "InjectPTXAsyncCopy", "InjectPermutedLayout",
    "InjectSoftwarePipeline", "InjectVirtualThread", "InstrumentBoundCheckers", "LiftThreadBinding", "LoopPartition",
    "LowerAsyncDMA", "LowerAutoCopy", "LowerCrossThreadReduction", "LowerInitBlock", "LowerMatchBuffer",
    "LowerOpaqueBlock", "LowerThreadAllreduce", "ManifestSharedMemoryLocalStage", "MergeSharedMemoryAllocations",
    "PlanAndUpdateBufferAllocationLocation", "RemoveStoreUndef", "RenormalizeSplitPattern", "RewriteUnsafeSelect",
    "ThreadSync", "UnifyThreadBinding",
)  # fmt: skip
_TARGET_WITH_OPTIONS = re.compile(r"(?:llvm|c|cuda|opencl|rocm|metal|vulkan)(?: +--?[\w-]+(?:[= ][\w.,+][\w.,+-]*)?)+")
_TARGET_LISTS = ("mattr", "keys", "libs")
_SCALAR_TYPE = re.compile(r"tvm\.script\.tirx\.(?:u?int|b?float)\d+")
_TUNING_SIZES = ("max_trials_global", "max_trials_per_task", "num_trials_per_iter")
_TUNING_TRIALS = 4


def _schedulable(node: ast.AST, resolve: Resolve) -> Rewrites:
    """A function with no `s_tir=True` is parsed as the newer, low-level dialect."""
    for decorator in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        if resolve(call.func).endswith("tirx.prim_func") and all(keyword.arg != "s_tir" for keyword in call.keywords):
            keywords = [*call.keywords, ast.keyword("s_tir", ast.Constant(True))]
            yield decorator, ast.unparse(ast.Call(call.func, call.args, keywords)), "`s_tir=True` on each `prim_func`"


def _strings(node: ast.AST, resolve: Resolve) -> Rewrites:
    text = source.literal(node)
    if not isinstance(node, ast.Constant) or text is None or len(text) > 300:
        return
    if re.fullmatch(r"tir\.\w+", text):
        yield node, repr(f"tirx{text[3:]}"), "`tir.*` keys → `tirx.*`"
    elif _TARGET_WITH_OPTIONS.fullmatch(text):
        target: dict[str, object] = {"kind": text.split()[0]}
        for name, value in re.findall(r" --?([\w-]+)(?:[= ]([\w.,+][\w.,+-]*))?", text):
            target[name] = (
                value.split(",") if name in _TARGET_LISTS else int(value) if value.isdigit() else value or True
            )
        yield node, repr(target), f"the target {code(text)} → a dictionary"


def _tuning(node: ast.AST, resolve: Resolve) -> Rewrites:
    if not isinstance(node, ast.keyword):
        return
    value = node.value
    if isinstance(value, ast.Call) and resolve(value.func).endswith("TuneConfig"):
        kept = [keyword for keyword in value.keywords if keyword.arg != "strategy"]
        yield node, ", ".join(map(ast.unparse, kept)), "`TuneConfig` → keywords"
    elif node.arg in _TUNING_SIZES and isinstance(value, ast.Constant) and value.value not in range(_TUNING_TRIALS + 1):
        yield value, str(_TUNING_TRIALS), f"tuning cut to {_TUNING_TRIALS} trials, to fit the time limit"


def _dtype_arguments(node: ast.AST, resolve: Resolve) -> Rewrites:
    """A dtype used to be a string."""
    for argument in node.args if isinstance(node, ast.Call) and resolve(node.func).endswith("tirx.call_packed") else ():
        if isinstance(argument, ast.Attribute) and argument.attr == "dtype":
            yield argument, f"str({ast.unparse(argument)})", "a dtype given to `call_packed` → its name"


def _plain_attributes(node: ast.AST, resolve: Resolve) -> Rewrites:
    if isinstance(node, ast.Call) and resolve(node.func).endswith("tirx.func_attr") and node.args:
        for value in node.args[0].values if isinstance(node.args[0], ast.Dict) else ():
            if isinstance(value, ast.Call) and resolve(value.func).endswith("tirx.bool") and value.args:
                yield value, ast.unparse(value.args[0]), "`T.bool(…)` in function attributes → a plain bool"


def _typed_bindings(node: ast.AST, resolve: Resolve) -> Rewrites:
    """`x: T.int32 = e` bound a value. It now declares a mutable scalar, which reads as a load from a buffer."""
    if isinstance(node, ast.AnnAssign) and node.value and _SCALAR_TYPE.fullmatch(resolve(node.annotation)):
        written = ast.unparse(node.annotation)
        bound = f"{written.rpartition('.')[0]}.let[{written}]"
        yield node.annotation, bound, f"the binding's type {code(written)} → {code(bound)}"


RENAMES = (
    Renames(
        since=Version("0"),
        until=Version("0.25.0rc0"),
        paths={
            **{f"tvm.{name}": "tvm.tir" for name in ("tirx", "s_tir")},
            **{f"tvm.s_tir.{name}": f"tvm.{name}" for name in ("meta_schedule", "dlight")},
            "tvm.script.tirx": "tvm.script.tir",
            "tvm.compile": "tvm.build",
        },
    ),
    Renames(
        since=Version("0.25.0rc0"),
        paths={
            "tvm.tir": "tvm.tirx",
            "tvm.script.tir": "tvm.script.tirx",
            "tvm.script.ir_builder.tir": "tvm.script.ir_builder.tirx",
            **{f"tvm.tirx.{name}": f"tvm.s_tir.{name}" for name in _SCHEDULING},
            **{f"tvm.tirx.transform.{name}": f"tvm.s_tir.transform.{name}" for name in _BLOCK_PASSES},
            "tvm.tirx.transform.Simplify": "tvm.tirx.transform.StmtSimplify",
            "tvm.meta_schedule": "tvm.s_tir.meta_schedule",
            "tvm.dlight": "tvm.s_tir.dlight",
            "tvm.script.tirx.block": "tvm.script.tirx.sblock",
            "tvm.script.tirx.block_attr": "tvm.script.tirx.sblock_attr",
            "tvm.script.tirx.alloc_buffer": "tvm.script.tirx.sblock_alloc_buffer",
            "tvm.nd": "tvm.runtime",
            "tvm.runtime.ndarray": "tvm.runtime",
            "tvm.runtime.array": "tvm.runtime.tensor",
            "tvm.runtime.NDArray": "tvm.runtime.Tensor",
            "tvm.register_func": "tvm.register_global_func",
            "tvm.TVMError": "tvm.error.InternalError",
            "tvm.contrib.nvcc": "tvm.support.nvcc",
            "tvm.contrib.utils": "tvm.support.utils",
        },
        attributes={
            "get_block": "get_sblock",
            "get_source": "inspect_source",
            "imported_modules": "imports",
            "asnumpy": "numpy",
        },
        rules=(_schedulable, _strings, _tuning, _dtype_arguments, _plain_attributes, _typed_bindings),
    ),
    Renames(
        since=Version("0.26.0rc0"),
        paths={f"tvm.relax.{kind}StructInfo": f"tvm.relax.{kind}Type" for kind in ("Tensor", "Tuple", "Shape", "Func")}
        | {"tvm.relax.PrimValue": "tvm.relax.prim_value"},
        attributes={"struct_info": "ty"},
        keywords={"out_sinfo": "out_ty", "sinfo_args": "ty_args"},
    ),
    Renames(since=Version("0.27.0rc0"), paths={"tvm.arith": "tvm.sym"}),
)
