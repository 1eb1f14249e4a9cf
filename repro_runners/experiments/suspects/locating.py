"""Measures what a debugger would, for one symptom, and names the suspects."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.experiments.native_stack import own_functions
from repro_runners.experiments.own_controls import ir_beside
from repro_runners.experiments.passes.failing import open_pass
from repro_runners.experiments.subject import Subject
from repro_runners.experiments.tiers import stop_after
from repro_runners.experiments.workarounds import effect_of
from repro_runners.matching.bearing import bearing_frames
from repro_runners.model import Cause, Evidence, Kind, PassRun, Reading, Script, StepResult, code, short_path
from repro_runners.scripts.mutations import Mutation
from repro_runners.symptoms import DisagreesWithReference, Prints
from repro_runners.toolchains import Toolchain
from repro_runners.trials.runner import BudgetSpent
from repro_runners.trials.source_queries import read_source
from repro_runners.trials.watching import with_passes

from .leads import Lead
from .ranking import Measurements, ranked, worth_naming
from .spectrum import Spectrum, measure_spectrum

_EARLIER_PASSES = 6
_MAX_CONFIRMED = 2
_MAX_CALLS = 7


@dataclass(frozen=True)
class Location:
    suspects: list[Lead]
    touched: list[str]
    remarks: list[str]
    evidence: list[Evidence]


def locate(subject: Subject, cause: Cause, own_controls: Sequence[Script], known: Sequence[str]) -> Location:
    """`known` are the workarounds that have been told already. Raises BudgetSpent."""
    toolchain = subject.toolchain
    failure = subject.baseline.steps[-1] if subject.failure else None
    skips = {name: _without_pass(subject, name) for name in _passes_to_leave_out(subject, cause)}
    controls = [Mutation(script, "", "", label="in the report's own control") for script in own_controls]
    guilty = _guilty_run(subject, cause)
    # Tracing a vast compiler is slow, and adds nothing to a pass whose code is known.
    is_known = toolchain.source.is_vast and guilty is not None and guilty.code is not None
    stop = stop_after(subject, cause.layer)
    spectrum = Spectrum() if is_known else measure_spectrum(subject, [*controls, *skips.values()], stop)
    passing = [one for one in spectrum.neighbours if one.passes]
    cured = [name for name, edit in skips.items() if any(one.edit is edit for one in passing)][:1]
    remarks: list[str] = []
    passes: dict[str, bool] = {}
    with contextlib.suppress(BudgetSpent):
        for name in cured:
            if name != cause.pass_name and _confirmed(subject, [skips[name]]):
                remarks.append(_remark(subject, skips[name]))
                passes[name] = False
    # The others' pass is LLVM's, or only the maker of a kernel.
    if cause.pass_name and cause.kind in (Kind.PASS_FAILURE, Kind.EMPTY_ERROR):
        passes[cause.pass_name] = True
    wanted = defaultdict(list)
    cited = (
        frame for frame in (bearing_frames(failure, toolchain)[:8] if failure else ()) if frame.file.endswith(".py")
    )
    for file, line in sorted({*spectrum.uncommon, *((short_path(frame.file), frame.line) for frame in cited)}):
        wanted[file].append(line)
    found = ranked(
        Measurements(
            toolchain=toolchain,
            script=subject.script,
            failure=failure,
            spectrum=spectrum,
            source=read_source(subject.runner, wanted, toolchain),
            passes=passes,
            guilty=guilty,
            layer=cause.layer,
            is_below=cause.kind is Kind.BACKEND_FAILURE,
            native_stack=own_functions(subject),
        )
    )
    evidence = _uncommon_calls(failure, spectrum, toolchain) if failure and toolchain.source.is_vast else []
    with contextlib.suppress(BudgetSpent):
        if edit := _confirmed(subject, _telling(subject, spectrum, known)):
            remarks.append(_remark(subject, edit))
            evidence += ir_beside(subject, subject.trial.running(edit.script), str(edit))
    is_evident = not isinstance(subject.symptom, Prints)
    return Location(worth_naming(found, is_evident), [lead.file for lead in found], remarks, evidence)


def _uncommon_calls(failure: StepResult, spectrum: Spectrum, toolchain: Toolchain) -> list[Evidence]:
    """The check that raises is often a general one, and what went wrong is among its callers."""
    stack = (frame for frame in reversed(failure.frames) if (short_path(frame.file), frame.line) in spectrum.uncommon)
    lines = list(dict.fromkeys(f"{frame.site}, in {frame.function}: {frame.source[:100]}" for frame in stack))
    title = "The calls in its stack that an everyday program does not make, innermost first"
    return [Evidence(title=title, text="\n".join(lines[:_MAX_CALLS]), is_ir=True)] if len(lines) > 1 else []


def _can_leave_out(subject: Subject, cause: Cause) -> bool:
    return cause.kind is Kind.PASS_FAILURE and any(layer.skip for layer in subject.toolchain.layers)


def _guilty_run(subject: Subject, cause: Cause) -> PassRun | None:
    """The run of the cause's pass that fails, or else the last that changes the IR."""
    if not _can_leave_out(subject, cause):
        return None
    step = with_passes(subject.trial, subject.run, subject.toolchain).steps[-1]
    changing = (run for run in reversed(step.passes) if run.finished and run.before != run.after)
    return next((run for run in (open_pass(step), *changing) if run and run.name == cause.pass_name), None)


def _without_pass(subject: Subject, name: str) -> Mutation:
    return Mutation(subject.skipping(name).script, "", "", label=f"without the pass {code(name)}")


def _passes_to_leave_out(subject: Subject, cause: Cause) -> list[str]:
    """The guilty one, and those that last changed the IR before a pass failed. Latest first."""
    if not _can_leave_out(subject, cause):
        return []
    step = with_passes(subject.trial, subject.run, subject.toolchain).steps[-1]
    if open_pass(step) is None:
        return list(filter(None, [cause.pass_name]))
    changing = (
        run for run in reversed(step.passes) if run.finished and run.before != run.after and not run.is_pipeline
    )
    return list(dict.fromkeys(run.name for run in changing))[:_EARLIER_PASSES]


def _telling(subject: Subject, spectrum: Spectrum, known: Sequence[str]) -> list[Mutation]:
    """The small edits that take the symptom away, nearest first. Any edit takes a quoted output away."""
    if not (subject.failure or isinstance(subject.symptom, DisagreesWithReference)):
        return []
    near = (one for one in spectrum.neighbours if one.passes and one.uses_compiler and one.edit.is_small)
    return [one.edit for one in sorted(near, key=lambda one: len(one.spared)) if one.edit.old not in known]


def _confirmed(subject: Subject, edits: Sequence[Mutation]) -> Mutation | None:
    """In plain runs. An exception comes every time, and a crash may be a matter of luck."""
    for edit in edits[:_MAX_CONFIRMED]:
        trial, is_steady = subject.trial.running(edit.script), subject.failure and subject.failure.error
        if set(subject.readings(trial, 2)) == {Reading.ABSENT} if is_steady else subject.cures(trial):
            return edit
    return None


def _remark(subject: Subject, edit: Mutation) -> str:
    return f"It {effect_of(subject, subject.trial.running(edit.script))} {edit}."
