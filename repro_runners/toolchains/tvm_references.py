"""Code that makes a TVM script give its values in another way. Each piece goes below the script's imports."""

from .parts import NEVER, Reference, References
from .switches import ForcedSwitch

WITH_INSTRUMENT = """\
import atexit, tvm
@tvm.ir.instrument.pass_instrument
class _Instrument:
{}
_Context, _create = tvm.transform.PassContext, tvm.transform.PassContext.__init__
def _create_with(self, *args, instruments=None, **options):
    _create(self, *args, instruments=[*(instruments or []), _Instrument()], **options)
_Context.__init__ = _create_with
atexit.register(_Context().__enter__().__exit__, None, None, None)
"""
_SKIP_OPTIMISING = """\
    def should_run(self, module, info):
        kinds = "Fuse Fold Eliminate Canonicalize StaticPlan Reorder Combine Matmul Reshape Inplace Subexpr Hoist"
        return not any(kind in info.name for kind in kinds.split())"""
_AT_LEVEL = """\
import sys, tvm, tvm.tirx.build
_build = sys.modules["tvm.tirx.build"]
def _at_level(module, target, generate=_build.codegen_build):
    is_llvm = target.kind.name == "llvm"
    return generate(module, tvm.target.Target({{**target.export(), "opt-level": {}}}) if is_llvm else target)
_build.codegen_build = _at_level
"""
# The importer is given the model, and the virtual machine is asked for its values.
_IN_PLACE_OF_THE_MACHINE = """\
import numpy, tvm, tvm.relax
class _Machine:
    def __init__(self, *_, **__):
        self.model = _models[-1]
    def __getitem__(self, name):
        return self.run
    def run(self, *tensors):
        results = [tvm.runtime.tensor(numpy.array(one)) for one in _evaluate(self.model, [t.numpy() for t in tensors])]
        return results[0] if len(results) == 1 and _UNWRAPS else results
    def set_input(self, name, *tensors):
        self.results = self.run(*tensors)
    def invoke_stateful(self, name):
        pass
    def get_outputs(self, name):
        return self.results
_models, tvm.relax.VirtualMachine = [], _Machine
"""
_ONNX_RUNTIME = """\
import onnx, onnxruntime, tvm.relax.frontend.onnx as _frontend
_UNWRAPS = True
def _from_onnx(self, graph, opset, convert=_frontend.onnx_frontend.ONNXGraphImporter.from_onnx):
    _models.append(onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", opset)]))
    return convert(self, graph, opset)
_frontend.onnx_frontend.ONNXGraphImporter.from_onnx = _from_onnx
def _evaluate(model, arrays):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {given.name: array for given, array in zip(session.get_inputs(), arrays)})
"""
_EAGER_TORCH = """\
import torch
from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter as _Importer
_UNWRAPS = False
def _from_program(self, program, *more, convert=_Importer.from_exported_program, **options):
    _models.append(program)
    return convert(self, program, *more, **options)
_Importer.from_exported_program = _from_program
def _evaluate(program, arrays):
    results = program.module()(*map(torch.from_numpy, arrays[: len(program.graph_signature.user_inputs)]))
    return [one.detach().numpy() for one in (results if isinstance(results, (tuple, list)) else [results])]
"""


def _prelude(name: str, value: str, code: str) -> ForcedSwitch:
    return ForcedSwitch(name, value, NEVER, code)


LLVM_LEVELS = tuple(_prelude("opt-level", level, _AT_LEVEL.format(level)) for level in "012")
REFERENCES = References(
    others=(
        Reference(
            "ONNX Runtime",
            _prelude("VirtualMachine", "onnxruntime", _IN_PLACE_OF_THE_MACHINE + _ONNX_RUNTIME),
            # A script that runs ONNX Runtime has that answer already.
            r"(?s)\A(?!.*onnxruntime)(?=.*from_onnx).*VirtualMachine",
        ),
        Reference(
            "eager torch",
            _prelude("VirtualMachine", "torch", _IN_PLACE_OF_THE_MACHINE + _EAGER_TORCH),
            r"(?s)\A(?=.*from_exported_program).*VirtualMachine",
        ),
        Reference(
            "the unoptimised pipeline",
            _prelude("optimise", "False", _AT_LEVEL.format(0) + WITH_INSTRUMENT.format(_SKIP_OPTIMISING)),
            # One that prints IR would print other IR.
            r"(?s)\A(?!.*\.(?:show|script|inspect_source)\()(?=.*\.(?:compile|build)\().*\.numpy\(",
            is_independent=False,
        ),
    )
)
