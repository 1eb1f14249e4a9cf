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
    assert next(row.result for row in findings.table if "parallel" in row.trial).startswith("still running after")


@pytest.mark.slow
def test_eager_mode_that_is_only_slow_is_not_said_to_hang():
    script = "import jax\nprint(jax.lax.while_loop(lambda count: count < 2e7, lambda count: count + 1, 0.0))"
    findings = triage(Report(report("jax 0.10.2 hangs.", script)), RunnerSettings(trial_seconds=10))
    assert (findings.verdict, findings.causes[0].layer) == ("reproduced", None)
    assert "JAX_DISABLE_JIT" not in findings.causes[0].summary
