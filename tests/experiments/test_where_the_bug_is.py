"""Real faults of real releases, each traced to a frame, a lower compiler or a file."""

import pytest

import reprobot
from tests.reports import NUMBA, NUMBA_CUDA, TVM, blamed, by_hand, evidence, findings_for, report

pytestmark = pytest.mark.slow
ONNX_MODEL = """
    import numpy as np, onnx, tvm
    from onnx import helper
    from tvm.relax.frontend.onnx import from_onnx

    def model_of(nodes, inputs, kind, shape):
        given = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [3]) for name in inputs]
        graph = helper.make_graph(nodes, "g", given, [helper.make_tensor_value_info("y", kind, shape)])
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
"""
CUBE = """
    import numba

    @numba.njit
    def cube(side):
        return side ** 3

    assert cube(1_000_003) == 1_000_003 ** 3, cube(1_000_003)
"""


def first_screen(result):
    return [line for line in result.comment.partition("<details>")[0].split("\n") if line]


def test_a_check_that_passes_in_python_is_a_wrong_result_with_the_routine_as_suspect():
    result = reprobot.triage(text=report(f"Wrong result on {NUMBA}.", CUBE))
    findings = result.findings
    assert blamed(findings) == ["wrong-result"]
    assert "passes with plain Python" in findings.causes[0].summary
    first = result.to_dict()["suspects"][0]
    assert first["file"] == "numba/cpython/old_numbers.py"
    assert "power" in first["name"]
    assert (
        f"https://github.com/numba/numba/blob/0.61.0/numba/cpython/old_numbers.py#L{first['line']})" in result.comment
    )
    assert any("side ** " in line for line in first_screen(result))
    assert len(first_screen(result)) <= 25


def test_a_fault_of_the_scripts_has_no_suspects():
    script = "import numba\nnumba.njit(lambda x: x.nothing)(1)"
    findings = reprobot.triage(
        text=report(f"It fails on {NUMBA}.", script, "TypingError: Unknown attribute 'nothing'")
    ).findings
    assert (blamed(findings), findings.suspects) == (["script-error"], ())


def test_a_slip_in_an_importer_is_placed_in_its_converter_and_not_in_numpy():
    script = f"""{ONNX_MODEL}
    def constant(name):
        return helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(np.ones(3, "float32")))

    nodes = [constant("a"), constant("b"), helper.make_node("Max", ["a", "b"], ["y"])]
    from_onnx(model_of(nodes, [], onnx.TensorProto.FLOAT, [3]))
    """
    findings = reprobot.triage(text=report(f"It fails on {TVM}.", script)).findings
    assert blamed(findings) == ["frontend-failure"]
    assert findings.causes[0].site.startswith("tvm/relax/frontend/onnx/onnx_frontend.py:")
    assert (findings.suspects[0].file, findings.suspects[0].name) == (
        "python/tvm/relax/frontend/onnx/onnx_frontend.py",
        "MultiInputBase._impl_v1",
    )


@pytest.mark.parametrize(("row", "verdict"), [("[1, np.nan, 5]", "reproduced"), ("[1, 9, 5]", "not-reproduced")])
def test_onnx_runtime_is_the_reference_for_an_imported_model(row, verdict):
    script = f"""{ONNX_MODEL}
    model = model_of([helper.make_node("ArgMin", ["x"], ["y"])], ["x"], onnx.TensorProto.INT64, [1])
    machine = tvm.relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())
    print("position", machine["main"](tvm.runtime.tensor(np.float32({row})[::-1].copy())).numpy())
    """
    findings = findings_for("The result is wrong on apache-tvm 0.25.0.", script.replace("1, np.nan, 5", "1, 5, np.nan"))
    assert findings.verdict == verdict
    if verdict == "reproduced":
        assert "compiled: position [2]\nONNX Runtime: position [0]" in evidence(findings.causes[0])
    else:
        assert "ONNX Runtime" in findings.reason


def test_eager_torch_is_the_reference_for_an_exported_program():
    script = """
    import torch, tvm
    from tvm.relax.frontend.torch import from_exported_program

    given = torch.arange(3.0)
    module = from_exported_program(torch.export.export(torch.nn.ReLU(), (given,)))
    machine = tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())
    print("values", machine["main"](tvm.runtime.tensor(given.numpy()))[0].numpy())
    """
    findings = findings_for(f"The result is wrong on {TVM}.", script)
    assert (findings.verdict, "eager torch" in findings.reason) == ("not-reproduced", True)


def test_the_line_that_nvvm_rejects_is_shown_beside_the_reporters_control():
    script = """
    from numba import cuda, int32

    def is_even(n):
        return n % 2 == 0
        # return n % 2 + 0

    cuda.compile(is_even, (int32,), output="ptx")
    """
    findings = findings_for(f"It fails on {NUMBA_CUDA}.", script, "NvvmError: Failed to verify")
    assert blamed(findings) == ["backend-failure"]
    assert "> ret i1" in evidence(findings.causes[0])
    assert any("it passes with `return n % 2 + 0` for `return n % 2 == 0`" in remark for remark in findings.remarks)
    assert [item.is_diff for item in findings.evidence] == [True]


def test_the_line_that_ptxas_rejects_is_traced_to_the_script():
    script = """
    import torch, triton, triton.language as tl

    @triton.jit
    def garble(x):
        value = tl.load(x + tl.arange(0, 2))
        value = tl.inline_asm_elementwise("nosuch.f32 $0, $1;", "=r,r", [value], tl.float32, True, 1)
        tl.store(x + tl.arange(0, 2), value)

    garble[(1,)](torch.ones(2, device="cuda"))
    """
    quoted = "PTXASError: PTXAS error: Internal Triton PTX codegen error"
    (cause,) = findings_for("It fails on triton 3.8.0.", script, quoted).causes
    assert (cause.kind, cause.site) == ("backend-failure", "repro.py:6")
    assert "> nosuch.f32" in evidence(cause)


def test_a_result_that_follows_the_optimiser_is_narrowed_to_one_of_llvms_passes():
    script = """
    import numba

    @numba.njit
    def doublings(n):
        count = 0
        while n > 0 and count < 100:
            n, count = n + n, count + 1
        return count

    assert doublings(1) == 63, doublings(1)
    """
    findings = findings_for(f"Wrong result on {NUMBA}.", script)
    (cause,) = findings.causes
    assert (cause.kind, cause.switch) == ("backend-failure", "NUMBA_OPT=0")
    assert cause.pass_name
    assert "undefined behaviour" in cause.next_step


def test_tvms_own_level_for_llvm_is_tried_and_the_commands_show_it():
    script = """
    import tvm
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Pool:
        @R.function
        def main(x: R.Tensor((1, 4, 8, 3), "float32")):
            return R.nn.avg_pool2d(x, pool_size=(2, 2))

    tvm.compile(Pool, "llvm")
    print("built")
    """
    findings = findings_for(f"It fails on {TVM}.", script, "InternalError: LLVM module verification failed")
    (cause,) = findings.causes
    assert (cause.kind, cause.switch) == ("backend-failure", "opt-level=2")
    shown = by_hand(findings, cause.commands)
    assert "verification failed" in shown
    assert shown.endswith("built\n")


def test_a_crash_in_llvm_is_known_by_its_native_stack():
    script = """
    import ctypes, numba, llvmlite.binding as llvm

    numba.njit(lambda: 1)()
    llvm.ffi.lib.LLVMPY_RunPassManager(llvm.ModulePassManager(), None)
    """
    (cause,) = findings_for(f"It crashes with a segmentation fault on {NUMBA}.", script).causes
    assert cause.kind == "backend-failure"
    assert "PassManager" in evidence(cause)


@pytest.mark.parametrize(
    ("transcript", "lacking"),
    [
        ("$ SCALE=2 OTHER=a python main.py\n2\n$ SCALE=3 OTHER=b python main.py\n2", "the variable `SCALE`"),
        (
            "$ python main.py\n2\n$ echo 'SCALE = 3' > settings.py\n$ python main.py\n2",
            "the global `SCALE` in `settings.py`",
        ),
    ],
)
def test_what_a_caches_key_lacks_is_named(transcript, lacking):
    script = """
    # main.py
    import os, numba, settings
    FACTOR = int(os.environ.get("SCALE", settings.SCALE))

    @numba.njit(cache=True)
    def scaled(x):
        return x * FACTOR

    print(scaled(1))
    """
    text = "$ export PYTHONDONTWRITEBYTECODE=1\n$ echo 'SCALE = 2' > settings.py\n" + transcript
    (cause,) = findings_for(f"The second run prints the old value on {NUMBA}.", script, text).causes
    assert cause.kind == "stale-cache"
    assert f"key lacks {lacking}" in cause.next_step


def test_between_two_releases_the_first_pass_that_differs_is_shown():
    script = """
    import numba
    LIMIT = 6

    @numba.njit
    def step():
        size = LIMIT * 2
        if size:
            return size
        return -1

    assert step() == 12, step()
    """
    findings = reprobot.triage(text=report("Wrong result on numba 0.60.0.", script), history=True).findings
    assert findings.causes[0].pass_name == "dead_branch_prune"
    assert (findings.suspects[0].file, findings.history.fixed_in) == ("numba/core/analysis.py", "0.61.0")
    assert findings.history.went.first_pass == "dead_branch_prune", findings.history.went.hunk
    assert "size = " in findings.history.went.hunk.text
