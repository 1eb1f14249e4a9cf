"""Runs an investigation's trials: each once, several at a time, within a budget."""

import contextlib
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from repro_runners import stopping
from repro_runners.model import Observation, Trial

from .forking import Forks
from .side_by_side import run_side_by_side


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


class _DueRun(NamedTuple):
    key: str
    trial: Trial
    is_forked: bool


@dataclass
class TrialRunner:
    jail: RunsTrials
    budget: Budget
    parallel: int = 2
    forks: Forks | None = None

    _fresh: dict[str, list[Observation]] = field(default_factory=dict)
    _forked: dict[str, list[Observation]] = field(default_factory=dict)
    _trials: dict[str, Trial] = field(default_factory=dict)

    def run(self, trial: Trial) -> Observation:
        return self.repeat([trial], 1)[0][0]

    def run_all(self, trials: Sequence[Trial]) -> list[Observation]:
        return [observations[0] for observations in self.repeat(trials, 1)]

    def repeat(
        self, trials: Sequence[Trial], times: int, is_evidence: bool = True, beside: Sequence[Trial] = ()
    ) -> list[list[Observation]]:
        """`times` observations of each trial. Earlier ones count. Those `beside` are run once, to fill the cores.

        A search asks for one, which may come from a fork. Whatever is repeated as evidence has a fresh process too.
        """
        keys = [self._key(trial) for trial in trials]
        wanted = dict.fromkeys(map(self._key, beside), 1) | dict.fromkeys(keys, times)
        while due := [run for key, count in wanted.items() for run in self._due(key, count, is_evidence)]:
            self._run_batch(due[: 4 * self.parallel])
        return [self._done(key)[:times] for key in keys]

    def afresh(self) -> "TrialRunner":
        """With the same jail, budget and forks, and no memory of any run."""
        return TrialRunner(self.jail, self.budget, self.parallel, self.forks)

    def made(self, trial: Trial) -> list[Observation]:
        """The runs of it so far."""
        return self._done(trial.model_dump_json())

    def trials(self) -> list[tuple[Trial, list[Observation]]]:
        return [(trial, runs) for key, trial in self._trials.items() if (runs := self._done(key))]

    def _done(self, key: str) -> list[Observation]:
        trusted = self.forks is not None and self.forks.is_trusted
        return [*self._fresh.get(key, ()), *(self._forked.get(key, ()) if trusted else ())]

    def _key(self, trial: Trial) -> str:
        self._trials[key := trial.model_dump_json()] = trial
        return key

    def _due(self, key: str, times: int, is_evidence: bool) -> list[_DueRun]:
        trial, needs_fresh = self._trials[key], is_evidence and times > 1 and key not in self._fresh
        others = times - len(self._done(key)) - needs_fresh
        may_fork = others > 0 and self.forks is not None and self.forks.can_run(trial)
        return ([_DueRun(key, trial, False)] if needs_fresh else []) + [_DueRun(key, trial, may_fork)] * others

    def _run_batch(self, batch: list[_DueRun]) -> None:
        stopping.check()
        self.budget.spend(len(batch))
        started = time.monotonic()
        fresh, forked = (deque(run for run in batch if run.is_forked == kind) for kind in (False, True))
        run_side_by_side([partial(self._work, fresh, forked, core == 0) for core in range(self.parallel)])
        self.budget.seconds -= time.monotonic() - started
        for key in {run.key for run in batch} & self._fresh.keys() & self._forked.keys():
            assert self.forks is not None
            self.forks.compare(self._trials[key], self._fresh[key][0], self._forked[key][0])

    def _work(self, fresh: deque[_DueRun], forked: deque[_DueRun], forks_first: bool) -> None:
        """One core's share. Forks wait for a server, so one core starts on them at once."""
        if forks_first:
            self._fork(forked)
        for run in _taken_from(fresh):
            self._keep(self._fresh, run, self.jail.run(run.trial))
        self._fork(forked)

    def _fork(self, runs: deque[_DueRun]) -> None:
        waiting = list(runs.copy())
        if not (self.forks and waiting and (server := self.forks.take(waiting[0].trial, len(waiting)))):
            return
        try:
            for run in _taken_from(runs):
                if observation := self.forks.run(server, run.trial):
                    self._keep(self._forked, run, observation)
        finally:
            self.forks.give_back(server)

    def _keep(self, runs: dict[str, list[Observation]], run: _DueRun, observation: Observation) -> None:
        """A step that follows only steps which left no trace is also a run of that step alone."""
        runs.setdefault(run.key, []).append(observation)
        script = run.trial.script
        if not 1 < len(script.python_steps) == len(script.steps):
            return
        for index, result in enumerate(observation.steps):
            alone = run.trial.running(script.alone(index)).model_dump_json()
            runs.setdefault(alone, []).append(Observation(steps=(result,)))
            if not (result.is_traceless and result.passed):
                break


@dataclass(frozen=True)
class Run:
    """How a symptom runs trials. Asked again with another `sample`, it sees other runs of the same trials."""

    runner: TrialRunner
    sample: int = 0

    def __call__(self, trial: Trial) -> Observation:
        made = self.runner.made(trial)
        return made[self.sample] if self.sample < len(made) else self.runner.run(trial)

    def twice(self, trial: Trial) -> list[Observation]:
        """To tell what is noise. Both may be forks, so a finding needs its own runs."""
        return self.runner.repeat([trial], 2, is_evidence=False)[0]


def _taken_from(shared: deque[_DueRun]) -> Iterator[_DueRun]:
    with contextlib.suppress(IndexError):
        while True:
            yield shared.popleft()
