import datetime

import pytest

from bot.intake import Report
from bot.triage.pipeline import triage
from tests.reports import NUMBA, NUMBA_CUDA, TVM, blamed, by_hand, evidence, findings_for, report

KERNEL = """
    from numba import cuda

    @cuda.jit("void(float32, float32)", debug=True, opt=False)
    def scale(value, factor):
        scaled = value * factor
"""


@pytest.mark.slow
def test_a_flag_that_changes_ir_is_found_on_the_release_after_the_reports_day(settings):
    text = report("The debug info is off.", KERNEL, "$ NUMBA_DUMP_CFG=1 NUMBA_DUMP_LLVM=1 python k.py")
    findings = triage(Report(text, date=datetime.date(2025, 2, 25)), settings)
    (cause,) = findings.causes
    assert (findings.environment.version, findings.environment.device) == ("0.6.0", "compile-only")
    assert (cause.kind, cause.switch) == ("flag-changes-ir", "NUMBA_DUMP_LLVM=1")
    assert cause.site.startswith("numba/core/lowering.py:")
    assert "+!8 = !{ !5, !6, !7 }" in evidence(cause)
    assert "Also tried: numba-cuda 0.5.0" in findings.remarks[-1]
    shown = [line for line in by_hand(findings, cause.commands).splitlines() if line.startswith("!8 = ")]
    assert (shown[0], shown[-1]) == ("!8 = !{ !5, !6, !7 }", "!8 = !{ !6, !7 }")


def test_the_same_flag_is_harmless_on_the_fixed_release():
    findings = findings_for(f"{NUMBA_CUDA}. `NUMBA_DUMP_LLVM=1` changes the IR.", KERNEL)
    assert (findings.verdict, findings.causes) == ("not-reproduced", ())
    assert "same IR as with no flag" in [row.result for row in findings.table]


@pytest.mark.slow
def test_a_flag_that_crashes_is_told_from_its_harmless_neighbours():
    findings = findings_for(
        "numba 0.57.0 fails when I ask for diagnostics.",
        """
        import os
        os.environ["NUMBA_PARALLEL_DIAGNOSTICS"] = "1"
        import numpy as np
        from numba import njit
        njit(parallel=True)(lambda a: a + 1)(np.ones(3))
        """,
        "$ NUMBA_DUMP_BYTECODE=1 NUMBA_DUMP_CFG=1 python r.py",
    )
    assert blamed(findings) == ["flag-crashes"]
    assert findings.causes[0].switch == "NUMBA_PARALLEL_DIAGNOSTICS=1"
    assert "setup has not been called" in evidence(findings.causes[0])


def test_a_flag_is_not_blamed_for_a_package_that_we_lack():
    runs = "$ NUMBA_HIGHLIGHT_DUMPS=1 NUMBA_DUMP_LLVM=1 python r.py"
    findings = findings_for(f"{NUMBA} fails.", "from numba import njit\nnjit(lambda: 1)()", runs)
    assert (findings.verdict, findings.causes) == ("inconclusive", ())
    assert "`pygments`" in findings.reason


LINE_INFO = """
    from numba import cuda

    @cuda.jit("void(complex128[:], float64[:])", lineinfo=True)
    def lengths(points, out):
        out[0] = abs(points[0])
"""


def test_line_information_that_turns_on_a_debug_build():
    findings = findings_for(f"On {NUMBA_CUDA} the PTX says `, debug`.", LINE_INFO)
    assert (blamed(findings), findings.causes[0].switch) == (["flag-changes-ir"], "lineinfo=True")
    assert "+.target sm_75, debug" in evidence(findings.causes[0])


def test_line_information_that_adds_only_lines():
    findings = findings_for(
        f"On {NUMBA_CUDA} it changes the PTX.", LINE_INFO.replace("abs(points[0])", "points[0].real")
    )
    assert (findings.verdict, findings.causes) == ("not-reproduced", ())


@pytest.mark.slow
def test_a_silent_flag_is_told_from_one_that_prints():
    silent = findings_for(f"{NUMBA_CUDA}: `NUMBA_DUMP_FUNC_OPT=1` prints nothing.", KERNEL)
    assert (blamed(silent), silent.causes[0].switch) == (["flag-silent"], "NUMBA_DUMP_FUNC_OPT=1")
    loud = findings_for(f"{NUMBA_CUDA}: `NUMBA_DUMP_ASSEMBLY=1` prints nothing.", KERNEL)
    assert (loud.verdict, loud.causes) == ("not-reproduced", ())


@pytest.mark.slow
def test_addresses_in_the_ir_are_no_finding():
    script = """
        import numba, numpy as np

        @numba.experimental.jitclass([("size", numba.int64)])
        class Box:
            def __init__(self, size):
                self.size = size

        numba.njit(parallel=True)(lambda: np.ones(Box(3).size).sum())()
    """
    findings = findings_for(f"{NUMBA}: `NUMBA_DUMP_BYTECODE=1` changes the IR.", script)
    assert (findings.causes, findings.remarks) == ((), ())
    assert "same IR as with no flag" in [row.result for row in findings.table]


def test_an_instrument_that_crashes_is_blamed_and_not_the_pass_that_it_watches():
    script = """
        import tvm
        from tvm.script import tirx as T

        @T.prim_func(s_tir=True)
        def clear(cells: T.Buffer((2,), "int32")):
            cells[0] = 0

        open("taken", "w").close()
        dumper = tvm.ir.instrument.DumpIR("taken")
        with tvm.transform.PassContext(instruments=[dumper]):
            tvm.compile(clear, "llvm")
    """
    findings = findings_for(f"{TVM} fails.", script)
    assert (blamed(findings), findings.causes[0].switch) == (["flag-crashes"], "DumpIR")


@pytest.mark.slow
def test_an_unlisted_flag_that_is_set_to_zero():
    script = "from numba import njit\nnjit(lambda: len('ab'))()"
    error = "AttributeError: module 'numba.core.types' has no attribute 'intp'"
    run = f"$ NUMBA_USE_LEGACY_TYPE_SYSTEM=0 python r.py\n{error}"
    (cause,) = findings_for(f"{NUMBA} fails.", script, run).causes
    assert (cause.kind, cause.switch) == ("flag-crashes", "NUMBA_USE_LEGACY_TYPE_SYSTEM=0")
