"""How torch.compile is stopped early, and how one of its passes, decompositions or lowerings is left out."""

from ..layers import PassLayer, Tier
from ..parts import NEVER
from ..switches import ForcedSwitch

# The names are those that the probe gives. A lowering that is left out is replaced by the eager operator.
_WITHOUT_LOWERING = """\
import torch._inductor.graph as _graph, torch._inductor.lowering as _lowering, torch
def _lower(self, op, args, kwargs, lower=_graph.GraphLowering.call_function):
    if isinstance(op, torch._ops.OpOverload) and {}:
        return _lowering.fallback_handler(op, add_to_fallback_set=False)(*args, **kwargs)
    return lower(self, op, args, kwargs)
_graph.GraphLowering.call_function = _lower"""
_SKIP = f"""\
{_WITHOUT_LOWERING.format('PASS == f"lowering of {op}"')}
import importlib, torch._inductor.compile_fx, torch._inductor.scheduler, torch.fx.experimental.proxy_tensor as _proxy
if PASS.startswith("decomposition of "):
    _proxy.maybe_handle_decomp = lambda mode, op, *rest, run=_proxy.maybe_handle_decomp: (
        NotImplemented if PASS == f"decomposition of {{op}}" else run(mode, op, *rest))
elif PASS == "fusion":
    torch._inductor.scheduler.Scheduler.fuse_nodes = lambda self, nodes=None: nodes
elif hasattr(_observer := getattr(torch._inductor.pattern_matcher, "GraphTransformObserver", None), "apply_gm_pass"):
    _observer._check_disable_pass = lambda self: PASS == f"{{self.subsystem}}.{{self.passname}}".replace("None.", "")
elif PASS == "pattern_matcher":
    torch._inductor.pattern_matcher.PatternMatcherPass.apply = lambda *_: 0
elif "." in PASS and " " not in PASS:
    _module, _function = PASS.split(".")
    setattr(importlib.import_module(f"torch._inductor.fx_passes.{{_module}}"), _function, lambda *_: None)"""
_SHOW = """\
import torch._logging
torch._logging.set_logs(graph_code=True, aot_graphs=True, output_code=True)"""
_BACKEND = """\
import torch._dynamo.eval_frame as _frames
_frames.get_compiler_fn = lambda _, get=_frames.get_compiler_fn: get({!r})"""
_AFTER_THE_GRAPH = r"^(?:lowering of |fusion$)"


def _backend(name: str) -> ForcedSwitch:
    """However the script calls Dynamo, and whatever Inductor's options it gives."""
    return ForcedSwitch("backend", repr(name), NEVER, _BACKEND.format(name))


_REQUIRED = r"^(?:AOTAutograd|lowering|scheduler|codegen)$"
LAYERS = (PassLayer(skip=_SKIP, show=_SHOW, required=_REQUIRED, splits_kernels="^lowering of "),)
TIERS = (
    Tier(name="Dynamo", stop=_backend("eager"), note="dynamo", files=r"/(?:_dynamo|_subclasses)/|/_meta_registrations"),
    Tier(
        name="AOTAutograd",
        stop=_backend("aot_eager"),
        note="aot-autograd",
        files=r"/(?:_functorch|_subclasses|_decomp|_refs)/",
    ),
    Tier(name="Inductor", stop=_backend("aot_eager_decomp_partition"), note="inductor", passes="^decomposition of "),
    Tier(
        name="Inductor",
        stop=ForcedSwitch("lowerings", "None", NEVER, _WITHOUT_LOWERING.format("True")),
        note="graph-passes",
        passes=rf"^(?!decomposition of |{_AFTER_THE_GRAPH})",
    ),
    Tier(name="Inductor", note="lowerings", passes=_AFTER_THE_GRAPH, files=r"/(?:_inductor|_decomp|_refs)/"),
)
