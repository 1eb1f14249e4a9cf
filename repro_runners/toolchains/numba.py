"""Numba on the CPU."""

from .base import Toolchain
from .drivers import Definition, decorator, sample_arguments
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
    References,
    Repository,
    Runtime,
)
from .source_code import SourceCode, SourceRoot
from .switches import Flag, ForcedSwitch, Keyword, Role, Switches

_DUMPS = ("BYTECODE", "CFG", "IR", "SSA", "ANNOTATION", "LLVM", "FUNC_OPT", "OPTIMIZED", "ASSEMBLY")
_LISTINGS = ("LLVM", "FUNC_OPT", "OPTIMIZED", "ASSEMBLY")
_MODIFIERS = ("HIGHLIGHT_DUMPS", "LLVM_PASS_TIMINGS", "FULL_TRACEBACKS", "COLOR_SCHEME")
# These repeat the dumps above or print by the megabyte, so they are tried only when a report names them.
_VERBOSE = (
    "DEBUG", "DEBUG_FRONTEND", "DEBUG_TYPEINFER", "DEBUG_ARRAY_OPT", "DEBUG_ARRAY_OPT_STATS", "DEBUG_CACHE",
    "DEBUG_INLINE_CLOSURE",
)  # fmt: skip
_TUNING = (
    "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "CPU_NAME", "CPU_FEATURES", "NUM_THREADS",
    "THREADING_LAYER", "DISABLE_JIT", "DISABLE_INTEL_SVML", "LLVM_REFPRUNE_PASS", "BOUNDSCHECK",
)  # fmt: skip

_EXPORTS = (
    "njit", "jit", "prange", "vectorize", "guvectorize", "cfunc", "stencil", "objmode", "literal_unroll", "types",
    "typed", "typeof", "config", "cuda", "void", "boolean", "int8", "int16", "int32", "int64", "uint8", "uint16",
    "uint32", "uint64", "float32", "float64", "complex64", "complex128",
)  # fmt: skip

JIT = r"(?:^|\.)n?jit$"
_PASS_MANAGER = """\
import numba.core.compiler_machinery, sys
_managers = [module.PassManager for name, module in list(sys.modules.items()) if name.endswith(".compiler_machinery")]
{}
for _manager in _managers:
    _manager._runPass = _wrap(_manager._runPass)
"""
_SKIP = """\
def _wrap(run):
    return lambda self, index, step, state: None if step.name() == PASS else run(self, index, step, state)"""
_SHOW = """\
def _wrap(run):
    def shown(self, index, step, state):
        print("running", step.name(), flush=True)
        if step.name() == PASS and state.func_ir:
            state.func_ir.dump()
        run(self, index, step, state)
        if step.name() == PASS and state.func_ir:
            state.func_ir.dump()
    return shown"""

_EVERYDAY = """\
import numba, numpy as np

@numba.njit("float64(float64)")
def half(x):
    return x / 2

@numba.njit
def total(values, n):
    out, found = np.zeros(n), 0
    for i in range(len(values)):
        if values[i] > 1 and i < n:
            out[i] = half(values[i] * 2.5 - 1)
            found += 1
    print("found", found)
    return out, found

total(np.ones(3), 3)
for mistaken in (lambda x: x.nothing, lambda x: len(x)):
    try:
        numba.njit(mistaken)(1)
    except Exception as error:
        str(error)
"""


def _driver(definition: Definition) -> str | None:
    name, has_signature = decorator(definition, "njit", "jit")
    if not name or has_signature or "device=True" in name:
        return None
    launch = "[1, 1]" if "cuda" in name else ""
    return f"{definition.name}{launch}({sample_arguments(definition)})"


NUMBA = Toolchain(
    name="numba",
    distribution=Distribution(
        package="numba",
        # np.linalg and np.dot need scipy with no import to show for it.
        companions=lambda package, version: ("scipy",),
        optional={"pytest": ("pytest",), "cffi": ("cffi",)},
        dependencies=("llvmlite", "numpy", "scipy"),
    ),
    runtime=Runtime(
        probe="numba",
        warm_up=(
            "import numba, numpy\n"
            "numba.njit(parallel=True)(lambda a: (a + 1).sum())(numpy.ones(2))\n"
            "import scipy.linalg.cython_blas, scipy.linalg.cython_lapack\n"
        ),
        preloadable=("numba", "numpy", "scipy", "llvmlite"),
        # In numba's own order. The CUDA target is spared them: it would gain the CPU's implementations.
        imported_on_use=(
            "numba.cpython.hashing",
            "numba.cpython.unicode",
            "numba.np.linalg",
            "numba.np.arraymath",
            "numba.typed.typedlist",
        ),
    ),
    in_reports=InReports(
        code_signs=(
            r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) numba\b|@(?:nb\.|numba\.)?(?:njit|jitclass|guvectorize|cfunc)\b"
            r"|@(?:nb|numba)\.\w|(?<![\w./])(?:numba\.[\w.]{1,60}|nb\.n?jit)\("
        ),
        aliases=("numba",),
        version_shape=r"0\.[4-9]\d\.\d",
        machine_heading=r"System info:$|__[A-Z][\w ]{1,40}(?:Information|Stamp|Packages)__$",
    ),
    repository=Repository(
        names=("numba/numba", "numba/llvmlite"),
        tag="{}",
        landmarks=("numba/__init__.py",),
        packages={"numba": "numba"},
        runs_unbuilt=True,
    ),
    mending=Mending(
        usual_names={
            **{name: f"from numba import {name}" for name in _EXPORTS},
            **{name: f"from numba.extending import {name}" for name in ("overload", "intrinsic", "register_jitable")},
            "jitclass": "from numba.experimental import jitclass",
            "numba": "import numba",
            "nb": "import numba as nb",
        },
        driver=_driver,
    ),
    switches=Switches(
        flag_prefixes=("NUMBA_",),
        flags={
            **{f"NUMBA_DUMP_{name}": Flag(Role.OBSERVES, names_functions=name in _LISTINGS) for name in _DUMPS},
            **{
                f"NUMBA_{name}": Flag(Role.OBSERVES, in_sweep=False, modifies=True, at_import=True)
                for name in _MODIFIERS
            },
            **{f"NUMBA_{name}": Flag(Role.OBSERVES, in_sweep=False) for name in _VERBOSE},
            **{f"NUMBA_DEBUG_PRINT_{when}": Flag(Role.OBSERVES, "all", False) for when in ("AFTER", "BEFORE", "WRAP")},
            "NUMBA_TRACE": Flag(Role.OBSERVES, in_sweep=False, at_import=True),
            "NUMBA_PARALLEL_DIAGNOSTICS": Flag(Role.OBSERVES, "4"),
            **{f"NUMBA_{name}": Flag(Role.TUNES) for name in _TUNING},
            "NUMBA_CACHE_DIR": Flag(Role.CACHES),
        },
        keywords={
            "debug": Keyword(Role.DEBUGS),
            "_dbg_optnone": Keyword(Role.DEBUGS),
            "_dbg_extend_lifetimes": Keyword(Role.DEBUGS),
            "parallel": Keyword(Role.TUNES),
            "fastmath": Keyword(Role.TUNES),
            "nogil": Keyword(Role.TUNES),
            "inline": Keyword(Role.TUNES, "'never'"),
            "error_model": Keyword(Role.TUNES, "'python'"),
            "cache": Keyword(Role.CACHES),
        },
        config_prefix="NUMBA_",
        workarounds=(
            ForcedSwitch("NUMBA_OPT", "0"),
            ForcedSwitch("parallel", "True", JIT),
            ForcedSwitch("fastmath", "True", JIT),
        ),
    ),
    kernels=Kernels(
        decorators=r"jit|vectorize|cfunc",
        outputs=(Output("print", in_ir=r"global\(print|print\(|_print|Print|PySys_\w+Stdout|vprintf"),),
        parallel_keywords=("parallel",),
        parallel_loop="prange",
        freezes_globals=True,
    ),
    ir=Ir(
        # Pickled objects are named by their address, and may hold more. Mangled ids follow the order of compiling.
        noise=(r"\.const\.pickle(?:data|buf)\.\d+[\w.]*(?:\"? = [^\n]*)?", r"B\dv\d+"),
        numbered=r"%\"?\.?\d+\"?|[!#]\d+|%(?:rd|rs|fd|r|f|p)\d+|\$L__\w{1,12}\d",
        temporaries=r"\$[\w.]+|\bbool\d+|(?<=, )[\w/]+\.py:\d+",
        statement=r'During: lowering "(.+)" at ',
        show=(
            "for _function in list(globals().values()):\n"
            "    if hasattr(_function, 'inspect_llvm') and hasattr(_function, 'py_func'):\n"
            "        print(*_function.inspect_llvm().values())\n"
        ),
    ),
    caches=Caches(
        places="`__pycache__/*.nbi` and `*.nbc` beside the source, `$NUMBA_CACHE_DIR` and `~/.cache/numba`",
        files=r"\.nb[ic]$",
        log_line=r"^\[cache\]",
    ),
    errors=Errors(
        preamble=r"Failed in \w+ mode pipeline \(step: .*\)",
        own_files=r"/(?:numba|numba_cuda|llvmlite)/",
        helpers=(
            r"/(?:tests|testing|llvmlite)/|/core/(?:errors|utils|event|compiler(?:_machinery|_lock)?|tracing|config)\.py"
            r"|/core/datamodel/manager\.py|/core/types/abstract\.py"
            r"|/dispatcher\.py:_?compile\w*$|/typed_passes\.py:type_inference_stage"
        ),
        front_end=(
            r"/numba/(?:cuda/)?(?:np/(?!ufunc/array_exprs)|cpython/|typed/|experimental/|(?:core/)?typing/)"
            r"|/core/typeinfer\.py|/cuda/\w*(?:decl|impl|intrinsics)\.py"
        ),
        reads_source=True,
        cites_other_code=(
            r"raised a specific error|During: lowering|File \"[^\"]*site-packages/"
            r"|\(step: (?!nopython frontend|analyzing bytecode|Handle with contexts)"
        ),
        diagnostics=r"(?m)^(?:TypingError|Unsupported\w*Error|ForbiddenConstruct|ByteCodeSupportError|NotDefinedError):",
        internal=(
            r"Internal error at|raised a specific error:\s+(?:Assertion|Attribute|Key|Index|Lowering"
            r"|Compiler)Error"
        ),
        printers=r"numba/(?:core/|parfors/|cuda/|\w+\.py)\S*:(?:dump|dump_\w+|inspect_(?:types|cfg|disasm_cfg)|annotate|html_annotate)\b",
    ),
    references=References(
        interpreter=ForcedSwitch("NUMBA_DISABLE_JIT", "1", unwrapping="py_func"),
        usual_float="float64",
        one_thread=ForcedSwitch("NUMBA_NUM_THREADS", "1"),
    ),
    layers=(PassLayer(skip=_PASS_MANAGER.format(_SKIP), show=_PASS_MANAGER.format(_SHOW)),),
    back_ends=(
        BackEnd(
            name="LLVM",
            rejects=r"LLVM IR parsing error|LLVM ERROR: |Broken (?:module|function) found",
            stage="LLVM IR",
            line_number=r"<string>:(\d{1,9}):\d+: error",
            symbols=r"^llvm::|^LLVM|^libllvmlite",
            levels=tuple(ForcedSwitch("NUMBA_OPT", level) for level in "012"),
            pass_limit='import llvmlite.binding; llvmlite.binding.set_option("", f"-opt-bisect-limit={LIMIT}")',
        ),
    ),
    source=SourceCode(roots=(SourceRoot("numba/", "numba/", "numba/numba", "numba"),), everyday=_EVERYDAY),
)
