"""Flaky symptoms and spent budgets."""

import random

import pytest

from bot.intake import Report, read_report
from repro_runners.experiments.subject import Setup
from repro_runners.jobs import investigate
from repro_runners.jobs.diagnose.inquiry import Inquiry
from repro_runners.jobs.diagnose.reported_failure import BuildStanding
from repro_runners.model import Frame, Job, Observation, Raised, Stage, StepResult, Trial
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.runner import Budget, TrialRunner
from tests.reports import NUMBA, blamed, report

SEGFAULTS = read_report(Report(report("It sometimes segfaults.", "import numba", "$ NUMBA_DUMP_IR=1 python r.py")))
CRASH = StepResult(ending="signal", detail="SIGSEGV", stages=(Stage(name="IR", text="ret"),))


class Dice:
    """Stands in for the jail, since a thousand investigations are needed to see a rate."""

    def __init__(self, seed, with_flag, without):
        self.chance, self.rates = random.Random(seed), (without, with_flag)

    def run(self, trial):
        crashes = self.chance.random() < self.rates[bool(trial.script.steps[-1].env)]
        return Observation(steps=(CRASH if crashes else StepResult(ending="ok"),))


def findings(count, with_flag, without):
    for seed in range(count):
        runner = TrialRunner(Dice(seed, with_flag, without), Budget(600, 200), 1)
        trial = Trial(script=SEGFAULTS.scripts[0])
        setup = Setup(trial=trial, runner=runner, toolchain=TOOLCHAINS["numba"], claim=SEGFAULTS.claim)
        yield Inquiry(setup, SEGFAULTS, BuildStanding(), lambda message: None).attempt().findings


@pytest.mark.parametrize("rate", [0.3, 0.5, 0.8])
def test_a_coin_toss_is_not_pinned_on_a_switch(rate):
    reproduced = [found for found in findings(300, rate, rate) if found.verdict == "reproduced"]
    assert len(reproduced) > 280
    assert sum(bool(blamed(found)) for found in reproduced) <= 1


def test_a_switch_that_crashes_most_runs_is_still_found():
    assert sum(blamed(found) == ["flag-crashes"] for found in findings(100, 0.8, 0)) >= 90


def test_the_rate_is_reported():
    found = next(found for found in findings(20, 0.3, 0.3) if found.witness and found.witness.missed_in)
    assert found.remarks == (f"It comes and goes: {found.witness.shown_in} of 10 runs show it.",)


class Racy:
    """Stands in for the jail, since a real race may spare a busy machine."""

    def run(self, trial):
        is_serial = {"NUMBA_NUM_THREADS", "NUMBA_DISABLE_JIT"} & trial.script.steps[-1].env.keys()
        check = Frame(file="/work/repro.py", line=9, function="<module>", source="assert ok")
        failed = CRASH.model_copy(update={"ending": "error", "error": Raised(type="AssertionError", frames=(check,))})
        return Observation(steps=(StepResult(ending="ok") if is_serial else failed,))


@pytest.mark.parametrize(
    ("body", "expected"), [("a[i] += a[i - 1]", ["script-error"]), ("a[i] += 1", ["wrong-result"])]
)
def test_a_race_is_the_scripts_only_if_its_iterations_share_an_element(body, expected):
    script = f"from numba import njit, prange\n@njit(parallel=True)\ndef f(a):\n    for i in prange(9):\n        {body}"
    repro = read_report(Report(report("It gives a wrong result.", script + "\nassert f([])")))
    runner = TrialRunner(Racy(), Budget(600, 200), 1)
    setup = Setup(trial=Trial(script=repro.scripts[0]), runner=runner, toolchain=TOOLCHAINS["numba"], claim=repro.claim)
    found = Inquiry(setup, repro, BuildStanding(), lambda message: None).attempt().findings
    assert (found.verdict, blamed(found)) == ("reproduced", expected)


def test_a_spent_budget_reports_what_there_is(settings):
    text = report(
        f"{NUMBA} segfaults.",
        "import ctypes, numba\nnumba.njit(lambda: 1)()\nctypes.string_at(0)",
        "$ NUMBA_DUMP_IR=1 python r.py",
    )
    findings = investigate(Job(repro=read_report(Report(text)), runs=2), settings).findings
    assert (findings.verdict, findings.runs, findings.causes[0].kind) == ("reproduced", 2, "as-reported")
    assert "budget of runs ran out" in findings.remarks[0]
