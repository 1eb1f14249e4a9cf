"""Does a script get other values without the compiler, or without its optimisations?"""

from repro_runners.matching.failures import failure_evidence, is_own_check
from repro_runners.matching.output import untimed
from repro_runners.matching.values import has_other_values
from repro_runners.model import Cause, Complaint, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import only_decorates
from repro_runners.scripts.switching import observers_in
from repro_runners.symptoms import DisagreesWithReference
from repro_runners.toolchains import Reference
from repro_runners.trials.controls import reference_for

from .result import NOTHING, Absence, ExperimentResult, LabelledTrial, Oddity
from .script_errors.at_run_time import is_about_values
from .subject import Setup, Subject
from .wrong_values import both_by_hand, our_lines, prints_values, side_by_side


def disagrees_with_reference(setup: Setup) -> ExperimentResult:
    reference, symptom = reference_for(setup.script, setup.toolchain), DisagreesWithReference(toolchain=setup.toolchain)
    if reference is None or not prints_values(setup) or not setup.baseline.steps[-1].stages:
        return NOTHING
    subject, other, label = setup.showing(symptom), symptom.trials(setup.trial)[1], _label(reference)
    is_interpreter = reference.switch == setup.toolchain.references.interpreter
    if is_interpreter and setup.run(other).steps[-1].stages:  # it is no reference, then
        return NOTHING
    if subject.read(setup.trial) is Reading.ABSENT:
        return _agreement(setup, symptom, reference)
    if not (subject.is_steady() and (pairs := symptom.differences(setup.trial, setup.run))):
        return NOTHING
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"The compiled code prints something other than {reference.name} does.",
        evidence=(side_by_side(pairs, "compiled", reference.name),),
        next_step=f"Compare the two {label}." if is_interpreter else "",
        commands=both_by_hand(setup, symptom, "as reported", label),
    )
    # A type or a container is often spelled otherwise, and a script may ask the compiler about itself.
    is_plain = not is_interpreter or only_decorates(setup.script, setup.toolchain)
    is_strong = is_plain and any(has_other_values(*pair) for pair in pairs)
    oddity = Oddity({Complaint.WRONG_RESULT, *([Complaint.FLAKY] if is_strong else [])}, our_lines(pairs), is_strong)
    entries = (LabelledTrial(label, other, "other output"),)
    # The symptom is seen with the dumps off, and they would only slow the search for its cause.
    undumped = setup.without(observers_in(setup.script, setup.toolchain))
    return ExperimentResult(cause=cause, symptom=symptom, trial=undumped, oddity=oddity, entries=entries)


def check_passes_in_reference(subject: Subject) -> ExperimentResult:
    """For a script that compares the values itself."""
    failure, reference = subject.failure, reference_for(subject.script, subject.toolchain)
    if not (failure and reference and is_own_check(failure) and failure.stages and is_about_values(subject)):
        return NOTHING
    other, label = subject.forcing(reference.switch), _label(reference)
    if not subject.cures(other):
        return NOTHING
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"The script's check fails on the compiled code, and passes with {reference.name}.",
        evidence=(failure_evidence(failure, "The check"),),
        commands=commands({"as reported": subject.script, label: other.script}),
    )
    return ExperimentResult(cause=cause, entries=(LabelledTrial(label, other),))


def _label(reference: Reference) -> str:
    return f"with {reference.name if reference.switch.prelude else code(reference.switch)}"


def _agreement(setup: Setup, symptom: DisagreesWithReference, reference: Reference) -> ExperimentResult:
    (compiled, plain), label = symptom.trials(setup.trial), _label(reference)
    ours, theirs = (untimed(setup.run(trial).steps[-1].stdout) for trial in (compiled, plain))
    rounded = [pair for pair in zip(ours, theirs, strict=False) if pair[0].split() != pair[1].split()]
    if not rounded or sorted(ours) == sorted(theirs):
        sentence = f"With {reference.name} in place of the compiled code, the script prints the same."
        absence = Absence({Complaint.WRONG_RESULT}, sentence) if reference.is_independent else None
        return ExperimentResult(absence=absence, entries=(LabelledTrial(label, plain, "no change"),))
    # The last digits, or `1.0` for `1`, may be the very complaint, so this rules nothing out.
    one, other = (code(line, 100) for line in rounded[0])
    remark = f"Where the compiled code prints {one}, {reference.name} prints {other}. That may or may not be rounding."
    return ExperimentResult(remarks=(remark,), entries=(LabelledTrial(label, plain, "nearly the same"),))
