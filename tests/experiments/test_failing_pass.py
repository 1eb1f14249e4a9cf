from tests.reports import TVM, evidence, findings_for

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


def test_a_failure_that_is_not_the_reported_one_blames_no_pass():
    findings = findings_for(TVM, NESTED_TUPLE, "InternalError: Cannot find the intrinsic for vectorised erf")
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "not the failure in the report" in findings.reason
