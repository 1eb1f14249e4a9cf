"""A symptom with the trial that shows it, and the rules for trusting a control."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NoReturn

from ..compare.divergence import Differ, Divergence
from ..compare.failures import essence, is_own_check
from ..compare.output import Fails, Symptom
from ..environments import Unresolvable
from ..model import Complaint, Control, Evidence, Observation, Reading, Repro, Script, Sign, StepResult, Trial, Witness
from ..scripts.rewriting import with_ending
from ..scripts.switching import turn_knob
from ..toolchains import Knob, Toolchain
from ..trials.runner import TrialRunner

CONFIRMATIONS = 4
"""Runs on each side of a finding. A coin toss passes for a steady difference once in 256 times."""
FLAKY_RUNS = 10
_CHANCE = 0.002
_MAX_CONTROL_RUNS = 20

LabWith = Callable[[Mapping[str, str]], AbstractContextManager[tuple[TrialRunner, dict[str, str]]]]
"""Opens the same release with other pins, and gives its packages too."""


def _no_other_lab(pins: Mapping[str, str]) -> NoReturn:
    raise Unresolvable


@dataclass
class Case:
    lab: TrialRunner
    toolchain: Toolchain
    repro: Repro
    trial: Trial
    baseline: Observation
    symptom: Symptom
    seen: Evidence | None
    """What the reporter describes, from our own run; None while only an experiment could bear the report out."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """The dependency versions that the reporter chose."""
    lab_with: LabWith = _no_other_lab
    ruled_out: tuple[str, Evidence] | None = None
    """What an experiment showed not to be so, for a verdict with no cause."""
    remarks: list[str] = field(default_factory=list)
    triggers: list[str] = field(default_factory=list)
    shown_in: int | None = None
    """For a symptom that comes and goes, how many of FLAKY_RUNS runs show it."""
    quotes: tuple[tuple[str, ...], ...] = ()
    """The blocks of the report that our run has too."""
    witness: Witness | None = None

    def testify(
        self,
        sign: Sign,
        script: Script | None = None,
        control: Control | None = None,
        divergence: Divergence | None = None,
        failure: StepResult | None = None,
    ) -> None:
        """Writes down how the finding can be looked for again."""
        failure = failure or self.failure
        self.witness = Witness(
            sign=sign,
            repro=self.repro.model_copy(update={"scripts": (script or self.script,)}),
            control=control,
            failure=essence(failure) if failure else None,
            quotes=self.quotes,
            stage=divergence.stage if divergence else "",
            hunk=divergence.hunk if divergence else "",
            pins=dict(self.pins),
            seconds=self.trial.seconds,
            shown_in=self.shown_in or CONFIRMATIONS,
            missed_in=FLAKY_RUNS - self.shown_in if self.shown_in else 0,
        )

    def testify_to_cure(self, control: Control) -> None:
        self.testify("failure" if self.failure else "output", control=control)

    @property
    def script(self) -> Script:
        return self.trial.script

    @property
    def failure(self) -> StepResult | None:
        return self.symptom.failure if isinstance(self.symptom, Fails) else None

    def complains_of(self, *complaints: Complaint) -> bool:
        return not self.repro.claim.complaints.isdisjoint(complaints)

    @property
    def may_lack_output(self) -> bool:
        """The script passes, and the report is about output that is missing, or about nothing we could name."""
        claim = self.repro.claim
        vague = not claim.errors and claim.complaints <= {Complaint.FAILS, Complaint.SECOND_RUN, Complaint.REBUILT}
        return self.failure is None and (self.complains_of(Complaint.MISSING_OUTPUT) or vague)

    @property
    def is_about_values(self) -> bool:
        """The trouble comes, or may come, from running the compiled code."""
        if any(step.skipped_launch for step in self.baseline.steps):
            return False
        if self.failure is None:
            return self.complains_of(Complaint.WRONG_RESULT, Complaint.FLAKY, Complaint.CRASHES) or bool(self.expected)
        error = self.failure.error
        return error is None or is_own_check(self.failure) or bool(error.frames and error.frames[-1].in_script)

    @property
    def expected(self) -> tuple[str, ...]:
        return self.repro.claim.expected

    def prints_expected(self, observation: Observation) -> bool:
        return bool(self.expected) and all(line.strip() in observation.steps[-1].shown for line in self.expected)

    def is_right(self, trial: Trial) -> bool:
        """Whether a trial passes its own check, or prints what the reporter or the interpreter says it should."""
        if self.read(trial) is not Reading.ABSENT:
            return False
        observation, knob = self.lab.run(trial), self.toolchain.interpreter
        if self.failure or self.prints_expected(observation):
            return True
        reference = self.lab.run(trial.running(turn_knob(self.script, knob, self.toolchain))) if knob else None
        return reference is not None and reference.steps[-1].stdout == observation.steps[-1].stdout

    def steps_alone(self) -> list[Script]:
        """Each different Python step, with no other before it."""
        scripts = {alone.model_dump_json(): alone for alone in map(self.script.alone, self.script.python_steps)}
        return list(scripts.values())

    def showing_ir(self, script: Script) -> Script:
        return with_ending(script, self.toolchain.show_ir)

    def unsteady_stages(self, trial: Trial) -> set[str]:
        return unsteady_stages(self.lab, self.toolchain, trial)

    def is_steady(self) -> bool:
        return self._count(self.lab.repeat([self.trial], CONFIRMATIONS)[0]) == CONFIRMATIONS

    def read(self, trial: Trial) -> Reading:
        """A quick reading for a search. A finding needs `cures` too."""
        return self.read_all([trial])[0]

    def read_all(self, trials: Sequence[Trial]) -> list[Reading]:
        times = 1 if self.shown_in is None else min(FLAKY_RUNS, math.ceil(3 * FLAKY_RUNS / max(self.shown_in, 1)))
        return [self._overall(observations) for observations in self.lab.repeat(trials, times)]

    def cures(self, control: Trial, against: Trial | None = None) -> bool:
        """Whether `control` lacks the symptom that the baseline, or `against`, shows, beyond chance."""
        shows = against or self.trial
        if self.read(control) is not Reading.ABSENT:
            return False
        if self.shown_in is None:
            with_it, without = self.lab.repeat([shows, control], CONFIRMATIONS)
            if self._count(with_it) == CONFIRMATIONS:
                return self._overall(without) is Reading.ABSENT
            self.measure_rate()
        needed = _control_runs(self._count(self.lab.repeat([shows], FLAKY_RUNS)[0]))
        return needed is not None and self._overall(self.lab.repeat([control], needed)[0]) is Reading.ABSENT

    def measure_rate(self) -> None:
        shown_in = self._count(self.lab.repeat([self.trial], FLAKY_RUNS)[0])
        self.shown_in = shown_in if shown_in < FLAKY_RUNS else None

    def _count(self, observations: Sequence[Observation]) -> int:
        return sum(self.symptom.read(observation) is Reading.SHOWN for observation in observations)

    def _overall(self, observations: Sequence[Observation]) -> Reading:
        readings = {self.symptom.read(observation) for observation in observations}
        return next(reading for reading in (Reading.SHOWN, Reading.OTHER, Reading.ABSENT) if reading in readings)


def unsteady_stages(lab: TrialRunner, toolchain: Toolchain, trial: Trial) -> set[str]:
    """The stages that differ with no switch to blame.

    Any flag moves objects about in memory, so the second run is a placebo that does only that.
    """
    placebo = trial.running(turn_knob(trial.script, Knob("PYTHONMALLOC", "malloc"), toolchain))
    plain, moved = (run.steps[-1].stages for run in lab.run_all([trial, placebo]))
    return Differ(toolchain).unsteady_stages(plain, moved)


def _control_runs(shown_in: int) -> int | None:
    """How many clean runs rule out chance, by Fisher's exact test; None if too many would be needed."""
    for runs in range(CONFIRMATIONS, _MAX_CONTROL_RUNS + 1):
        if math.comb(FLAKY_RUNS, shown_in) / math.comb(FLAKY_RUNS + runs, shown_in) <= _CHANCE:
            return runs
    return None
