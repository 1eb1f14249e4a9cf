"""Do the printed values follow something that should not matter: the heap's fill, or the number of threads?"""

import re

from repro_runners.model import Cause, Complaint, Evidence, Kind, Reading, Script, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import switches_in
from repro_runners.symptoms import ReadsUnwrittenMemory, Varies
from repro_runners.symptoms.wrong_values import HEAP_FILLS, ValuesDiffer
from repro_runners.trials.runner import Run

from .result import NOTHING, ExperimentResult, LabelledTrial, Oddity
from .subject import CONFIRMATIONS, Setup

_LINES = 3
_ABOUT = frozenset({Complaint.WRONG_RESULT, Complaint.FLAKY})


def unwritten_memory(setup: Setup) -> ExperimentResult:
    symptom = ReadsUnwrittenMemory(toolchain=setup.toolchain)
    subject, (one, other) = setup.showing(symptom), HEAP_FILLS
    if not (prints_values(setup) and subject.is_steady() and (pairs := symptom.differences(setup.trial, setup.run))):
        return NOTHING
    # A fill moves objects about, so a printed address follows it too. Only a value counts.
    if not (pairs := [pair for pair in pairs if "0x" not in pair[0]]):
        return NOTHING
    forced = setup.toolchain.references.interpreter
    is_scripts = forced is not None and subject.read(setup.forcing(forced)) is Reading.SHOWN
    cause = Cause(
        kind=Kind.SCRIPT_ERROR if is_scripts else Kind.WRONG_RESULT,
        summary="The values follow the byte that fresh memory is filled with, so they come from memory that nothing "
        "wrote." + (" They do in plain Python too." if is_scripts else ""),
        evidence=(side_by_side(pairs, str(one), str(other)),),
        next_step="Look for an element that is read, or returned, and never written.",
        commands=both_by_hand(setup, symptom, str(one), str(other)),
    )
    asks_for_it = any(re.search(r"\bempty(?:_like)?\(", text) for text in setup.script.sources)
    entry = LabelledTrial(f"with {code(one)} and {code(other)}", symptom.trials(setup.trial)[0], "other values each")
    return ExperimentResult(
        cause=cause, symptom=symptom, oddity=Oddity(_ABOUT, is_strong=not asks_for_it), entries=(entry,)
    )


def varies_with_threads(setup: Setup) -> ExperimentResult:
    forced, symptom = setup.toolchain.references.one_thread, Varies(toolchain=setup.toolchain)
    if forced is None or not prints_values(setup) or not is_parallel(setup.script, setup):
        return NOTHING
    setup.runner.repeat(symptom.trials(setup.trial), CONFIRMATIONS)
    samples = (symptom.differences(setup.trial, Run(setup.runner, sample)) for sample in range(CONFIRMATIONS))
    if not (pairs := next(filter(None, samples), None)):
        return NOTHING
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary="On several threads it prints other values than on one.",
        evidence=(side_by_side(pairs, "several threads", "one thread"),),
        next_step="Look for two iterations that write the same element, in the script or in the code made for it.",
        commands=both_by_hand(setup, symptom, "as reported", f"with {forced}"),
    )
    entry = LabelledTrial(f"with {code(forced)}", symptom.trials(setup.trial)[1], "other values")
    # A script may print its number of threads, or draw random numbers on each.
    return ExperimentResult(cause=cause, symptom=symptom, oddity=Oddity(_ABOUT, our_lines(pairs)), entries=(entry,))


def is_parallel(script: Script, setup: Setup) -> bool:
    return any(
        switch.name in setup.toolchain.kernels.parallel_keywords for switch in switches_in(script, setup.toolchain)
    )


def prints_values(setup: Setup) -> bool:
    steps = setup.baseline.steps
    return any(step.stdout.strip() for step in steps) and not any(step.skipped_launch for step in steps)


def our_lines(pairs: list[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(ours for ours, _ in pairs)


def side_by_side(pairs: list[tuple[str, str]], one: str, other: str) -> Evidence:
    shown = list(dict.fromkeys(pairs))[:_LINES]
    lines = (f"{name}: {pair[side][:300]}" for pair in shown for side, name in enumerate((one, other)))
    return Evidence(title="What it prints", text="\n".join(lines))


def both_by_hand(setup: Setup, symptom: ValuesDiffer, *labels: str) -> str:
    return commands({label: one.script for label, one in zip(labels, symptom.trials(setup.trial), strict=True)})
