"""Gathers what an investigation saw, within a size that a page can hold."""

import contextlib
from collections.abc import Iterator, Sequence

from repro_runners.experiments.result import ExperimentResult
from repro_runners.experiments.subject import Setup
from repro_runners.matching.divergence import Differ
from repro_runners.matching.failures import how_it_ended
from repro_runners.model import Cause, Dossier, PassRecord, PassRun, Row, StepRecord, TextDiff, Trial, TrialRecord
from repro_runners.scripts.by_hand import command_line
from repro_runners.trials.runner import BudgetSpent, TrialRunner
from repro_runners.trials.watching import with_passes

_MAX_CHARACTERS = 16_000_000
_MAX_OUTPUT = 200_000
_MAX_PASSES = 5000
_LEFT_OUT = "[left out: the page is full]"


def table(runner: TrialRunner, results: Sequence[ExperimentResult]) -> tuple[Row, ...]:
    """The comment's table of runs. A later entry takes the place of an earlier one with its label."""
    rows = []
    for entry in {entry.label: entry for result in results for entry in result.entries if entry.is_in_table}.values():
        if entry.trial is None:
            rows.append(Row(trial=entry.label, result=entry.result or "", runs=entry.runs))
        elif runs := runner.made(entry.trial):
            rows.append(Row(trial=entry.label, result=entry.result or how_it_ended(runs[0].steps[-1]), runs=len(runs)))
    return tuple(rows)


def gather(setup: Setup, results: Sequence[ExperimentResult], causes: Sequence[Cause], ran_through: bool) -> Dossier:
    """Of a script that did not run through there are only its trials."""
    texts, differ = _Texts(), Differ(setup.toolchain)
    shown = (item for cause in causes for item in cause.evidence)
    diffs = tuple(filter(None, (texts.diff(differ, item.title, *item.sides) for item in shown if item.sides)))
    passes = tuple(_pass(run, texts, differ) for run in _passes(setup)[:_MAX_PASSES]) if ran_through else ()
    labels = {one.trial.model_dump_json(): one.label for result in results for one in result.entries if one.trial}
    trials = tuple(_trials(setup.runner, labels, texts))
    return Dossier(files=setup.script.files, diffs=diffs, passes=passes, trials=trials, texts=texts.all)


class _Texts:
    def __init__(self) -> None:
        self._positions, self._size = {"": 0, _LEFT_OUT: 1}, 0

    @property
    def all(self) -> tuple[str, ...]:
        return tuple(self._positions)

    def add(self, text: str) -> int | None:
        if text not in self._positions:
            if self._size + len(text) > _MAX_CHARACTERS:
                return None
            self._size += len(text)
        return self._positions.setdefault(text, len(self._positions))

    def output(self, text: str) -> int:
        if len(text) > _MAX_OUTPUT:
            half = _MAX_OUTPUT // 2
            text = f"{text[:half]}\n[{len(text) - _MAX_OUTPUT} characters left out]\n{text[-half:]}"
        return self._positions[_LEFT_OUT] if (position := self.add(text)) is None else position

    def diff(self, differ: Differ, title: str, old: str, new: str) -> TextDiff | None:
        first, second = self.add(old), self.add(new)
        if first is None or second is None:
            return None
        return TextDiff(title=title, old=first, new=second, spans=tuple(differ.spans(old, new)))


def _passes(setup: Setup) -> tuple[PassRun, ...]:
    """From a run of their own, since watching may disturb. The verifier's run will do, if there was one."""
    with contextlib.suppress(BudgetSpent):
        seen = (runs[0].steps[-1].passes for trial, runs in setup.runner.trials() if trial.script == setup.script)
        passes = next(filter(None, seen), None) or with_passes(setup.trial, setup.run, setup.toolchain).steps[-1].passes
        return tuple(run for run in passes if not run.is_pipeline)
    return ()


def _pass(run: PassRun, texts: _Texts, differ: Differ) -> PassRecord:
    before = run.before or ""
    after = before if run.after is None else run.after
    diff = texts.diff(differ, run.name, before, after) if before != after or not run.finished else None
    return PassRecord(name=run.name, is_finished=run.finished, is_changed=before != after, diff=diff)


def _trials(runner: TrialRunner, labels: dict[str, str], texts: _Texts) -> Iterator[TrialRecord]:
    for trial, runs in runner.trials():
        steps = (
            StepRecord(
                command=command_line(step),
                result=how_it_ended(result),
                stdout=texts.output(result.stdout),
                stderr=texts.output(result.stderr),
            )
            for step, result in zip(trial.script.steps, runs[0].steps, strict=True)
        )
        yield TrialRecord(
            label=labels.get(trial.model_dump_json()) or _described(trial), runs=len(runs), steps=tuple(steps)
        )


def _described(trial: Trial) -> str:
    watch = trial.watch
    if watch.flag:
        sites = "every read" if watch.flag_sites is None else ", ".join(watch.flag_sites) or "no read"
        return f"`{watch.flag}` on at {sites}"
    traits = {
        "passes watched": watch.passes,
        "behind the error": watch.forensics,
        "caches emptied": trial.cache == "empty",
    }
    return ", ".join(name for name, holds in traits.items() if holds) or f"`{command_line(trial.script.steps[-1])}`"
