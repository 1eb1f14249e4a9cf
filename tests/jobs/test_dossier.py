"""What is gathered for the report page, from a made-up compiler."""

from dataclasses import dataclass

import pytest

from repro_runners.experiments.result import AS_REPORTED, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Setup
from repro_runners.experiments.switches.changes_ir import own_switch_changes_ir
from repro_runners.jobs.diagnose.dossier import gather
from repro_runners.model import Observation, PassRun, Reading, Script, Stage, Step, StepResult, Trial
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.runner import Budget, TrialRunner

FLAG = "NUMBA_DUMP_LLVM"
SCRIPT = Script(files={"r.py": "import numba\n"}, steps=(Step(argv=("python", "r.py"), env={FLAG: "1"}),))


@dataclass
class Compiler:
    """The flag changes its code, and the IR of `g` from text number `since` on."""

    since: int = 99
    is_shy: bool = False

    def run(self, trial):
        is_on = FLAG in trial.script.steps[0].env and trial.watch.flag_sites != ()
        is_on &= not (self.is_shy and trial.watch.passes)
        passes = []
        for function in "fg" if trial.watch.passes else "":
            texts = ["mul" if is_on and function == "g" and at >= self.since else "add" for at in range(3)]
            passes += [
                PassRun(name=name, function=function, before=texts[at], after=texts[at + 1], finished=True)
                for at, name in enumerate("ab")
            ]
        stages = (Stage(name="LLVM IR", text="mul" if is_on else "add"),)
        return Observation(
            steps=(StepResult(ending="ok", stages=stages, passes=passes, flag_reads=("x.py:1", "y.py:2")),)
        )


def setup_of(compiler, toolchain="numba"):
    runner = TrialRunner(compiler, Budget(seconds=60, runs=100), parallel=1)
    return Setup(trial=Trial(script=SCRIPT), runner=runner, toolchain=TOOLCHAINS[toolchain])


def dossier_of(compiler, spare_runs=100):
    setup = setup_of(compiler)
    result = own_switch_changes_ir(setup)
    setup.runner.budget.runs = setup.runner.budget.used + spare_runs
    return gather(setup, [result], [result.cause], ran_through=True)


@pytest.mark.parametrize(("since", "position", "is_in_input"), [(0, 2, True), (2, 3, False), (99, None, False)])
def test_where_the_runs_with_and_without_a_flag_part(since, position, is_in_input):
    dossier = dossier_of(Compiler(since))
    parting = dossier.parting
    assert (parting.is_shown, parting.position, parting.is_in_input) == (True, position, is_in_input)
    assert (dossier.watched, parting.control) == (f"with `{FLAG}=1`", f"without `{FLAG}=1`")
    sides = parting.diff and [dossier.texts[parting.diff.old], dossier.texts[parting.diff.new]]
    assert sides == (None if position is None else ["add", "mul"])


def test_nothing_is_compared_if_watching_hides_the_symptom():
    assert not dossier_of(Compiler(is_shy=True)).parting.is_shown


@pytest.mark.parametrize("spare_runs", [0, 1, 2])
def test_nothing_is_claimed_once_the_budget_is_spent(spare_runs):
    assert dossier_of(Compiler(), spare_runs).parting is None


def test_trials_are_told_apart_and_say_whether_they_show_the_symptom():
    trials = dossier_of(Compiler()).trials
    readings = {trial.label: trial.reading for trial in trials}
    hidden = f"with `{FLAG}=1`; `{FLAG}` hidden from every place that reads it"
    assert len(readings) == len(trials)
    assert (readings[f"with `{FLAG}=1`"], readings[hidden]) == (Reading.SHOWN, Reading.ABSENT)
    assert (trials[0].result, len(trials[0].endings)) == ("`LLVM IR` differs", trials[0].runs)


def test_an_edited_script_is_described_and_kept():
    setup = setup_of(Compiler())
    setup.runner.run_all([setup.trial, setup.trial.running(SCRIPT.rewritten(lambda text: f"{text}level(0)\n"))])
    dossier = gather(setup, [ExperimentResult(entries=(LabelledTrial(AS_REPORTED, setup.trial),))], [], False)
    assert [trial.label for trial in dossier.trials] == [AS_REPORTED, "the script edited to have `level(0)`"]
    assert [dossier.texts[edit.new] for trial in dossier.trials for edit in trial.edits] == ["import numba\nlevel(0)\n"]


class Logged:
    def run(self, trial):
        passes = [PassRun(name="p", before="tt.func public @kernel(%x: i32)", finished=at < 5001) for at in range(5002)]
        return Observation(steps=(StepResult(ending="ok", passes=passes),))


def test_a_long_log_keeps_its_unfinished_pass_and_takes_functions_from_the_ir():
    dossier = gather(setup_of(Logged(), "triton"), [], [], ran_through=True)
    last = dossier.passes[-1]
    assert (len(dossier.passes), dossier.passes_left_out) == (5000, 2)
    assert (last.function, last.is_finished) == ("kernel", False)
