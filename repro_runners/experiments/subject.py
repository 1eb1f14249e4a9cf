"""What an experiment is given, and the rules for trusting a control."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from repro_runners.environments import Unresolvable
from repro_runners.matching.output import spaced
from repro_runners.model import Claim, Observation, Reading, Script, StepResult, Trial
from repro_runners.scripts.rewriting import skipping_pass, with_ending
from repro_runners.scripts.switching import Switch, turn_off
from repro_runners.symptoms import Fails, Symptom
from repro_runners.toolchains import ForcedSwitch, Toolchain
from repro_runners.trials.controls import forcing
from repro_runners.trials.runner import Run, TrialRunner

CONFIRMATIONS = 4
"""Runs on each side of a finding. A coin toss passes for a steady difference once in 256 times."""
FLAKY_RUNS = 10
_CHANCE = 0.002
_MAX_CONTROL_RUNS = 20

RunnerWith = Callable[[Mapping[str, str]], AbstractContextManager[tuple[TrialRunner, dict[str, str]]]]
"""Opens the same release with other pins, and gives its packages too."""


def _no_other_build(pins: Mapping[str, str]) -> NoReturn:
    raise Unresolvable


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A trial and the means to run it. It is all that an experiment needs in order to look for a symptom."""

    trial: Trial
    runner: TrialRunner
    toolchain: Toolchain
    claim: Claim = field(default_factory=Claim)
    pins: Mapping[str, str] = field(default_factory=dict)
    """The dependency versions that the reporter chose."""
    runner_with: RunnerWith = _no_other_build

    @property
    def run(self) -> Run:
        return Run(self.runner)

    @property
    def script(self) -> Script:
        return self.trial.script

    @property
    def baseline(self) -> Observation:
        return self.run(self.trial)

    def showing(self, symptom: Symptom, trial: Trial | None = None) -> "Subject":
        fields: dict[str, Any] = vars(self) | {"symptom": symptom, "trial": trial or self.trial}
        return Subject(**fields)

    def forcing(self, forced: ForcedSwitch) -> Trial:
        return forcing(self.trial, forced, self.toolchain)

    def without(self, switches: Collection[Switch]) -> Trial:
        return self.trial.running(turn_off(self.script, switches, self.toolchain))

    def skipping(self, pass_name: str) -> Trial:
        return self.trial.running(skipping_pass(self.script, pass_name, self.toolchain))

    def steps_alone(self) -> list[Script]:
        """Each different Python step, with no other before it."""
        scripts = {alone.model_dump_json(): alone for alone in map(self.script.alone, self.script.python_steps)}
        return list(scripts.values())

    def showing_ir(self, script: Script) -> Script:
        return with_ending(script, self.toolchain.ir.show)

    def prints_expected(self, observation: Observation) -> bool:
        """As whole lines: an expected `1` is not there because `10` is."""
        printed = {spaced(line) for line in observation.steps[-1].shown.split("\n")}
        return bool(self.claim.expected) and all(spaced(line) in printed for line in self.claim.expected)


@dataclass(frozen=True, kw_only=True)
class Subject(Setup):
    """A setup whose trial shows a symptom. It is what an experiment needs in order to explain one."""

    symptom: Symptom

    @property
    def failure(self) -> StepResult | None:
        return self.symptom.failure if isinstance(self.symptom, Fails) else None

    @property
    def shown_in(self) -> int | None:
        """For a failure that has been seen to come and go, how many of FLAKY_RUNS runs show it."""
        if self.failure is None or len(self.runner.made(self.trial)) < FLAKY_RUNS:
            return None
        count = self.readings(self.trial, FLAKY_RUNS).count(Reading.SHOWN)
        return count if count < FLAKY_RUNS else None

    def readings(self, trial: Trial, times: int) -> list[Reading]:
        self.runner.repeat(self.symptom.trials(trial), times)
        return [self.symptom.check(trial, Run(self.runner, sample)) for sample in range(times)]

    def is_steady(self) -> bool:
        is_shown = self.read(self.trial) is Reading.SHOWN
        return is_shown and set(self.readings(self.trial, CONFIRMATIONS)) == {Reading.SHOWN}

    def read(self, trial: Trial) -> Reading:
        """A quick reading for a search. A finding needs `cures` too."""
        return self.read_all([trial])[0]

    def read_all(self, trials: Sequence[Trial]) -> list[Reading]:
        shown_in = self.shown_in
        times = 1 if shown_in is None else min(FLAKY_RUNS, math.ceil(3 * FLAKY_RUNS / max(shown_in, 1)))
        self.runner.repeat([one for trial in trials for one in self.symptom.trials(trial)], times)
        return [_overall(self.readings(trial, times)) for trial in trials]

    def cures(self, control: Trial, against: Trial | None = None) -> bool:
        """Whether `control` lacks the symptom that the trial, or `against`, shows, beyond chance."""
        shows = against or self.trial
        if self.read(control) is not Reading.ABSENT:
            return False
        if self.shown_in is None:
            self.runner.repeat([*self.symptom.trials(control), *self.symptom.trials(shows)], CONFIRMATIONS)
            if set(self.readings(shows, CONFIRMATIONS)) == {Reading.SHOWN}:
                return _overall(self.readings(control, CONFIRMATIONS)) is Reading.ABSENT
            self.runner.repeat([self.trial], FLAKY_RUNS)
        needed = _control_runs(self.readings(shows, FLAKY_RUNS).count(Reading.SHOWN))
        return needed is not None and _overall(self.readings(control, needed)) is Reading.ABSENT


def _overall(readings: Collection[Reading]) -> Reading:
    return next(reading for reading in (Reading.SHOWN, Reading.OTHER, Reading.ABSENT) if reading in readings)


def _control_runs(shown_in: int) -> int | None:
    """How many clean runs rule out chance, by Fisher's exact test; None if too many would be needed."""
    for runs in range(CONFIRMATIONS, _MAX_CONTROL_RUNS + 1):
        if math.comb(FLAKY_RUNS, shown_in) / math.comb(FLAKY_RUNS + runs, shown_in) <= _CHANCE:
            return runs
    return None
