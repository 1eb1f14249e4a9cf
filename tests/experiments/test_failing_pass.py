import pytest

from tests.reports import TVM, by_hand, evidence, findings_for

NESTED_TUPLE = """
    import tvm
    from tvm import relax
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Module:
        @R.function
        def main(a: R.Tensor((2,), "float32"), b: R.Tensor((2,), "float32")):
            with R.dataflow():
                pair = (a, b)
                nest = (pair, b)
                first = nest[0]
                out = first[1]
                R.output(out)
            return out

    target = tvm.target.Target("llvm")
    relax.build(Module, target, relax_pipeline=relax.get_default_pipeline(target))
"""


def test_the_innermost_pass_is_named_and_not_its_pipeline():
    findings = findings_for(TVM, NESTED_TUPLE, 'Check failed: (func_info_.global_name != "fused") is false')
    (cause,) = findings.causes
    assert cause.kind == "pass-failure"
    assert "FuseTIR" in cause.pass_name
    assert 'global_name != "fused"' in evidence(cause)
    started = [
        line.split()[1] for line in by_hand(findings, cause.commands).splitlines() if line.startswith("running ")
    ]
    assert started[-1] == cause.pass_name


@pytest.mark.slow
def test_an_error_that_the_script_catches_and_prints():
    start, _, build = NESTED_TUPLE.rpartition("    relax.build")
    script = f"{start}    try:\n        relax.build{build}    except Exception as error:\n        print(error)"
    findings = findings_for(TVM, script, 'Check failed: (func_info_.global_name != "fused") is false')
    assert "FuseTIR" in findings.causes[0].pass_name
    assert findings.adaptations == ("let the exception that the script catches end it",)


def test_a_failure_that_is_not_the_reported_one_blames_no_pass():
    findings = findings_for(TVM, NESTED_TUPLE, "InternalError: Cannot find the intrinsic for vectorised erf")
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "does not match the error" in findings.reason


def test_the_pass_that_leaves_ill_formed_ir_is_named_and_not_the_one_that_trips():
    script = """
        from tvm import relax
        from tvm.script import ir as I, relax as R

        @I.ir_module
        class Module:
            @R.function(private=True)
            def inner(x: R.Tensor(("rows",), "float32")):
                return R.add(R.exp(x), x)

            @R.function
            def main(x: R.Tensor(ndim=1, dtype="float32")):
                return Module.inner(x)

        relax.build(relax.transform.InlinePrivateFunctions()(relax.transform.LegalizeOps()(Module)), "llvm")
    """
    (cause,) = findings_for(f"{TVM} cannot build this.", script).causes
    assert cause.pass_name == "InlinePrivateFunctions"
    assert "rows is not defined" in cause.evidence[0].text


ALIASED = """
    import numpy as np
    import tvm
    from tvm import relax
    from tvm.script import ir as I, relax as R

    @I.ir_module
    class Module:
        @R.function
        def main(x: R.Tensor((4,), "float32")):
            square = R.multiply(x, x)
            same = {}
            double = R.add(x, x)
            return R.subtract(same, double)

    vm = relax.VirtualMachine(relax.build(Module, "llvm"), tvm.cpu())
    got = vm["main"](tvm.runtime.tensor(np.full(4, 3, "float32"))).numpy()
    assert got[0] == {}, got
"""


@pytest.mark.slow
def test_the_pass_whose_removal_cures_a_wrong_result():
    findings = findings_for(f"{TVM} is wrong.", ALIASED.format('R.match_cast(square, R.Tensor((4,), "float32"))', 3))
    (cause,) = findings.causes
    assert (cause.kind, cause.pass_name) == ("pass-failure", "StaticPlanBlockMemory")
    assert by_hand(findings, cause.commands).count("AssertionError") == 1


@pytest.mark.slow
def test_a_wrong_expectation_blames_no_pass():
    findings = findings_for(f"{TVM} is wrong.", ALIASED.format("square", 4))
    assert [cause.kind for cause in findings.causes] == ["as-reported"]


@pytest.mark.slow
def test_the_pass_that_made_up_the_name_in_the_error_is_blamed():
    script = """
        import numpy as np
        from numba import literal_unroll, njit

        FIELDS = ("low", "high")

        @njit
        def spread(records):
            result = 0.0
            for field in literal_unroll(FIELDS):
                result += np.abs(records[field]).sum()
            return result

        spread(np.ones(2, dtype=[("low", "f8"), ("high", "f8")]))
    """
    findings = findings_for("numba 0.57.0 fails.", script)
    assert findings.causes[0].pass_name == "mixed_container_unroller"
