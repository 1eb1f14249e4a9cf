"""Which lines of the compiler does the failing run execute, and which of them do scripts like it do without?"""

import contextlib
import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import is_own_check
from repro_runners.model import Executed, Reading, Script, StepResult, Trial, Watch, short_path
from repro_runners.scripts.mutations import Mutation, mutations
from repro_runners.toolchains import ForcedSwitch
from repro_runners.trials.controls import forcing
from repro_runners.trials.runner import BudgetSpent

Line = tuple[str, int]
_MOST_MUTATIONS, _FEWEST_MUTATIONS = 16, 4
_SECONDS_A_CORE = 10


@dataclass(frozen=True)
class Neighbour:
    """A script that is one change away from the failing one."""

    edit: Mutation
    shows: bool
    """It has the very same symptom. Otherwise that is gone, or a wrong value has changed."""
    passes: bool
    spared: frozenset[Line]
    """The lines of the failing run that it does not execute."""
    uses_compiler: bool


@dataclass(frozen=True)
class Spectrum:
    functions: tuple[Executed, ...] = ()
    """Of the failing run, in the order of their first calls."""
    uncommon: frozenset[Line] = frozenset()
    """Its lines that an everyday program does not execute."""
    neighbours: tuple[Neighbour, ...] = ()

    @functools.cached_property
    def common(self) -> frozenset[Line]:
        return _lines(self.functions) - self.uncommon

    @functools.cached_property
    def needed(self) -> frozenset[Line]:
        """The uncommon lines that every script with the symptom executes."""
        return self.uncommon.difference(*(one.spared for one in self.neighbours if one.shows))


def measure_spectrum(subject: Subject, controls: Sequence[Mutation], stop: ForcedSwitch | None = None) -> Spectrum:
    """Empty if tracing takes the symptom away. When the budget ends, it has the neighbours that were run."""
    toolchain = subject.toolchain
    traced = subject.trial.watching(Watch(lines_of=toolchain.errors.own_files))
    everyday = traced.running(Script.of(toolchain.source.everyday))
    compared = [forcing(trial, stop, toolchain) if stop else trial for trial in (traced, everyday)]
    failing, usual = (run.steps[-1] for run in subject.runner.run_all(compared))
    if subject.symptom.check(compared[0], subject.run) is not Reading.SHOWN or not usual.passed:
        return Spectrum()
    own = [one for one in failing.executed if not one.file.startswith("/work/")]
    ignored = re.compile(f"{toolchain.errors.plumbing}|{toolchain.errors.helpers}|:__(?:repr|str)__$")
    functions = tuple(one for one in own if not ignored.search(f"{one.file}:{one.function}"))
    lines = _lines(functions)
    if stop:  # it has moved the script's lines, and a vast compiler's neighbours give no leads
        return Spectrum(functions, lines - _lines(usual.executed))
    reached = {line for one in failing.executed if one.file.startswith("/work/") for line in one.lines}
    affordable = int(_SECONDS_A_CORE * subject.runner.parallel / max(failing.seconds, 0.1))
    fewest = 0 if toolchain.source.is_vast else _FEWEST_MUTATIONS  # there, neighbours give no leads
    edits = mutations(subject.script, toolchain, reached, max(fewest, min(_MOST_MUTATIONS, affordable)))
    waiting = [*controls, *edits]
    # An edit may make a loop endless.
    traced = traced.model_copy(update={"seconds": min(traced.seconds, 10 + 3 * failing.seconds)})
    neighbours: list[Neighbour] = []
    with contextlib.suppress(BudgetSpent):
        while batch := waiting[: 2 * subject.runner.parallel]:
            del waiting[: len(batch)]
            neighbours += _run(subject, traced, batch, failing, lines)
    return Spectrum(functions, lines - _lines(usual.executed), tuple(neighbours))


def _run(
    subject: Subject, traced: Trial, edits: list[Mutation], failing: StepResult, lines: frozenset[Line]
) -> list[Neighbour]:
    """With a runner of their own, so that their traces are not kept."""
    subject = replace(subject, runner=subject.runner.afresh())
    found, trials = [], [traced.running(edit.script) for edit in edits]
    for edit, trial, reading in zip(edits, trials, subject.read_all(trials), strict=True):
        result = subject.run(trial).steps[-1]
        is_same = reading is Reading.SHOWN and (not is_own_check(failing) or _values(result) == _values(failing))
        # An edit changes what the script computes, so its own check may fail though the compiler did well.
        if is_same or reading is Reading.ABSENT or is_own_check(result):
            found.append(
                Neighbour(
                    edit, is_same, reading is Reading.ABSENT, lines - _lines(result.executed), result.used_compiler
                )
            )
    return found


def _values(result: StepResult) -> object:
    return result.error and (result.error.message, result.error.values)


def _lines(functions: Iterable[Executed]) -> frozenset[Line]:
    return frozenset((file, line) for one in functions for file in [short_path(one.file)] for line in one.lines)
