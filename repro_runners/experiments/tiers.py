"""How much of the compiler does the symptom take? It is stopped after each tier, and left out altogether."""

import re
from dataclasses import dataclass

from repro_runners.matching.failures import error_text, failure_evidence, gist, how_it_ended, is_own_check
from repro_runners.model import Cause, Kind, Reading, StepResult, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.symptoms import Prints
from repro_runners.toolchains import ForcedSwitch, Tier, Toolchain
from repro_runners.trials.controls import reference_for

from .result import NOTHING, ExperimentResult, LabelledTrial
from .subject import Subject

_QUOTED = 40
_WORDS = {Reading.ABSENT: "the symptom is gone", Reading.SHOWN: "no change", Reading.OTHER: None}


@dataclass(frozen=True)
class _Halt:
    tier: Tier | None
    """The last that runs; None for the reference."""
    label: str
    trial: Trial
    reading: Reading


def tier_that_matters(subject: Subject, what: str = "the symptom") -> ExperimentResult:
    stops = _stops(subject)
    shown = next((stop for stop in stops if stop.reading is Reading.SHOWN), None)
    if shown is None:
        return NOTHING
    name = shown.tier.name if shown.tier else None
    before = [stop for stop in stops[: stops.index(shown)] if not stop.tier or stop.tier.name != name]
    told = [*before, *([] if shown is stops[-1] or (shown.tier and _is_shared(subject, shown.tier)) else [shown])]
    entries = tuple(LabelledTrial(stop.label, stop.trial, _WORDS[stop.reading]) for stop in told)
    what = "the quoted output" if isinstance(subject.symptom, Prints) else what
    if shown.tier is None:
        return ExperimentResult(entries=entries, preface=f"{what.capitalize()} is there {shown.label} too.", layer="")
    if not before or not subject.cures(before[-1].trial):
        return ExperimentResult(entries=entries, remarks=_other_ending(subject, stops[0]))
    there = f", and there {shown.label}" if shown in told else ""
    preface = f"The first layer to show it is {name}: {what} is gone {before[-1].label}{there}."
    return ExperimentResult(entries=entries, preface=preface, layer=name)


def fails_without_compiler(subject: Subject) -> ExperimentResult:
    """A compiler that runs the script's operations as it reads them passes their errors on, in a wrapping."""
    failure, reference = subject.failure, reference_for(subject.script, subject.toolchain)
    if not (failure and failure.error and reference and reference.is_independent) or is_own_check(failure):
        return NOTHING
    stop = next((stop for stop in _stops(subject) if stop.tier is None), None)
    if stop is None or not _is_passed_on(plain := subject.run(stop.trial).steps[-1], failure, subject.toolchain):
        return NOTHING
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"The same error comes up {stop.label}, so it does not take compiling.",
        site=next(frame.site for frame in reversed(plain.frames) if frame.in_script),
        evidence=(failure_evidence(plain, f"With {reference.name}"),),
        next_step="Whether that call ought to be accepted, no run can tell.",
        commands=commands({"as reported": subject.script, stop.label: stop.trial.script}),
    )
    return ExperimentResult(cause=cause, entries=(LabelledTrial(stop.label, stop.trial),))


def is_ruled_out(subject: Subject, pass_name: str) -> bool:
    """The symptom shows though the compiler is stopped before that pass."""
    tiers = subject.toolchain.tiers
    shown = next((stop for stop in _stops(subject)[:-1] if stop.reading is Reading.SHOWN), None)
    later = () if shown is None else tiers[tiers.index(shown.tier) + 1 :] if shown.tier else tiers
    return any(re.search(tier.passes, pass_name) for tier in later)


def stop_after(subject: Subject, layer: str | None) -> ForcedSwitch | None:
    """What leaves out the layers after that one, if there are any and the symptom does without them."""
    stop = next((tier.stop for tier in reversed(subject.toolchain.tiers) if tier.name == layer), None)
    return stop if stop and subject.read(subject.forcing(stop)) is Reading.SHOWN else None


def may_take_last_tier(subject: Subject) -> bool:
    """The script gets to it, and the symptom does not show when the compiler is stopped at another."""
    notes = subject.baseline.steps[-1].notes
    showing = {stop.tier.name for stop in _stops(subject) if stop.tier and stop.reading is Reading.SHOWN}
    return all(last.note in (None, *notes) and showing <= {last.name} for last in subject.toolchain.tiers[-1:])


def _stops(subject: Subject) -> list[_Halt]:
    """The last is the trial itself. A stop that the script gets around, by calling a later tier, is left out."""
    toolchain, notes = subject.toolchain, subject.baseline.steps[-1].notes
    reached = [tier for tier in toolchain.tiers if tier.note is None or tier.note in notes]
    if not reached or not (reference := reference_for(subject.script, toolchain)):
        return []
    wanted: list[tuple[Tier | None, str, Trial]] = [
        (None, f"with {code(reference.switch)}", subject.forcing(reference.switch)),
        *((tier, f"with {code(tier.stop)}", subject.forcing(tier.stop)) for tier in reached[:-1] if tier.stop),
    ]
    stops = []
    for (tier, label, trial), reading in zip(wanted, subject.read_all([one[2] for one in wanted]), strict=True):
        later = reached[reached.index(tier) + 1 :] if tier else reached
        result = subject.run(trial).steps[-1]
        if result.notes.isdisjoint(one.note for one in later):
            # With less of the compiler a script may be slow without being stuck.
            stops.append(_Halt(tier, label, trial, Reading.OTHER if result.ending == "timeout" else reading))
    return [*stops, _Halt(reached[-1], "as reported", subject.trial, subject.read(subject.trial))]


def _is_shared(subject: Subject, tier: Tier) -> bool:
    return sum(other.name == tier.name for other in subject.toolchain.tiers) > 1


def _other_ending(subject: Subject, stop: _Halt) -> tuple[str, ...]:
    plain = subject.run(stop.trial).steps[-1]
    if stop.tier or plain.passed:
        return ()
    said = f": {code(plain.error.message.strip().partition(chr(10))[0], 200)}" if plain.error else ""
    return (f"Even {stop.label} it {how_it_ended(plain)}{said}.",)


def _is_passed_on(plain: StepResult, failure: StepResult, toolchain: Toolchain) -> bool:
    if not plain.error or re.search(toolchain.errors.internal, str(plain.error)) or is_own_check(plain):
        return False
    lines = [{frame.source for frame in one.frames if frame.in_script} for one in (plain, failure)]
    words = gist(plain.error.message)[:_QUOTED]
    return bool(words and lines[0] & lines[1]) and words in gist(error_text(failure))
