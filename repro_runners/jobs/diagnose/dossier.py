"""Gathers what an investigation saw, within a size that a page can hold."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from repro_runners.experiments.result import AS_REPORTED, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Setup, Subject
from repro_runners.matching.divergence import Differ
from repro_runners.matching.failures import how_it_ended, how_it_went
from repro_runners.model import (
    Cause,
    Dossier,
    Kind,
    PassRecord,
    PassRun,
    Reading,
    Row,
    Script,
    StepRecord,
    TextDiff,
    Trial,
    TrialRecord,
    Watch,
    code,
)
from repro_runners.model.dossier import Parting, first_files
from repro_runners.scripts.by_hand import command_line
from repro_runners.trials.runner import Budget, BudgetSpent, Run, TrialRunner
from repro_runners.trials.watching import watched, with_passes

_MAX_CHARACTERS = 16_000_000
_MAX_OUTPUT = 200_000
_MAX_PASSES = 5000
_UNDISTURBED = {"watch": Watch(), "cache": "shared", "forget": None}
_LEFT_OUT = "[left out: the page is full]"
# A log of passes names no function, but IR in the style of LLVM's defines one like this.
_FUNCTION = re.compile(r"\b(?:func|define) [^@\n]{0,200}@([\w.$]{1,200})")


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
    entries = {one.trial.model_dump_json(): one for result in results for one in result.entries if one.trial}
    subject = _subject(setup, results, causes)
    is_flag = subject is not None and causes[0].kind is Kind.FLAG_CHANGES_IR
    source = subject if subject and is_flag else setup
    every = _passes(source) if ran_through else []
    runs = [run for position, run in enumerate(every) if position < _MAX_PASSES or not run.finished][-_MAX_PASSES:]
    parting = _parting(subject, runs, entries, texts) if subject and is_flag and runs else None
    passes = tuple(_pass(run, texts, differ) for run in runs)
    trials = tuple(_trials(setup, subject, entries, texts))
    return Dossier(
        files=first_files(setup.script),
        diffs=diffs,
        passes=passes,
        trials=trials,
        texts=texts.all,
        watched=_label(source.trial, setup.script, entries),
        passes_left_out=len(every) - len(runs),
        parting=parting,
    )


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


def _subject(setup: Setup, results: Sequence[ExperimentResult], causes: Sequence[Cause]) -> Subject | None:
    """The symptom of the first cause, and the trial that shows it."""
    for result in reversed(results) if causes else ():
        if result.symptom and result.cause and result.cause.kind is causes[0].kind:
            return setup.showing(result.symptom, result.trial)
    return setup if causes and isinstance(setup, Subject) else None


def _passes(setup: Setup) -> list[PassRun]:
    """From a run of their own, since watching may disturb. The verifier's run will do, if there was one."""
    with contextlib.suppress(BudgetSpent):
        seen = (runs[0].steps[-1].passes for trial, runs in setup.runner.trials() if trial.script == setup.script)
        passes = next(filter(None, seen), None) or with_passes(setup.trial, setup.run, setup.toolchain).steps[-1].passes
        return [run for run in passes if not run.is_pipeline]
    return []


def _pass(run: PassRun, texts: _Texts, differ: Differ) -> PassRecord:
    before = run.before or ""
    after = before if run.after is None else run.after
    defined = None if run.function else _FUNCTION.search(before)
    return PassRecord(
        name=run.name,
        function=defined[1] if defined else run.function,
        is_finished=run.finished,
        is_changed=before != after,
        diff=texts.diff(differ, run.name, before, after),
    )


def _parting(
    subject: Subject, runs: Sequence[PassRun], entries: Mapping[str, LabelledTrial], texts: _Texts
) -> Parting | None:
    """None if there is no control to compare with, or no budget left to watch it."""
    toolchain, symptom, differ = subject.toolchain, subject.symptom, Differ(subject.toolchain)
    control = symptom.control_of(subject.trial)
    others = _passes(replace(subject, trial=control)) if control != subject.trial else []
    if not others:
        return None
    label = _label(control, subject.script, entries)
    try:
        if symptom.check(watched(subject.trial, toolchain), subject.run) is not Reading.SHOWN:
            return Parting(control=label, is_shown=False)
    except BudgetSpent:
        return None

    def bare(text: str | None) -> str:
        return re.sub(toolchain.ir.annotations, "", text or "") if symptom.sign == "line-info" else text or ""

    theirs = dict(zip(_keys(others), others, strict=True))
    for position, (key, run) in enumerate(zip(_keys(runs), runs, strict=True)):
        # A pass that only one run has differs by whatever it changes.
        other = theirs.get(key) or run.model_copy(update={"after": run.before})
        for is_in_input, sides in ((True, (other.before, run.before)), (False, (other.after, run.after))):
            old, new = map(bare, sides)
            if old and new and differ.spans(old, new):
                diff = texts.diff(differ, run.name, old, new)
                return Parting(control=label, is_shown=True, position=position, is_in_input=is_in_input, diff=diff)
    return Parting(control=label, is_shown=True)


def _keys(runs: Sequence[PassRun]) -> Iterator[tuple[str, str, int]]:
    """A pass may run several times on one function."""
    seen: Counter[tuple[str, str]] = Counter()
    for run in runs:
        seen[run.function, run.name] += 1
        yield run.function, run.name, seen[run.function, run.name]


def _trials(
    setup: Setup, subject: Subject | None, entries: Mapping[str, LabelledTrial], texts: _Texts
) -> Iterator[TrialRecord]:
    differ, own = Differ(setup.toolchain), first_files(setup.script)
    for trial, runs in setup.runner.trials():
        steps = (
            StepRecord(
                command=command_line(step),
                result=how_it_went(result),
                stdout=texts.output(result.stdout),
                stderr=texts.output(result.stderr),
            )
            for step, result in zip(trial.script.steps, runs[0].steps, strict=True)
        )
        edited = ((name, text) for name, text in first_files(trial.script).items() if text != own.get(name))
        entry = entries.get(trial.model_dump_json())
        yield TrialRecord(
            label=_label(trial, setup.script, entries),
            runs=len(runs),
            steps=tuple(steps),
            result=(entry and entry.result) or "",
            reading=_reading(subject, trial) if subject else None,
            endings=tuple(how_it_went(run.steps[-1]) for run in runs),
            conditions=tuple(_conditions(trial)),
            edits=tuple(filter(None, (texts.diff(differ, name, own.get(name, ""), text) for name, text in edited))),
        )


def _reading(subject: Subject, trial: Trial) -> Reading | None:
    """From the runs already made. A symptom says nothing of another script."""
    ours, theirs = ((len(one.steps), first_files(one).keys()) for one in (subject.script, trial.script))
    with contextlib.suppress(BudgetSpent):
        no_more_runs = Run(replace(subject.runner, budget=Budget(seconds=0, runs=0)))
        return subject.symptom.check(trial, no_more_runs) if ours == theirs else None
    return None


def _label(trial: Trial, reported: Script, entries: Mapping[str, LabelledTrial]) -> str:
    if entry := entries.get(trial.model_dump_json()):
        return entry.label
    plain = entries.get(trial.model_copy(update=_UNDISTURBED).model_dump_json())
    return "; ".join([plain.label if plain else _differences(trial.script, reported), *_conditions(trial)])


def _differences(script: Script, reported: Script) -> str:
    files, own = first_files(script), first_files(reported)
    if files.keys() != own.keys():
        return f"another script, {code(command_line(script.steps[-1]), 80)}"
    env, own_env = ([f"{name}={value}" for name, value in one.steps[-1].env.items()] for one in (script, reported))
    lines, own_lines = ([line for text in one.values() for line in text.split("\n")] for one in (files, own))
    known = set(own_lines)
    added = [line for line in lines if line.strip() and line not in known]
    new = " ".join(one for one in env if one not in own_env)
    parts = [f"with {code(new, 80)}"] if new else []
    parts += [f"without {code(one, 80)}" for one in own_env if one.partition("=")[0] not in script.steps[-1].env]
    if files != own:
        parts.append(f"the script edited to have {code(added[-1], 80)}" if added else "the script cut down")
    if len(script.steps) != len(reported.steps):
        parts.append(f"{len(script.steps)} command{'s' if len(script.steps) > 1 else ''}, not {len(reported.steps)}")
    return ", ".join(parts) or (AS_REPORTED if script == reported else "other commands")


def _conditions(trial: Trial) -> Iterator[str]:
    watch = trial.watch
    if watch.flag and watch.flag_sites is None:
        yield f"noting each place that reads {code(watch.flag)}"
    elif watch.flag:
        but = f" but {' and '.join(map(code, watch.flag_sites))}" if watch.flag_sites else ""
        yield f"{code(watch.flag)} hidden from every place that reads it{but}"
    if watch.passes:
        yield f"recording {'and verifying ' if watch.verify else ''}the IR around each pass"
    if watch.forensics:
        yield "recording the error's variables and native stack"
    if watch.lines_of:
        yield "recording which lines are executed"
    if trial.cache == "empty":
        yield f"{code(' '.join(trial.forget)) if trial.forget else 'caches'} emptied between the commands"
