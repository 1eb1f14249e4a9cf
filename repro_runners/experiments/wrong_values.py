"""Are the printed values wrong by a measure of our own: a reference, the heap's fill, or one thread?"""

import re

from repro_runners.matching.output import untimed
from repro_runners.matching.values import TOLERANCE, has_other_values
from repro_runners.model import Cause, Complaint, Evidence, Kind, Reading, Script, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import only_decorates
from repro_runners.scripts.switching import switches_in
from repro_runners.symptoms import DisagreesWithReference, ReadsUnwrittenMemory, Varies
from repro_runners.symptoms.wrong_values import HEAP_FILLS, ValuesDiffer
from repro_runners.trials.runner import Run

from .result import NOTHING, Absence, ExperimentResult, LabelledTrial, Oddity
from .subject import CONFIRMATIONS, Setup

_LINES = 3
_ABOUT = frozenset({Complaint.WRONG_RESULT, Complaint.FLAKY})


def unwritten_memory(setup: Setup) -> ExperimentResult:
    symptom = ReadsUnwrittenMemory(toolchain=setup.toolchain)
    subject, (one, other) = setup.showing(symptom), HEAP_FILLS
    if not (_prints(setup) and subject.is_steady() and (pairs := symptom.differences(setup.trial, setup.run))):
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
        evidence=(_side_by_side(pairs, str(one), str(other)),),
        next_step="Look for an element that is read, or returned, and never written.",
        commands=_by_hand(setup, symptom, str(one), str(other)),
    )
    asks_for_it = any(re.search(r"\bempty(?:_like)?\(", text) for text in setup.script.sources)
    entry = LabelledTrial(f"with {code(one)} and {code(other)}", symptom.trials(setup.trial)[0], "other values each")
    return ExperimentResult(
        cause=cause, symptom=symptom, oddity=Oddity(_ABOUT, is_strong=not asks_for_it), entries=(entry,)
    )


def varies_with_threads(setup: Setup) -> ExperimentResult:
    forced, symptom = setup.toolchain.references.one_thread, Varies(toolchain=setup.toolchain)
    if forced is None or not _prints(setup) or not is_parallel(setup.script, setup):
        return NOTHING
    setup.runner.repeat(symptom.trials(setup.trial), CONFIRMATIONS)
    samples = (symptom.differences(setup.trial, Run(setup.runner, sample)) for sample in range(CONFIRMATIONS))
    if not (pairs := next(filter(None, samples), None)):
        return NOTHING
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary="On several threads it prints other values than on one.",
        evidence=(_side_by_side(pairs, "several threads", "one thread"),),
        next_step="Look for two iterations that write the same element, in the script or in the code made for it.",
        commands=_by_hand(setup, symptom, "as reported", f"with {forced}"),
    )
    entry = LabelledTrial(f"with {code(forced)}", symptom.trials(setup.trial)[1], "other values")
    # A script may print its number of threads, or draw random numbers on each.
    return ExperimentResult(cause=cause, symptom=symptom, oddity=Oddity(_ABOUT, _ours(pairs)), entries=(entry,))


def disagrees_with_reference(setup: Setup) -> ExperimentResult:
    forced, symptom = setup.toolchain.references.interpreter, DisagreesWithReference(toolchain=setup.toolchain)
    if forced is None or not _prints(setup):
        return NOTHING
    subject, reference = setup.showing(symptom), symptom.trials(setup.trial)[1]
    if not setup.baseline.steps[-1].stages or setup.run(reference).steps[-1].stages:  # it is no reference, then
        return NOTHING
    if subject.read(setup.trial) is Reading.ABSENT:
        return _agreement(setup, symptom, f"with {code(forced)}")
    if not (subject.is_steady() and (pairs := symptom.differences(setup.trial, setup.run))):
        return NOTHING
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary="The compiled code prints something other than plain Python does.",
        evidence=(_side_by_side(pairs, "compiled", "plain Python"),),
        next_step=f"Compare the two with {code(forced)}.",
        commands=_by_hand(setup, symptom, "as reported", f"with {forced}"),
    )
    # A type or a container is often spelled otherwise, and a script may ask the compiler about itself.
    is_strong = any(has_other_values(*pair) for pair in pairs) and only_decorates(setup.script, setup.toolchain)
    oddity = Oddity(_ABOUT if is_strong else {Complaint.WRONG_RESULT}, _ours(pairs), is_strong)
    entry = LabelledTrial(f"with {code(forced)}", reference, "other output")
    return ExperimentResult(cause=cause, symptom=symptom, oddity=oddity, entries=(entry,))


def _agreement(setup: Setup, symptom: DisagreesWithReference, label: str) -> ExperimentResult:
    compiled, plain = symptom.trials(setup.trial)
    ours, theirs = (untimed(setup.run(trial).steps[-1].stdout) for trial in (compiled, plain))
    rounded = [pair for pair in zip(ours, theirs, strict=False) if pair[0].split() != pair[1].split()]
    if not rounded or sorted(ours) == sorted(theirs):
        absence = Absence({Complaint.WRONG_RESULT}, "Plain Python, with the compiler turned off, prints the same.")
        return ExperimentResult(absence=absence, entries=(LabelledTrial(label, plain, "no change"),))
    # The last digits, or `1.0` for `1`, may be the very complaint, so this rules nothing out.
    one, other = (code(line, 100) for line in rounded[0])
    remark = f"Where the compiled code prints {one}, plain Python prints {other}. They agree to {TOLERANCE:.1%}."
    return ExperimentResult(remarks=(remark,), entries=(LabelledTrial(label, plain, "nearly the same"),))


def is_parallel(script: Script, setup: Setup) -> bool:
    return any(
        switch.name in setup.toolchain.kernels.parallel_keywords for switch in switches_in(script, setup.toolchain)
    )


def _prints(setup: Setup) -> bool:
    steps = setup.baseline.steps
    return any(step.stdout.strip() for step in steps) and not any(step.skipped_launch for step in steps)


def _ours(pairs: list[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(ours for ours, _ in pairs)


def _side_by_side(pairs: list[tuple[str, str]], one: str, other: str) -> Evidence:
    lines = (f"{name}: {pair[side][:300]}" for pair in pairs[:_LINES] for side, name in enumerate((one, other)))
    return Evidence(title="What it prints", text="\n".join(lines))


def _by_hand(setup: Setup, symptom: ValuesDiffer, *labels: str) -> str:
    return commands({label: one.script for label, one in zip(labels, symptom.trials(setup.trial), strict=True)})
