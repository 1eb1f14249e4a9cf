"""Runs an investigation's trials: each once, several at a time, within a budget, keeping a table."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from ...model import Observation, Row, Trial
from .failures import outcome

Progress = Callable[[str], None]


class RunsTrials(Protocol):
    def run(self, trial: Trial) -> Observation: ...


class BudgetSpent(Exception):
    """Ends an investigation, which then reports what it has."""


@dataclass
class Budget:
    seconds: float
    """Counted while trials run, so building an environment costs none."""
    runs: int
    used: int = 0

    def spend(self, runs: int) -> None:
        if self.seconds <= 0:
            raise BudgetSpent("time")
        if self.used + runs > self.runs:
            raise BudgetSpent("runs")
        self.used += runs


@dataclass
class Lab:
    jail: RunsTrials
    budget: Budget
    parallel: int = 2

    _done: dict[str, list[Observation]] = field(default_factory=dict)
    _rows: dict[str, Row | tuple[str, str | None]] = field(default_factory=dict)

    def run(self, trial: Trial) -> Observation:
        return self.repeat([trial], 1)[0][0]

    def run_all(self, trials: Sequence[Trial]) -> list[Observation]:
        return [observations[0] for observations in self.repeat(trials, 1)]

    def repeat(self, trials: Sequence[Trial], times: int) -> list[list[Observation]]:
        """`times` observations of each trial, each from a fresh jail. Earlier ones count."""
        keys = [trial.model_dump_json() for trial in trials]
        due = [
            (key, trial)
            for key, trial in dict(zip(keys, trials, strict=True)).items()
            for _ in range(times - len(self._done.get(key, ())))
        ]
        for start in range(0, len(due), 4 * self.parallel):
            self._run_batch(due[start : start + 4 * self.parallel])
        return [self._done[key][:times] for key in keys]

    def tabulate(self, label: str, trial: Trial, result: str | None = None) -> None:
        """Gives a trial a line in the comment's table; by default its result is how it ended."""
        self._rows[label] = (trial.model_dump_json(), result)

    def add_row(self, label: str, result: str, runs: int) -> None:
        """For a line that stands for no single trial of this lab."""
        self._rows[label] = Row(trial=label, result=result, runs=runs)

    def table(self) -> tuple[Row, ...]:
        rows = []
        for label, entry in self._rows.items():
            if isinstance(entry, Row):
                rows.append(entry)
            elif runs := self._done.get(entry[0]):
                rows.append(Row(trial=label, result=entry[1] or outcome(runs[0].steps[-1]), runs=len(runs)))
        return tuple(rows)

    def _run_batch(self, batch: list[tuple[str, Trial]]) -> None:
        self.budget.spend(len(batch))
        started = time.monotonic()
        with ThreadPoolExecutor(self.parallel) as pool:
            observations = list(pool.map(self.jail.run, [trial for _, trial in batch]))
        self.budget.seconds -= time.monotonic() - started
        for (key, _), observation in zip(batch, observations, strict=True):
            self._done.setdefault(key, []).append(observation)
