import datetime

from bot.intake import Report
from bot.triage import triage
from tests.reports import NUMBA, NUMBA_CUDA, blamed, evidence, findings_for, report

KERNEL = """
    from numba import cuda

    @cuda.jit("void(float32, float32)", debug=True, opt=False)
    def scale(value, factor):
        scaled = value * factor
"""


def test_a_flag_that_changes_ir_is_found_on_the_release_after_the_reports_day(settings):
    text = report("The debug info is off.", KERNEL, "$ NUMBA_DUMP_CFG=1 NUMBA_DUMP_LLVM=1 python k.py")
    findings = triage(Report(text, date=datetime.date(2025, 2, 25)), settings)
    (cause,) = findings.causes
    assert (findings.environment.version, findings.environment.device) == ("0.6.0", "compile-only")
    assert (cause.kind, cause.switch) == ("flag-changes-ir", "NUMBA_DUMP_LLVM=1")
    assert cause.site.startswith("numba/core/lowering.py:")
    assert "+!8 = !{ !5, !6, !7 }" in evidence(cause)
    assert "0.5.0, which does not show it" in findings.remarks[-1]


def test_the_same_flag_is_harmless_on_the_fixed_release():
    findings = findings_for(f"{NUMBA_CUDA}. `NUMBA_DUMP_LLVM=1` changes the IR.", KERNEL)
    assert (findings.verdict, findings.causes) == ("not-reproduced", ())
    assert "same IR as with no flag" in [row.result for row in findings.table]


def test_the_smallest_set_of_flags_that_crashes():
    findings = findings_for(
        f"{NUMBA}. It fails when I ask for the IR.",
        """
        import os
        os.environ["NUMBA_HIGHLIGHT_DUMPS"] = "1"
        from numba import njit
        njit(lambda: 1)()
        """,
        "$ NUMBA_DUMP_BYTECODE=1 NUMBA_DUMP_LLVM=1 NUMBA_DUMP_CFG=1 python r.py",
    )
    assert blamed(findings) == ["flag-crashes"]
    assert findings.causes[0].switch == "NUMBA_DUMP_LLVM=1 NUMBA_HIGHLIGHT_DUMPS=1"
    assert "pygments" in evidence(findings.causes[0])
