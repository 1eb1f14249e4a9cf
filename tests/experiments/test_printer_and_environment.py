import pytest

from tests.reports import blamed, evidence, findings_for

TVM = "apache-tvm 0.27.0.post1"
MODULE = """
    import numpy as np
    import tvm
    from tvm import relax
    from tvm.script import ir as I, relax as R

    weights = relax.const(np.arange(2, dtype="float32"))

    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor((2,), "float32")):
            return R.add(x, {})
"""
LOWERED = """
    passes = [relax.transform.LegalizeOps(), relax.transform.RemovePurityChecking(), relax.transform.CallTIRRewrite()]
    tvm.script.from_source(tvm.transform.Sequential(passes)(Module).script())
"""


@pytest.mark.slow
def test_printed_ir_that_does_not_parse_back():
    findings = findings_for(f"{TVM} fails.", MODULE.format("x") + LOWERED)
    assert blamed(findings) == ["printer-failure"]
    assert "unexpected keyword" in evidence(findings.causes[0])


def test_printed_ir_that_the_script_spoils_is_not_the_printers_fault():
    spoiled = "    tvm.script.from_source(Module.script().replace('R.add', 'R.addition'))"
    findings = findings_for(f"{TVM} fails.", MODULE.format("x") + spoiled, "AttributeError: no attribute 'addition'")
    assert findings.verdict == "reproduced"
    assert "printer-failure" not in blamed(findings)


@pytest.mark.slow
def test_the_one_dependency_that_breaks_a_release():
    prose = f"{TVM} with apache-tvm-ffi 0.1.16 and numpy 2.3.0 segfaults."
    findings = findings_for(prose, MODULE.format("weights") + "    Module.script(show_meta=True)")
    assert blamed(findings) == ["bad-environment"]
    assert "With `apache-tvm-ffi==0.1.16` the script is killed by `SIGSEGV`" in findings.causes[0].summary


@pytest.mark.slow
def test_a_dependency_that_makes_no_difference_is_not_blamed():
    assert blamed(findings_for(f"{TVM} with numpy 2.3.0 fails.", MODULE.format("x") + LOWERED)) == ["printer-failure"]
