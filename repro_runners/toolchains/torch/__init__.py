"""torch.compile: Dynamo, AOTAutograd and Inductor."""

from packaging.version import Version

from ..base import Toolchain
from ..layers import BackEnd
from ..parts import (
    NEVER,
    Caches,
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
    Substitution,
)
from ..source_code import SourceCode, SourceRoot
from ..switches import Flag, ForcedSwitch, Keyword, Role, Switches
from .passes import LAYERS, TIERS

# Vector code and scalar code have a precompiled header each.
_WARM_UP = """\
import torch
assert torch.compile(lambda x: (x.sin() + 1).sum())(torch.zeros(64)) == 64
assert torch.compile(lambda x: x + 1)(torch.zeros(())) == 1
import torch.testing._comparison, torch.export
"""
_KNOWN_GOOD_LAUNCH = """\
import torch
assert torch.compile(lambda x: x * 2 + 1)(torch.full((2,), 3.0, device="cuda")).tolist() == [7, 7]
"""
_EVERYDAY = """\
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 8)

    def forward(self, x, scale=2):
        return (torch.relu(self.linear(x)) * scale - x.view(4, 8)[:, :1]).sum(dim=1)

torch.compile(Model())(torch.randn(4, 8)).sum().backward()
with torch.no_grad():
    torch.testing.assert_close(torch.compile(lambda x: x + 1, fullgraph=True)(torch.ones(16)), torch.full((16,), 2.0))
try:
    torch.compile(lambda x: x @ x)(torch.ones(2, 3))
except Exception as error:
    str(error)
"""
_SHOW_IR = """\
import torch._inductor.codecache as _cache
for _module in getattr(_cache.PyCodeCache, "modules", None) or _cache.PyCodeCache.cache.values():
    print(open(_module.__file__).read())
"""
_FORGETTING = """\
import functools, torch, torch._dynamo.eval_frame as _frames
def _forgetting(self, function, wrap=_frames._TorchDynamoContext.__call__):
    compiled = wrap(self, function)
    if not isinstance(self, _frames.OptimizeContext) or type(compiled) is not type(wrap):
        return compiled
    @functools.wraps(compiled)
    def call(*args, **kwargs):
        torch._dynamo.reset()
        return compiled(*args, **kwargs)
    return call
_frames._TorchDynamoContext.__call__ = _forgetting"""
_MODIFIERS = {
    "TORCH_LOGS_OUT": "/tmp/torch.log",
    "TORCH_LOGS_FORMAT": "short",
    "TORCH_COMPILE_DEBUG_DIR": "/tmp/debug",
    "TORCHDYNAMO_VERBOSE": "1",
    "TORCH_SHOW_CPP_STACKTRACES": "1",
    "INDUCTOR_POST_FUSION_SVG": "1",
    "INDUCTOR_ORIG_FX_SVG": "1",
}
_CACHING = ("CACHE_DIR", "FX_GRAPH_CACHE", "AUTOGRAD_CACHE", "FORCE_DISABLE_CACHES")


def _setting(name: str, value: str) -> ForcedSwitch:
    full = f"torch._inductor.config.{name}"
    return ForcedSwitch(full, value, NEVER, f"import torch._inductor.config\n{full} = {value}")


TORCH = Toolchain(
    name="torch",
    distribution=Distribution(
        package="torch",
        oldest=Version("2.1.0"),
        companions=lambda package, version: ("numpy", "setuptools"),
        optional={name: (name,) for name in ("pytest", "torchvision", "einops", "scipy")},
        dependencies=("numpy",),
    ),
    runtime=Runtime(
        probe="torch",
        warm_up=_WARM_UP,
        launch=_KNOWN_GOOD_LAUNCH,
        preloadable=("torch", "numpy"),
        imported_on_use=(
            "torch._dynamo",
            "torch._inductor.compile_fx",
            "torch.utils.cpp_extension",
            "torch._inductor.codegen.cpp",
            "sympy.tensor.tensor",
        ),
        read_in_forks=("TORCHDYNAMO_DISABLE",),
        variables={"TORCHINDUCTOR_COMPILE_THREADS": "1"},  # each worker would import torch again
    ),
    in_reports=InReports(
        code_signs=(
            r"\btorch\.compile\b|dynamo\.(?:optimize|explain|export)\b|\b_dynamo\.repro\.|\bcompile_fx\b"
            r"|\b_inductor\.(?:aoti?_)?compile|\baot_(?:function|module)\b|\btorch\.export\b"
        ),
        aliases=("pytorch", "torch"),
        version_shape=r"2\.\d\d?\.\d",
        generated_code=r"\bfrom torch\._inductor\.(?:runtime|\w*heuristics|async_compile)\b",
        machine_heading=r"PyTorch version: |Versions of relevant libraries:|Is debug build: ",
        other_device=r"""["'](?:mps|xpu|xla|npu|hpu)\b|\b(?:MPS|XPU)\b(?! used| available)""",
    ),
    repository=Repository(
        names=("pytorch/pytorch",),
        landmarks=("torch/_dynamo",),
        packages={"torch": "torch", "torchgen": "torchgen", "functorch": "functorch"},
    ),
    mending=Mending(
        usual_names={
            "torch": "import torch",
            "nn": "from torch import nn",
            "F": "import torch.nn.functional as F",
            "Tensor": "from torch import Tensor",
        },
        always=(
            Substitution(
                r"""(?m)^([^#\n]*\brun_repro\([^#]{0,200}?command=)(["'])(?:minify|minifier-query|analyze)\2""",
                r"\1'run'",
                "had the minifier's script run the graph, and not minify it",
            ),
            Substitution(
                r"""(?m)^([^#\n]*\brun_repro\([^#]{0,200}?save_dir=)(["'])[^"'\n]*\2""",
                r"\1None",
                "gave the minifier's script random inputs, since its saved ones are not here",
            ),
        ),
        onto_cpu=(
            Substitution(r"""(["'])cuda(?::\d)?\1(, ?index=\d)?""", r"\1cpu\1", "ran it on the CPU in place of `cuda`"),
            Substitution(r"\.cuda\(\d?\)", ".cpu()", "ran it on the CPU in place of `cuda`"),
            Substitution(
                r"\btorch\.cuda\.(?:synchronize|set_device)\(\w*\)", "None", "ran it on the CPU in place of `cuda`"
            ),
        ),
    ),
    switches=Switches(
        flag_prefixes=("TORCH_", "TORCHINDUCTOR_", "TORCHDYNAMO_", "INDUCTOR_", "AOT_INDUCTOR_"),
        flags={
            "TORCH_LOGS": Flag(Role.OBSERVES, "graph_code,aot_graphs,output_code", at_import=True, separator=","),
            "TORCH_COMPILE_DEBUG": Flag(Role.OBSERVES, at_import=True),
            "TORCH_TRACE": Flag(Role.OBSERVES, "/tmp/trace", in_sweep=False, at_import=True),
            **{
                name: Flag(Role.OBSERVES, on, in_sweep=False, modifies=True, at_import=True)
                for name, on in _MODIFIERS.items()
            },
            "TORCHDYNAMO_REPRO_AFTER": Flag(Role.DEBUGS, "aot"),
            "TORCHINDUCTOR_NAN_ASSERTS": Flag(Role.DEBUGS),
            **{f"TORCHINDUCTOR_{name}": Flag(Role.CACHES) for name in _CACHING},
        },
        keywords={"fullgraph": Keyword(Role.TUNES), "dynamic": Keyword(Role.TUNES, "None")},
        logging_call=r"(?:^|\.)set_logs$",
        unknown_role=Role.TUNES,
        workarounds=(
            _setting("cpp.simdlen", "1"),
            _setting("emulate_precision_casts", "True"),
            _setting("fallback_random", "True"),
            _setting("inplace_buffers", "False"),
        ),
    ),
    kernels=Kernels(
        decorators=r"custom_op|\bimpl\b|register_kernel",
        outputs=(
            Output(
                "print",
                r"\bops\.\w+\.KERNEL\b",
                advice="An operator whose result is unused, and which mutates nothing, counts as dead code.",
                stage="Inductor graph",
            ),
        ),
    ),
    ir=Ir(
        noise=(
            # The time and the process at the start of a line of its log.
            r"\b[VIWE]\d{4} \d\d:\d\d:\d\d\.\d+ \d+ \S+\]|\[20\d\d-\d\d-\d\d \d\d:\d\d:\d\d,\d+\]",
            r"\bc[a-z2-7]{51}\b|run_20\d\d_[\d_]+-pid_\d+|(?<=__compiled_fn_)\w+",
        ),
        numbered=r"(?<=[a-z]_)\d+\b|\b(?:buf|tmp|op)\d+",
        show=_SHOW_IR,
    ),
    caches=Caches(
        places="`$TMPDIR/torchinductor_$USER` or `$TORCHINDUCTOR_CACHE_DIR`",
        files=r"/torchinductor_\w+/|/(?:fxgraph|aotautograd)/",
        log_line=r"fx graph cache|AOTAutograd cache",
        bypass=ForcedSwitch("TORCHINDUCTOR_FORCE_DISABLE_CACHES", "1"),
        forgetting=ForcedSwitch("torch._dynamo.reset()", "before each call", NEVER, _FORGETTING),
    ),
    errors=Errors(
        preamble=r"backend='\w+' raised:",
        no_device=r"Expected a cuda device|Triton requires|Cannot find a working triton",
        own_files=r"/torch/",
        plumbing=r"/torch/(?:_ops|_compile|_utils_internal|utils/_(?:contextlib|stats|pytree|device)|nn/modules/module)\.py",
        helpers=(
            r"/torch/(?:__init__\.py|testing/|_logging/|_guards\.py|fx/(?:interpreter|node|graph_module)\.py)"
            r"|/_dynamo/(?:exc|eval_frame|convert_frame|bytecode_transformation|repro/\w+|backends/\w+|variables/lazy)\.py"
            r"|/_dynamo/utils\.py:(?:run_node|get_fake_value\w*|wrap_fake_exception|<lambda>|time_wrapper)$"
            r"|/_dynamo/symbolic_convert\.py:(?:run|step|wrapper|inline_call_?)$|/_inductor/(?:exc|virtualized)\.py"
        ),
        front_end=(
            r"/torch/(?:_dynamo|_subclasses|_refs|_prims\w*|_decomp|_higher_order_ops|_?export|fx/experimental)/"
            r"|/torch/_meta_registrations\.py"
        ),
        pass_entry=r"/output_graph\.py:_?call_user_compiler|/_inductor/compile_fx\.py|/_functorch/_?aot_autograd",
        checks=r"(?:torch\._check\w*|(?:exc\.)?unimplemented\w*)\(",
        internal=r"INTERNAL ASSERT FAILED",
    ),
    references=References(
        others=(Reference("eager PyTorch", ForcedSwitch("TORCHDYNAMO_DISABLE", "1")),),
        asks_compiler=(
            r"dynamo\b(?!\.(?:reset|config|exc|disable|(?:maybe_)?mark_)|\s*$)|_inductor\.(?!config)"
            r"""|\bbackend ?= ?(?![ "']|backend\b)|is_compiling|\bexport\b|make_fx|\baot_(?!eager)|profiler"""
        ),
        same_randomness=(
            "import torch._inductor.config\ntorch.manual_seed(0)\ntorch._inductor.config.fallback_random = True"
        ),
    ),
    layers=LAYERS,
    tiers=TIERS,
    back_ends=(
        BackEnd(
            name="the C++ compiler",
            rejects=r"CppCompileError",
            stage="C++",
            line_number=r"\.cpp:(\d{1,9}):\d+: (?:error| +required from here)",
        ),
    ),
    source=SourceCode(
        roots=(SourceRoot("torch/", "torch/", "pytorch/pytorch"),),
        everyday=_EVERYDAY,
        is_vast=True,
        operations=r"/(?:_refs|_decomp|_meta_registrations|_inductor/(?:lowering|decomposition|kernel|fx_passes))\b",
    ),
)
