"""Apache TVM."""

import datetime
from collections.abc import Set

from .base import Toolchain
from .drivers import Definition, decorator
from .layers import BackEnd, PassLayer
from .parts import (
    Caches,
    Distribution,
    Errors,
    InReports,
    Ir,
    Kernels,
    Mending,
    Output,
    Repository,
    Runtime,
)
from .source_code import SourceCode, SourceRoot
from .switches import Flag, ForcedSwitch, Keyword, Role, Switches
from .tvm_references import LLVM_LEVELS, REFERENCES, WITH_INSTRUMENT
from .tvm_renames import RENAMES

# These two run on every build since 2022. Relax came in 2024, and `tvm.compile` in 2025.
_WARM_UP = """\
import importlib.util, tvm
from tvm import te

if importlib.util.find_spec("tvm.relax"):
    import tvm.relax.frontend.nn
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor((2,), "float32")):
            return R.add(x, x)

    getattr(tvm, "compile", tvm.relax.build)(Module, "llvm")
else:
    x = te.placeholder((2,))
    tvm.build(te.create_prim_func([x, te.compute((2,), lambda i: x[i] + x[i])]), target="llvm")
if importlib.util.find_spec("tvm.s_tir"):
    import tvm.s_tir.meta_schedule, tvm.s_tir.dlight
"""
_EVERYDAY = """\
import importlib.util, numpy as np, tvm
from tvm import te

tensor = getattr(tvm.runtime, "tensor", None) or tvm.nd.array
if importlib.util.find_spec("tvm.relax"):
    from tvm import relax
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor((2, 4), "float32")):
            with R.dataflow():
                y = R.sum(R.add(x, x), axis=1)
                R.output(y)
            return y

    lowered = relax.transform.LegalizeOps()(Module)
    tvm.ir.assert_structural_equal(lowered, tvm.script.from_source(lowered.script()))
    machine = relax.VirtualMachine(getattr(tvm, "compile", relax.build)(Module, "llvm"), tvm.cpu())
    machine["main"](tensor(np.ones((2, 4), "float32"))).numpy()
else:
    x = te.placeholder((2,))
    function = te.create_prim_func([x, te.compute((2,), lambda i: x[i] + x[i])])
    tvm.script.from_source(function.script())
    tvm.build(function, target="llvm")(tensor(np.ones(2, "float32")), tensor(np.ones(2, "float32")))
"""
# A Sequential runs its passes in C++, where none can be given another module, so it is taken apart.
_REPARSE = """\
import tvm, tvm.script
def _call(self, module, call=tvm.transform.Pass.__call__):
    context = tvm.transform.PassContext.current()
    if isinstance(self, tvm.transform.Sequential):
        for one in self.passes:
            is_on = one.info.opt_level <= context.opt_level or one.info.name in list(context.required_pass)
            module = _call(one, module) if is_on and one.info.name not in list(context.disabled_pass) else module
        return module
    if self.info.name == PASS:
        parsed = tvm.script.from_source(module.script(show_meta=True))
        assert parsed.script() == module.script(), "it does not print the same again"
        module = parsed
    return call(self, module)
tvm.transform.Pass.__call__ = _call
"""
_SKIP = """\
    def should_run(self, module, info):
        return info.name != PASS"""
_SHOW = """\
    def run_before_pass(self, module, info):
        print("running", info.name, module if info.name == PASS else "", flush=True)
    def run_after_pass(self, module, info):
        if info.name == PASS:
            print("after", info.name, module, flush=True)"""
_DIAGNOSTICS = (
    r"(?m)^(?:DiagnosticError|ScheduleError|OpError|OpNotImplemented|OpAttribute\w+|NotImplementedError): ?\S"
    r"|^(?:Value|Type)Error: .*(?i:not support|unsupported|only support|must |expect|requires?\b|cannot be|invalid)"
    r"|Did you forget"
)


def _opt_level(level: int) -> ForcedSwitch:
    return ForcedSwitch(
        "opt_level", str(level), "PassContext$", f"import tvm; tvm.transform.PassContext({level}).__enter__()", 0
    )


_TUNING = ("cloudpickle", "psutil", "tornado", "xgboost-cpu")


def _without_wheel(day: datetime.date, imports: Set[str]) -> tuple[str, ...]:
    needs = ["numpy", "scipy", "decorator", "attrs", "typing-extensions", "packaging", "pytest", *_TUNING[:3]]
    needs += ["synr"] if day < datetime.date(2023, 4, 1) else ["ml-dtypes"]
    needs += ["apache-tvm-ffi"] if day >= datetime.date(2025, 10, 1) else []
    tunes = any(name.startswith(("tvm.meta_schedule", "tvm.auto_scheduler", "tvm.autotvm")) for name in imports)
    return (*needs, "xgboost") if tunes else tuple(needs)


def _driver(definition: Definition) -> str | None:
    if decorator(definition, "prim_func", "ir_module")[0]:
        return f'tvm.compile({definition.name}, target="llvm")'
    if decorator(definition, "function")[0]:
        return f'tvm.compile(tvm.IRModule({{"{definition.name}": {definition.name}}}), target="llvm")'
    return None


TVM = Toolchain(
    name="tvm",
    distribution=Distribution(
        package="apache-tvm",
        optional={
            "pytest": ("pytest",),
            "tvm.testing": ("pytest",),
            "scipy": ("scipy",),
            "tvm.topi.testing": ("scipy",),
            "onnx": ("onnx",),
            "tvm.relax.frontend.onnx": ("onnx", "onnxruntime"),
            "onnxruntime": ("onnxruntime",),
            "torch": ("torch",),
            "tvm.s_tir.meta_schedule": _TUNING,
            "tvm.rpc": _TUNING[:3],
        },
        dependencies=("apache-tvm-ffi", "numpy", "ml-dtypes"),
        without_wheel=_without_wheel,
        earlier_names={"xgboost-cpu": "xgboost"},
    ),
    runtime=Runtime(probe="tvm", warm_up=_WARM_UP, preloadable=("tvm", "tvm_ffi", "numpy", "scipy", "onnx", "torch")),
    in_reports=InReports(
        code_signs=(
            r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) tvm\b|@(?:T\.prim_func|R\.function|I\.ir_module)\b"
            r"|\btvm\.\w"
        ),
        aliases=("apache-tvm", "apache_tvm", "apache tvm", "tvm"),
        version_shape=r"0\.[1-3]?\d\.(?:\d|dev)",
        printed_ir=r"(?m)^# from tvm\.script import ",
    ),
    repository=Repository(
        names=("apache/tvm", "mlc-ai/mlc-llm", "mlc-ai/relax"),
        landmarks=("python/tvm",),
        packages={"python/tvm": "tvm"},
        libraries=("build/*.so", "build/lib/*.so"),
    ),
    mending=Mending(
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
        driver=_driver,
        driver_guesses=False,
        renames=RENAMES,
    ),
    switches=Switches(
        flag_prefixes=("TVM_",),
        flags={
            "TVM_LOG_DEBUG": Flag(Role.OBSERVES, "DEFAULT=2", in_sweep=False, at_import=True),
            "TVM_BACKTRACE": Flag(Role.OBSERVES, in_sweep=False, at_import=True),
            "TVM_NUM_THREADS": Flag(Role.TUNES),
            "TVM_FFI_CACHE_DIR": Flag(Role.CACHES),
        },
        keywords={"show_meta": Keyword(Role.OBSERVES), "show_all_ty": Keyword(Role.OBSERVES)},
        instruments_keyword="instruments",
        instruments=("PrintAfterAll", "PrintBeforeAll", "DumpIR", "PassTimingInstrument", "PassPrintingInstrument"),
        workarounds=(
            _opt_level(0),
            _opt_level(3),
            ForcedSwitch("target", '"llvm"', r"(?:tvm|relax|tirx)\.(?:compile|build)$", position=1),
        ),
    ),
    kernels=Kernels(
        decorators=r"prim_func|\.function",
        outputs=(
            Output(
                r"\w+\.call_pure_(?:extern|packed)",
                advice="A pure call whose result is unused is dead code: drop `_pure`.",
            ),
            Output(r"\w+\.(?:call_(?:extern|c?packed)|print|print_buffer)"),
            Output(r"assert|\w+\.(?:Assert|assert_op)", is_assert=True),
        ),
        parallel_loop="parallel",
    ),
    ir=Ir(
        numbered=r"[%!#]\d+|\b(?:lv|gv|alloc|storage|cse_v)\d+\b",
        kernel=r"@T\.prim_func",
        equality_check="structural_equal",
    ),
    caches=Caches(
        places=(
            "exported libraries, `~/.cache/tvm` and `$TVM_FFI_CACHE_DIR`; for MLC-LLM, `~/.cache/mlc_llm/model_lib`, "
            "whose key leaves out kernel source (or set `MLC_JIT_POLICY=REDO`)"
        )
    ),
    errors=Errors(
        native="Check failed: ",
        no_device=r"Device API \w+ is not enabled|device_api\.\w+",
        own_files=r"(?:^|/)tvm(?:_ffi)?/",
        plumbing=r"tvm[_/]_?ffi/|_type_checker\.py|/script/parser/|/script/ir_builder/base\.py",
        helpers=r"/tvm/__init__\.py|pipeline\.py|/driver/|/vm_build\.py|/script/builder/"
        r"|/testing[/.]|/include/tvm/|/3rdparty/|/ir/(?:transform|block_builder)\.cc|/ir/transform\.py|/block_builder\.py",
        front_end=r"/relax/frontend/|/topi/",
        rules=r"/dlight/\w+/\w+\.py:apply$|/legalize_ops/\w+\.py:",
        pass_entry=r"/ir/transform\.py:__call__",
        diagnostics=_DIAGNOSTICS,
        internal=r"^(?!Diagnostic|Schedule)\w+: .*(?:Check failed|Mismatched type on|Cannot convert from|Downcast)",
        printers=r"script_printer\.py:\w+|highlight\.py:cprint|tvm::script::printer::\w+|TVMScriptPrinter::\w+",
    ),
    layers=(PassLayer(skip=WITH_INSTRUMENT.format(_SKIP), show=WITH_INSTRUMENT.format(_SHOW), reparse=_REPARSE),),
    references=REFERENCES,
    back_ends=(
        BackEnd(
            name="LLVM", rejects=r"LLVM module verification failed|LLVM ERROR: ", symbols=r"^llvm::", levels=LLVM_LEVELS
        ),
    ),
    source=SourceCode(
        roots=(
            SourceRoot("tvm/", "python/tvm/", "apache/tvm"),
            # Under any folder, since a build from source is made anywhere.
            SourceRoot(r"(?!.*/3rdparty/|/usr/)(?:/.*/)?(src|include(?=/tvm/))/", r"\1/", "apache/tvm"),
        ),
        everyday=_EVERYDAY,
        libraries="tvm/lib/libtvm_*.so",
        native_path=r"/project/src/[\w/]+\.cc",
        native_names={
            r"\b_?ffi\w*\.(\w+)": r"\1",
            r"(?:target\.build\.|(?:target ?= ?|Target\(|kind.: )[\"'])(?!llvm)(\w+)": r"codegen_\1",
        },
        pass_call=r"\b((?:\w*tir\w*\.)?transform\.[A-Z]\w+)\(.*\)\(",
        pass_folder=lambda name: "tir" if "tir" in name.rpartition(".")[0] else "/relax/",
        own_symbols=r"^tvm::(?!ffi::)",
    ),
)
