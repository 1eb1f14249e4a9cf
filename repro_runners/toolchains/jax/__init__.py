"""JAX, on the CPU."""

from packaging.version import Version

from ..base import Toolchain
from ..layers import BackEnd, Tier
from ..parts import (
    Caches,
    Devices,
    Distribution,
    Errors,
    InReports,
    Ir,
    Kernels,
    Mending,
    Output,
    Reference,
    References,
    Repository,
    Runtime,
)
from ..source_code import SourceCode, SourceRoot
from ..switches import Flag, ForcedSwitch, Role, Switches
from .passes import LAYERS

_EVERYDAY = """\
import jax, jax.numpy as jnp

@jax.jit
def loss(weights, values):
    return jnp.sum(jnp.where(values > 1, weights * values - 1, 0.5) ** 2)

print(jax.grad(loss)(jnp.ones(3), jnp.arange(3.0)), jax.vmap(loss)(jnp.ones((2, 3)), jnp.zeros((2, 3))))
for mistaken in (lambda x: x.nothing, lambda x: x @ jnp.ones(2)):
    try:
        jax.jit(mistaken)(jnp.ones(3))
    except Exception as error:
        str(error)
"""
_SHOW_IR = """\
import jax
for _executable in jax.devices()[0].client.live_executables():
    print(*(module.to_string() for module in _executable.hlo_modules()))
"""
_XLA_FLAGS = Flag(
    Role.OBSERVES,
    "--xla_dump_to=/tmp/xla_dump",
    separator=" ",
    items={
        r"--xla_dump_(?!to=|hlo_as_text)": Flag(Role.OBSERVES, modifies=True),
        r"(?!--xla_dump_)": Flag(Role.TUNES),
    },
)
_CACHING = (
    "COMPILATION_CACHE_DIR", "ENABLE_COMPILATION_CACHE", "PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS",
    "PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "PERSISTENT_CACHE_ENABLE_XLA_CACHES", "COMPILATION_CACHE_MAX_SIZE",
)  # fmt: skip
_EXPORTS = ("jit", "grad", "vmap", "pmap", "value_and_grad", "jacfwd", "jacrev", "lax", "random")
_EFFECT = r"(?m)^# \w+, from \S+\.py:LINE$"
_LOWERED = "lowered jaxpr"
_NO_JIT = ForcedSwitch("JAX_DISABLE_JIT", "1")


JAX = Toolchain(
    name="jax",
    distribution=Distribution(
        package="jax",
        oldest=Version("0.4.18"),
        # Before 0.4.30 jax does not ask for jaxlib. The extra names the one that belongs to it.
        companions=lambda package, version: (f"jax[cpu]=={version}",),
        optional={name: (name,) for name in ("pytest", "flax", "optax", "equinox", "chex", "jaxtyping", "einops")}
        # These two of its own modules import absl, which it does not require.
        | dict.fromkeys(("absl", "jax.experimental.pallas", "jax._src.test_util"), ("absl-py",)),
        dependencies=("jaxlib", "numpy", "scipy"),
        undated=("jaxlib",),
        in_step="jaxlib",
    ),
    runtime=Runtime(
        probe="jax",
        warm_up="import jax\nassert jax.jit(jax.grad(lambda x: x * x))(2.0) == 4\nimport jax.scipy.linalg\n",
        preloadable=("jax", "numpy", "scipy"),
        read_in_forks=("JAX_DISABLE_JIT", "JAX_ENABLE_COMPILATION_CACHE"),
        variables={"JAX_TRACEBACK_FILTERING": "off"},
    ),
    in_reports=InReports(
        code_signs=r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) jax\b|\bjax\.(?:jit|grad|vmap|lax|numpy)\b|\bjnp\.\w",
        aliases=("jax",),
        version_shape=r"0\.(?:[3-9]|[1-9]\d)\.\d",
        machine_heading=r"jaxlib: ++\d|device info: |jax\.devices \(",
        other_device=r"\b(?:[GT]PU|[gt]pu|CUDA|cuda|CudaDevice|TpuDevice|NVIDIA|METAL|[Mm]etal)\b",
        errors_of_a_device=r"RuntimeError|Assertion|^$",
    ),
    repository=Repository(
        names=("jax-ml/jax", "google/jax", "openxla/xla"),
        tag="jax-v{}",
        landmarks=("jax/version.py",),
        packages={"jax": "jax"},
        runs_unbuilt=True,
    ),
    mending=Mending(
        usual_names={
            **{name: f"from jax import {name}" for name in _EXPORTS},
            "jax": "import jax",
            "jnp": "import jax.numpy as jnp",
            "jr": "import jax.random as jr",
        },
        devices=Devices(
            used_by=r"\b(?:Mesh|make_mesh|pmap|shard_map|\w+Sharding|device_put_\w+)\b|devices\([^()]*\)\[[1-9]",
            counted_by=r"(?i)host_platform_device_count|num_cpu_devices|set_n_cpu_devices|set_host_device_count",
            counts=tuple(ForcedSwitch("XLA_FLAGS", f"--xla_force_host_platform_device_count={n}") for n in "248"),
        ),
    ),
    switches=Switches(
        flag_prefixes=("JAX_", "XLA_"),
        flags={
            "XLA_FLAGS": _XLA_FLAGS,
            "JAX_DUMP_IR_TO": Flag(Role.OBSERVES, "/tmp/jax_dump", at_import=True),
            "JAX_LOG_COMPILES": Flag(Role.OBSERVES, at_import=True),
            "JAX_EXPLAIN_CACHE_MISSES": Flag(Role.OBSERVES, in_sweep=False, at_import=True),
            "JAX_DEBUG_LOG_MODULES": Flag(Role.OBSERVES, "jax._src.compiler", in_sweep=False, at_import=True),
            "JAX_LOGGING_LEVEL": Flag(Role.OBSERVES, "DEBUG", in_sweep=False, at_import=True),
            "JAX_TRACEBACK_FILTERING": Flag(Role.OBSERVES, "off", in_sweep=False, modifies=True, at_import=True),
            "JAX_ENABLE_CHECKS": Flag(Role.DEBUGS),
            **{f"JAX_{name}": Flag(Role.CACHES) for name in _CACHING},
        },
        config_call=r"(?:^|\.)config\.update$",
        unknown_role=Role.TUNES,
        workarounds=(
            ForcedSwitch("JAX_ENABLE_X64", "1"),
            ForcedSwitch("XLA_FLAGS", "--xla_cpu_use_thunk_runtime=false"),
            ForcedSwitch("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false"),
            ForcedSwitch("XLA_FLAGS", "--xla_allow_excess_precision=false"),
        ),
    ),
    kernels=Kernels(
        decorators=r"jit|grad|[vp]map|scan|_loop|cond|switch|checkpoint|remat|shard_map|custom_|def[jv]|jac|[jv][jv]p",
        is_traced=True,
        freezes_globals=True,
        outputs=(
            Output(r"(?:\w+\.)*(?:debug\.(?:print|callback)|io_callback)", _EFFECT, stage=_LOWERED),
            Output(
                r"(?:\w+\.)*pure_callback",
                _EFFECT,
                advice="A pure callback may be dropped if its result is unused. `io_callback` is kept.",
                stage=_LOWERED,
            ),
        ),
    ),
    ir=Ir(
        noise=(r"(?<=\.py:)\d+", r"(?<=descriptor = )\d+", r"(?<=backend_config = \")\d+", r"(?<=dense<)\d{12,}"),
        numbered=r"%\w*\d+|(?<=\w)\.\d+\b",
        show=_SHOW_IR,
        endings=("hlo",),
    ),
    caches=Caches(
        places="`$JAX_COMPILATION_CACHE_DIR`, or the folder given as `jax_compilation_cache_dir`",
        files=r"/\w+-[0-9a-f]{64}(?:-cache|-atime)?$",
        log_line=r"(?:Persistent|Writing \S+ to persistent) compilation cache",
        bypass=ForcedSwitch("JAX_ENABLE_COMPILATION_CACHE", "false"),
        keeping_all=(
            ForcedSwitch("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0"),
            ForcedSwitch("JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "-1"),
        ),
    ),
    errors=Errors(
        native=r"\bF\d{4} [\d:.]+ +\d+ \w+\.(?:cc|h):\d+\]|: F \S+\.(?:cc|h):\d+\]",
        no_device=(
            r"Unknown backend:? '?(?:gpu|cuda|tpu)|Unable to initialize backend '(?:cuda|tpu)"
            r"|'pallas_call' not found for platform cpu|Only interpret mode is supported on CPU"
        ),
        own_files=r"/jax/",
        plumbing=r"/_src/(?:traceback_util|profiler|util|linear_util|source_info_util|api_util|tree_util|deprecations)\.py",
        helpers=(
            r"/_src/core\.py:(?:\w*bind\w*|process_\w+|eval_jaxpr|jaxpr_as_fun|__\w+__)$|/_src/numpy/array_methods\.py"
            r"|/_src/(?:dispatch|compiler|xla_bridge|test_util|public_test_util)\.py|/interpreters/pxla\.py:__call__$"
        ),
        front_end=r"/jax/(?!_src/(?:pjit|api|stages|interpreters/pxla)\.py)",
        pass_entry=r"/_src/compiler\.py:backend_compile|/interpreters/pxla\.py:__call__$",
        reads_source=True,
        diagnostics=r"(?m)^(?:Tracer\w+ConversionError|ConcretizationTypeError|NonConcreteBooleanIndexError):",
        internal=r"INTERNAL: |RET_CHECK|please (?:file|report|open) (?:a bug|an issue|this)",
    ),
    references=References(
        # Each operation is still compiled, one at a time.
        others=(Reference("`jax.disable_jit`", _NO_JIT, is_independent=False),),
        stepwise=_NO_JIT,
    ),
    layers=LAYERS,
    tiers=(Tier(name="`jit`"),),
    back_ends=(
        BackEnd(
            name="LLVM",
            rejects=r"LLVM ERROR: |Invalid LLVM IR|Failed to materialize symbols",
            symbols=r"^llvm::",
            levels=tuple(ForcedSwitch("XLA_FLAGS", f"--xla_backend_optimization_level={level}") for level in "01"),
        ),
    ),
    source=SourceCode(
        roots=(SourceRoot("jax/", "jax/", "jax-ml/jax"),),
        everyday=_EVERYDAY,
        is_vast=True,
        operations=r"/_src/(?:numpy|scipy|nn|lax|image|ops|random)\b",
        foreign_passes=r"^(?!jaxpr\.)",
    ),
)
