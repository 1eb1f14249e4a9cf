"""Triton, for NVIDIA targets."""

import ast
import re

from packaging.version import Version

from repro_runners.model import PassRun, StepResult

from .base import Toolchain
from .drivers import Definition, decorator
from .layers import BackEnd, PassLayer, PassLog
from .parts import (
    Caches,
    Distribution,
    Errors,
    InReports,
    Ir,
    Kernels,
    Mending,
    Output,
    References,
    Repository,
    Runtime,
)
from .source_code import SourceCode, SourceRoot
from .switches import Flag, ForcedSwitch, Keyword, Role, Switches
from .triton_replay import replay_files

_WARM_UP = """\
import triton, triton.language as tl

@triton.jit
def nothing(n):
    tl.program_id(0)

nothing[(1,)](2)
"""
_KNOWN_GOOD_LAUNCH = """\
import torch, triton, triton.language as tl

@triton.jit
def fill(values):
    tl.store(values + tl.arange(0, 2), 7.0)

values = torch.zeros(2, device="cuda")
fill[(1,)](values)
assert values.tolist() == [7, 7]
"""
_EVERYDAY = """\
import triton, triton.language as tl

class Floats:
    dtype = tl.float32
    def data_ptr(self):
        return 0

@triton.jit
def scale(x, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at, mask=at < n) * 2.5 - 1, mask=at < n)

@triton.jit
def mistaken(x):
    tl.load(x, 1, 2, 3, 4, 5, 6, 7, 8, 9)

scale.warmup(Floats(), 100, BLOCK=64, grid=(1,))
try:
    mistaken.warmup(Floats(), grid=(1,))
except Exception as error:
    str(error)
"""
# A binding is named for the end of its pass's name. Conversions cannot be left out, and none is named so.
_SKIP = """\
from triton._C import libtriton as _native
_owners = [_native.passes, _native.nvidia.passes, _native.amd.passes]
for _group in [group for owner in _owners for group in vars(owner).values() if type(group) is type(_native)]:
    for _binding in [name for name in vars(_group) if name.startswith("add_") and "_to_" not in name]:
        if PASS.lower().removesuffix("pass").endswith(_binding[4:].replace("_", "")):
            setattr(_group, _binding, lambda *_: None)
"""
_DUMP_HEADER = re.compile(r"(?m)^// -----// IR Dump Before (\S+?):? .*$")
_SHOW_IR = """\
import gc, triton
for _kernel in [found for found in gc.get_objects() if type(found) is triton.compiler.CompiledKernel]:
    print(*(_kernel.asm[stage] for stage in ("ttir", "ttgir", "llir", "ptx") if stage in _kernel.asm))
"""
_DUMPS = ("MLIR_ENABLE_DUMP", "LLVM_IR_ENABLE_DUMP", "NVPTX_ENABLE_DUMP", "TRITON_KERNEL_DUMP")
_VERBOSE = (
    "MLIR_ENABLE_TIMING", "LLVM_ENABLE_TIMING", "TRITON_ENABLE_LLVM_DEBUG", "TRITON_PRINT_AUTOTUNING",
    "TRITON_DUMP_PTXAS_LOG", "MLIR_ENABLE_REMARK",
)  # fmt: skip
_MODIFIERS = {
    "MLIR_DUMP_PATH": "/tmp/dump.mlir",
    "TRITON_DUMP_DIR": "/tmp/dumps",
    "TRITON_REPRODUCER_PATH": "/tmp/reproducer.mlir",
    "TRITON_LLVM_DEBUG_ONLY": "tritongpu-remove-layout-conversions",
    "TRITON_FRONT_END_DEBUGGING": "1",
}
_LAUNCH = r"^\w+\[.*\]$|\.warmup$"


def _driver(definition: Definition) -> str | None:
    if not isinstance(definition, ast.FunctionDef) or not decorator(definition, "jit")[0]:
        return None
    arguments = []
    for parameter in definition.args.args:
        is_constant = parameter.annotation is not None and "constexpr" in ast.unparse(parameter.annotation)
        is_number = re.match(r"(?:[MNKnmk]|n_\w+|num\w+|\w*(?:stride|size|len)\w*)$", parameter.arg)
        arguments.append("16" if is_constant else "64" if is_number else 'torch.zeros(4096, device="cuda")')
    return f"{definition.name}[(1,)]({', '.join(arguments)})"


def _read_log(result: StepResult) -> list[PassRun]:
    """The log has the IR before each pass, which is the IR after the one before. An error may follow a dump."""
    _, *parts = _DUMP_HEADER.split(result.stderr)
    names, texts = parts[::2], ["".join(text.partition("\n}")[:2]).strip("\n") for text in parts[1::2]]
    interrupted = result.ending in ("signal", "timeout") or "PassManager::run failed" in str(result.error)
    return [
        PassRun(name=name, before=before, after=after, finished=after is not None or not interrupted)
        for name, before, after in zip(names, texts, [*texts[1:], None], strict=False)
    ]


TRITON = Toolchain(
    name="triton",
    distribution=Distribution(
        package="triton",
        oldest=Version("3.0.0"),
        # Before 3.2 the interpreter loses its stores with numpy 2.
        companions=lambda package, version: ("numpy<2" if version < Version("3.2") else "numpy", "setuptools"),
        optional={"torch": ("torch",), "pytest": ("pytest", "torch")},
        on_gpu={"torch": ("torch>=2",), "pytest": ("pytest", "torch>=2")},
        launches_with=("torch>=2",),  # its driver asks torch for the device, whatever the script imports
        dependencies=("numpy",),
    ),
    runtime=Runtime(
        probe="triton",
        warm_up=_WARM_UP,
        compiles_for_gpu=True,
        launch=_KNOWN_GOOD_LAUNCH,
        preloadable=("triton", "torch", "numpy"),
    ),
    in_reports=InReports(
        code_signs=r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) triton\b|@triton\.\w",
        aliases=("triton",),
        version_shape=r"[23]\.\d\.\d",
        replay=replay_files,
    ),
    repository=Repository(
        names=("triton-lang/triton", "openai/triton"),
        landmarks=("python/triton",),
        packages={
            "python/triton": "triton",
            **{f"third_party/{maker}/backend": f"triton/backends/{maker}" for maker in ("nvidia", "amd")},
            "third_party/nvidia/language/cuda": "triton/language/extra/cuda",
            "third_party/amd/language/hip": "triton/language/extra/hip",
        },
    ),
    mending=Mending(
        usual_names={"triton": "import triton", "tl": "import triton.language as tl", "torch": "import torch"},
        driver=_driver,
    ),
    switches=Switches(
        flag_prefixes=(
            "TRITON_",
            "MLIR_",
            "LLVM_",
            "NVPTX_",
            "DISABLE_LLVM_",
            "DISABLE_MMA_",
            "DISABLE_PTXAS_",
            "USE_IR_",
        ),
        flags={
            **{name: Flag(Role.OBSERVES) for name in _DUMPS},
            **{name: Flag(Role.OBSERVES, in_sweep=False) for name in _VERBOSE},
            **{name: Flag(Role.OBSERVES, on, in_sweep=False, modifies=True) for name, on in _MODIFIERS.items()},
            "MLIR_ENABLE_DIAGNOSTICS": Flag(Role.OBSERVES, "warnings,remarks", in_sweep=False),
            "TRITON_DEBUG": Flag(Role.DEBUGS),
            "TRITON_DISABLE_LINE_INFO": Flag(Role.DEBUGS),
            **{name: Flag(Role.TUNES) for name in ("TRITON_INTERPRET", "DISABLE_LLVM_OPT", "TRITON_F32_DEFAULT")},
            **{f"TRITON_{name}": Flag(Role.CACHES) for name in ("ALWAYS_COMPILE", "CACHE_DIR", "HOME")},
        },
        keywords={"debug": Keyword(Role.DEBUGS), "noinline": Keyword(Role.TUNES)},
        workarounds=(
            *(ForcedSwitch("num_warps", warps, _LAUNCH) for warps in ("1", "8")),
            ForcedSwitch("num_stages", "1", _LAUNCH),
            ForcedSwitch("TRITON_F32_DEFAULT", "ieee"),
        ),
    ),
    kernels=Kernels(
        outputs=(
            Output(r"(?:\w+\.)?(?:device_)?print", in_ir=r"tt\.print|vprintf"),
            Output(r"assert|\w+\.device_assert", r"tt\.assert|__assertfail", True, ForcedSwitch("TRITON_DEBUG", "1")),
        )
    ),
    ir=Ir(
        numbered=r"%[a-z_]*\d+|[!#]\d+|#(?:loc|blocked|shared|mma|linear)\d*|\$L__\w{1,12}\d",
        show=_SHOW_IR,
        statement=r"see current operation: (.+)",
        endings=("mlir", "ttir", "ttgir", "llir"),
    ),
    caches=Caches(
        places="`~/.triton/cache` or `$TRITON_CACHE_DIR` (or set `TRITON_ALWAYS_COMPILE=1`)",
        files=r"/\.triton/cache/",
        home_variables=("TRITON_HOME",),
    ),
    errors=Errors(
        preamble=r"at \d+:\d+:",
        no_device="0 active drivers",
        own_files=r"/triton/",
        helpers=(
            r"/errors\.py|/compiler/compiler\.py|/runtime/jit\.py:(?:run|<lambda>|__getitem__|_do_compile|warmup)$|/core\.py:(?:wrapper|__\w+__)$"
            r"|/code_generator\.py:(?:visit|generic_visit|ast_to_ttir|_apply_binary_method)$|/backends/\w+/compiler\.py:(?:make_|<lambda>)"
        ),
        front_end=r"/triton/(?:language/|compiler/code_generator|runtime/interpreter|experimental/|tools/)",
        reads_source=True,
        diagnostics=r"(?m)^(?:CompilationError|CompileTimeAssertionFailure|UnsupportedLanguageConstruct|OutOfResources):",
        internal=(
            r"(?m)^(?:KeyError|IndexError|AssertionError\(\)|RuntimeError)|'NoneType' object"
            r"|incompatible function"
        ),
    ),
    references=References(simulator=ForcedSwitch("TRITON_INTERPRET", "1")),
    layers=(PassLayer(log=PassLog((ForcedSwitch("MLIR_ENABLE_DUMP", "1"),), _read_log), skip=_SKIP),),
    back_ends=(
        BackEnd(
            name="ptxas",
            rejects=r"PTXASError|Internal Triton PTX codegen error|`ptxas` (?:failed|raised)",
            stage="PTX",
            line_number=r"line (\d{1,9}); (?:error|fatal)",
            levels=(ForcedSwitch("DISABLE_PTXAS_OPT", "1"),),
        ),
        BackEnd(
            name="LLVM",
            rejects=r"LLVM ERROR: (?:Cannot select|Broken|Do not know how)|failed to translate module to LLVM",
            stage="LLVM IR",
            symbols=r"^llvm::(?:\w*(?:DAG|NVPTX|AMDGPU|Machine|PassManager))",
            levels=(ForcedSwitch("DISABLE_LLVM_OPT", "1"),),
        ),
    ),
    source=SourceCode(
        roots=(
            SourceRoot(r"triton/backends/(nvidia|amd)/", r"third_party/\1/backend/", "triton-lang/triton"),
            SourceRoot("triton/", "python/triton/", "triton-lang/triton"),
            SourceRoot(
                r"/(?:project|source)/(?:python/\.\./)?(lib|include|third_party|python)/", r"\1/", "triton-lang/triton"
            ),
        ),
        everyday=_EVERYDAY,
        libraries="triton/_C/libtriton.so",
        native_path=r"/(?:project|source)/(?:lib|third_party)/[\w/]+\.cpp",
        own_symbols=r"^(?:\S+ )?(?:(?:mlir::)?triton::|mlir::\w*Triton|anonymous::)",
    ),
)
