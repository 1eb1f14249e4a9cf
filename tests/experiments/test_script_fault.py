import pytest

from tests.reports import NUMBA, NUMBA_CUDA, blamed, by_hand, evidence, findings_for

SUM = """
    import numpy as np
    from numba import njit

    @njit
    def total(row):
        result = 0
        for i in range({}):
            result += row[i]
        return result

    assert total(np.arange(9)[:4]) == {}
"""


def test_an_access_out_of_bounds():
    findings = findings_for(f"{NUMBA} miscompiles this.", SUM.format("row.size + 1", 6))
    (cause,) = findings.causes
    assert (cause.kind, cause.site) == ("script-error", "repro.py:8")
    assert "IndexError: index 4 is out of bounds" in by_hand(findings, cause.commands)


def test_an_expectation_that_plain_python_fails_too():
    findings = findings_for(f"{NUMBA} miscompiles this.", SUM.format("row.size", 7))
    assert blamed(findings) == ["script-error"]
    assert "plain Python" in findings.causes[0].summary


def test_a_deliberate_diagnostic_is_no_pass_failure():
    findings = findings_for(f"{NUMBA} crashes.", "from numba import njit\nnjit(lambda: open('f'))()", "TypingError")
    assert blamed(findings) == ["script-error"]
    assert "open" in evidence(findings.causes[0])


@pytest.mark.slow
def test_no_pass_is_blamed_for_the_scripts_own_code_in_it_and_a_workaround_is_named():
    script = """
        from numba import njit, types
        from numba.extending import intrinsic

        @intrinsic
        def relaxed(typing):
            def generate(context, builder, signature, arguments):
                return 1 / (not context.fastmath) and context.get_constant(types.int64, 1)
            return types.int64(), generate

        njit(fastmath=True)(lambda: relaxed())()
    """
    findings = findings_for(f"{NUMBA} crashes.", script, "ZeroDivisionError: division by zero")
    assert (findings.verdict, blamed(findings)) == ("reproduced", [])
    assert "Workaround: it passes without `fastmath=True`." in findings.remarks


def test_values_from_a_kernel_that_never_ran_prove_nothing():
    script = """
        import numpy as np
        from numba import cuda

        @cuda.jit
        def fill(out):
            out[0] = 1

        out = np.zeros(1)
        fill[1, 1](out)
        assert out[0] == 1
    """
    findings = findings_for(f"{NUMBA_CUDA} gives a wrong result.", script, "AssertionError")
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "real GPU" in findings.reason
    assert (findings.table[1].trial, findings.table[1].result) == ("with `NUMBA_ENABLE_CUDASIM=1`", "runs to its end")


@pytest.mark.slow
@pytest.mark.parametrize("prose", ["prints junk.", "gives no error here.", ""])
def test_a_read_past_the_end_that_nothing_notices(prose):
    script = "import numba, numpy as np\n@numba.njit\ndef last(a):\n    return a[len(a)]\nprint(last(np.ones(9)[:4]))"
    (cause,) = findings_for(f"{NUMBA} {prose}", script).causes
    assert (cause.kind, cause.basis, cause.site) == ("script-error", "measured", "repro.py:4")


@pytest.mark.slow
def test_a_kernel_with_no_guard_is_only_suspected_from_the_simulator():
    script = """
        import numpy as np
        from numba import cuda
        @cuda.jit
        def fill(a):
            a[cuda.grid(1)] = 1
        fill[1, 8](cuda.to_device(np.zeros(5)))
    """
    findings = findings_for(f"{NUMBA_CUDA} gives wrong values.", script)
    assert findings.verdict == "inconclusive"
    assert [(one.kind, one.basis, one.site) for one in findings.causes] == [("script-error", "inferred", "repro.py:5")]


@pytest.mark.slow
def test_a_global_that_changes_after_compiling_is_suspected():
    script = "import numba\nrate = 2\n@numba.njit\ndef f(x):\n    return x * rate\nf(1)\nrate = 3\nprint(f(5))"
    findings = findings_for(f"{NUMBA} gives a wrong result.", script)
    assert findings.remarks[0].startswith("Suspected, not measured: `rate = 3` changes a global of `f`")


@pytest.mark.slow
def test_an_overrun_of_an_array_that_the_bot_made_up_is_not_the_scripts():
    findings = findings_for(f"{NUMBA} prints junk.", "import numba\n@numba.njit\ndef tenth(a):\n    return a[9]")
    assert "to compile it" in findings.adaptations[0]
    assert "script-error" not in [cause.kind for cause in findings.causes]
