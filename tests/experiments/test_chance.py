"""Flaky symptoms and spent budgets."""

import random

import pytest

from bot.intake import Report, read_report
from repro_runners.diagnosis.baseline import Baseline
from repro_runners.diagnosis.verdict import conclude
from repro_runners.experiments.case import Case
from repro_runners.experiments.switch_crashes import switch_crashes
from repro_runners.investigate import investigate
from repro_runners.model import Job, Observation, StepResult
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.runner import Budget, TrialRunner
from tests.reports import NUMBA, report

SEGFAULTS = read_report(Report(report("It sometimes segfaults.", "import numba", "$ NUMBA_DUMP_IR=1 python r.py")))


class Dice:
    """Stands in for the jail, since a thousand investigations are needed to see a rate."""

    def __init__(self, seed, with_flag, without):
        self.chance, self.rates = random.Random(seed), (without, with_flag)

    def run(self, trial):
        crashes = self.chance.random() < self.rates[bool(trial.script.steps[-1].env)]
        return Observation(
            steps=(StepResult(ending="signal", detail="SIGSEGV") if crashes else StepResult(ending="ok"),)
        )


def cases(count, with_flag, without):
    for seed in range(count):
        baseline = Baseline(
            TrialRunner(Dice(seed, with_flag, without), Budget(600, 200), 1), TOOLCHAINS["numba"], SEGFAULTS
        )
        case = baseline.establish(SEGFAULTS.scripts[0], 1)
        if isinstance(case, Case) and case.failure:
            yield case


@pytest.mark.parametrize("rate", [0.3, 0.5, 0.8])
def test_a_coin_toss_is_not_pinned_on_a_switch(rate):
    assert sum(switch_crashes(case) is not None for case in cases(300, rate, rate)) <= 1


def test_a_switch_that_crashes_most_runs_is_still_found():
    assert sum(switch_crashes(case) is not None for case in cases(100, 0.8, 0)) >= 90


def test_the_rate_is_reported():
    case = next(case for case in cases(20, 0.3, 0.3) if case.shown_in)
    assert conclude(case, [], None).findings.remarks == (f"It comes and goes: {case.shown_in} of 10 runs show it.",)


def test_a_spent_budget_reports_what_there_is(settings):
    text = report(f"{NUMBA} segfaults.", "import ctypes, numba\nctypes.string_at(0)", "$ NUMBA_DUMP_IR=1 python r.py")
    findings = investigate(Job(repro=read_report(Report(text)), runs=2), settings).findings
    assert (findings.verdict, findings.runs, findings.causes[0].kind) == ("reproduced", 2, "as-reported")
    assert "budget of runs ran out" in findings.remarks[0]
