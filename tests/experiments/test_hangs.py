import pytest

from bot.intake import Report
from bot.triage.pipeline import triage
from repro_runners.settings import RunnerSettings
from tests.reports import NUMBA, evidence, report

WAITS_FOR_A_NAN = """
    import math, numba

    @numba.njit(fastmath=True)
    def steps(value):
        count = 0
        while not math.isnan(value):
            value, count = math.sqrt(value) - 1, count + 1
        return count

    print(steps(100.0))
"""


@pytest.mark.slow
def test_only_the_first_runs_of_a_hang_wait_out_the_limit():
    findings = triage(Report(report(f"{NUMBA} hangs.", WAITS_FOR_A_NAN)), RunnerSettings())
    assert "timed out after 30 s" in evidence(findings.causes[0])
    assert findings.witness.seconds == 30
    assert "the later trials were stopped at" in findings.remarks[0]
    assert "fastmath=True" in findings.triggers
