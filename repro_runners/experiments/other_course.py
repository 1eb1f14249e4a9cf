"""Does eager mode print other words than the compiled script, or raise where that goes on?"""

from repro_runners.matching.failures import failure_evidence, same_failure
from repro_runners.matching.values import skeleton
from repro_runners.model import Cause, Complaint, Kind, code
from repro_runners.scripts.by_hand import commands
from repro_runners.symptoms import TakesOtherCourse
from repro_runners.symptoms.other_course import course_of, has_line_like
from repro_runners.trials.controls import eager_reference
from repro_runners.trials.obstacles import hard_obstacle, incomplete_script

from .result import NOTHING, ExperimentResult, LabelledTrial, Oddity
from .subject import Setup, Subject
from .wrong_values import side_by_side


def accepts_rejected_call(subject: Subject) -> ExperimentResult:
    """A script may end on eager mode's error to show that the compiled call before it had none."""
    failure, reference = subject.failure, eager_reference(subject.script, subject.toolchain)
    if not (failure and reference and failure.stages):
        return NOTHING
    plain = subject.run(subject.forcing(reference.switch)).steps[-1]
    is_elsewhere = same_failure(failure, plain) and course_of(failure)[-1] != course_of(plain)[-1]
    return takes_other_course(subject) if is_elsewhere else NOTHING


def takes_other_course(setup: Setup) -> ExperimentResult:
    reference, compiled = eager_reference(setup.script, setup.toolchain), setup.baseline.steps[-1]
    if reference is None or not compiled.stages:
        return NOTHING
    other, label = setup.forcing(reference.switch), f"with {code(reference.switch)}"
    plain = setup.run(other).steps[-1]
    if not plain.passed and (not plain.error or hard_obstacle(plain) or incomplete_script(plain)):
        return NOTHING
    courses = course_of(compiled), course_of(plain)
    pair = next((pair for pair in zip(*courses, strict=False) if skeleton(pair[0]) != skeleton(pair[1])), None)
    if pair is None:
        return NOTHING
    ours, theirs = _to_first_difference(*pair)
    symptom = TakesOtherCourse(toolchain=setup.toolchain, quotes=((ours,), (theirs,)))
    if has_line_like(courses[1], ours) or not setup.showing(symptom).cures(other):
        return NOTHING
    rejects = not plain.passed and pair[1] == courses[1][-1]
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"The compiled code accepts a call that {reference.name} rejects."
        if rejects
        else f"The compiled code prints something other than {reference.name} does.",
        evidence=(
            failure_evidence(plain, f"With {reference.name}")
            if rejects
            else side_by_side([pair], "compiled", reference.name),
        ),
        commands=commands({"as reported": setup.script, label: other.script}),
    )
    oddity = Oddity({Complaint.WRONG_RESULT, Complaint.MISSING_OUTPUT}, pair[:1], is_strong=True, control=plain)
    entries = (LabelledTrial(label, other, None if rejects else "other output"),)
    return ExperimentResult(cause=cause, symptom=symptom, oddity=oddity, entries=entries)


def _to_first_difference(one: str, other: str) -> tuple[str, str]:
    """Later words may be random values, or an error's, which the compiler words anew."""
    ones, others = one.split(), other.split()
    pairs = enumerate(zip(ones, others, strict=False))
    differing = (index for index, (word, counterpart) in pairs if skeleton(word) != skeleton(counterpart))
    end = next(differing, len(ones) + len(others)) + 1
    return " ".join(ones[:end]), " ".join(others[:end])
