import datetime

import pytest
from packaging.version import Version

from bot.intake import Report
from bot.triage.pipeline import triage
from repro_runners.model import Raised, Script, Step, StepResult
from repro_runners.scripts.porting import port
from repro_runners.scripts.switching import joined, switches_in, turn_off, turn_on
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.toolchains.nvfuser_log import read_log
from tests.reports import blamed, evidence, findings_for, report

NVFUSER = TOOLCHAINS["nvfuser"]
PADDING = """
    import torch
    from nvfuser import DataType, FusionDefinition

    tensor = torch.ones(4, 4, device="cuda")
    with FusionDefinition() as fd:
        one = fd.define_scalar(1.0, dtype=DataType.Double)
        width = fd.ops.set(fd.ops.cast(fd.ops.add(one, one), dtype=DataType.Int))
        widths = fd.define_vector([width, width], dtype=DataType.Int)
        fd.add_output(fd.ops.pad(fd.ops.neg(fd.from_pytorch(tensor)), widths))
    fd.execute([tensor])
"""


@pytest.mark.parametrize("in_script", [False, True])
def test_each_item_of_a_list_is_a_switch(in_script):
    value = "ptx,lower_verbose(a,b),kernel_ir"
    text, env = (
        (f"import os\nos.environ['NVFUSER_DUMP'] = {value!r}", {}) if in_script else ("", {"NVFUSER_DUMP": value})
    )
    script = Script(files={"r.py": text}, steps=(Step(argv=("python", "r.py"), env=env),))
    first, second, third = switches_in(script, NVFUSER)
    assert joined([first, third]) == "NVFUSER_DUMP=ptx,kernel_ir"
    fewer = turn_off(script, [first], NVFUSER)
    assert "lower_verbose(a,b),kernel_ir" in fewer.model_dump_json()
    assert "ptx" not in fewer.model_dump_json()
    assert switches_in(turn_on(turn_off(script, [first, second, third], NVFUSER), [second]), NVFUSER) == [second]


@pytest.mark.slow
def test_the_one_dump_option_that_crashes(settings):
    text = report("It fails.", PADDING, "$ NVFUSER_DUMP=cuda_kernel,fusion_ir_math,launch_param python r.py")
    findings = triage(Report(text, date=datetime.date(2024, 11, 6)), settings)
    (cause,) = findings.causes
    assert findings.environment.packages["torch"] == "2.5.1"
    assert (cause.kind, cause.switch) == ("flag-crashes", "NVFUSER_DUMP=fusion_ir_math")
    assert cause.site.startswith("csrc/ir/nodes.cpp:")
    assert "frame #" not in evidence(cause)


@pytest.mark.slow
def test_nvfuser_direct_compiles_and_its_dump_is_harmless():
    script = """
        import torch
        from nvfuser_direct import FusionDefinition

        tensor = torch.ones(4, 4, device="cuda")
        with FusionDefinition() as fd:
            fd.add_output(fd.ops.neg(fd.from_pytorch(tensor)))
        fd.execute([tensor])
    """
    findings = findings_for("nvfuser 0.2.36: `NVFUSER_DUMP=kernel_ir` changes the code.", script)
    assert (findings.verdict, blamed(findings)) == ("not-reproduced", [])
    assert "same IR as with no flag" in [row.result for row in findings.table]


@pytest.mark.slow
def test_the_lowering_pass_that_fails_is_named_from_the_log(settings):
    script = """
        import torch
        from nvfuser import FusionDefinition

        tensor = torch.ones(1, 1, device="cuda")
        with FusionDefinition() as fd:
            fd.add_output(fd.ops.pad(fd.define_tensor(shape=[1, 1], contiguity=[None, None]), [2, 2, 2, 2]))
        fd.execute([tensor])
    """
    findings = triage(Report(report("It fails.", script), date=datetime.date(2024, 12, 31)), settings)
    assert (findings.causes[0].pass_name, findings.causes[0].site) == ("IndexLowering", "csrc/contiguity.cpp:51")
    assert "pad(" in evidence(findings.causes[0])


START = "Fusion before PreSegmenter:\nT0\nFusion after pass: PreSegmenter\nT1\n"
SEGMENTS = START + "Segmented_Fusion Dump: -- fusion segments:\ng{(reduction)\nT2\n"


@pytest.mark.parametrize(
    ("log", "error", "running"),
    [
        (START, "", ["segmenter"]),
        (SEGMENTS, "", ["reduction scheduler"]),
        (SEGMENTS + "g{(pointwise)\n", "", []),
        (SEGMENTS, "frame #3: nvfuser::GpuLower::analysis", []),
        (SEGMENTS + "After validateIr:\nT3\n", "", [""]),
        (SEGMENTS + "After validateIr:\nT3\n======= Codegen output for kernel\n", "", []),
        ("", "", []),
    ],
)
def test_a_failure_is_put_in_a_pass_only_where_the_log_leaves_no_other(log, error, running):
    result = StepResult(ending="error", stdout=log, error=Raised(type="RuntimeError", message=error))
    assert [run.name for run in read_log(result) if not run.finished] == running


def test_the_keywords_of_2023_are_ported():
    script = Script.of("t = fd.ops.sum(fd.define_tensor(symbolic_sizes=[-1], contiguous=[True]), axes=[0])")
    ported = port(script, NVFUSER, Version("0.2.0.dev20240316"))
    assert ported.longest_source == "t = fd.ops.sum(fd.define_tensor(shape=[-1], contiguity=[True]), dims=[0])"
