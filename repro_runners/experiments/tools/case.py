"""A symptom with the trial that shows it, and the rules for trusting a control."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...model import Complaint, Evidence, Observation, Repro, Script, StepResult, Trial
from ...toolchains import Toolchain
from .lab import Lab
from .symptoms import Fails, Reading, Symptom

CONFIRMATIONS = 4
"""Runs on each side of a finding. A coin toss passes for a steady difference once in 256 times."""
FLAKY_RUNS = 10
_CHANCE = 0.002
_MAX_CONTROL_RUNS = 20


@dataclass
class Case:
    lab: Lab
    toolchain: Toolchain
    repro: Repro
    trial: Trial
    baseline: Observation
    symptom: Symptom
    seen: Evidence | None
    """What the reporter describes, from our own run; None while only an experiment could bear the report out."""
    remarks: list[str] = field(default_factory=list)
    shown_in: int | None = None
    """For a symptom that comes and goes, how many of FLAKY_RUNS runs show it."""

    @property
    def script(self) -> Script:
        return self.trial.script

    @property
    def failure(self) -> StepResult | None:
        return self.symptom.failure if isinstance(self.symptom, Fails) else None

    def complains_of(self, *complaints: Complaint) -> bool:
        return not self.repro.claim.complaints.isdisjoint(complaints)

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


def _control_runs(shown_in: int) -> int | None:
    """How many clean runs rule out chance, by Fisher's exact test; None if too many would be needed."""
    for runs in range(CONFIRMATIONS, _MAX_CONTROL_RUNS + 1):
        if math.comb(FLAKY_RUNS, shown_in) / math.comb(FLAKY_RUNS + runs, shown_in) <= _CHANCE:
            return runs
    return None
