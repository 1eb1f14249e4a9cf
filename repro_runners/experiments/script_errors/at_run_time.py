"""Does the script overrun an array, race with itself, or fail in plain Python too?"""

import re

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Setup, Subject
from repro_runners.experiments.wrong_values import is_parallel
from repro_runners.matching.failures import failure_evidence, gist, is_own_check
from repro_runners.model import Cause, Kind, Reading, StepResult, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import kernels, only_decorates, shared_element
from repro_runners.symptoms import Varies
from repro_runners.toolchains import ForcedSwitch

_INDEXING = ("__getitem__", "__setitem__")
_OVERRUN = re.compile(r"index.{0,40} out of (?:bounds|range)")


def out_of_bounds(subject: Subject) -> ExperimentResult:
    """Only where plain Python says so, of a line of a kernel: a bounds check may fire in the compiler's library."""
    forced = subject.toolchain.references.interpreter
    if forced is None or not is_about_values(subject) or (subject.failure and _is_overrun(subject.failure)):
        return NOTHING
    if not subject.baseline.steps[-1].stages:
        return NOTHING
    cause, entry = overrun_in(subject, forced), LabelledTrial(f"with {code(forced)}", subject.forcing(forced))
    return ExperimentResult(cause=cause, entries=(entry,)) if cause else NOTHING


def overrun_in(setup: Setup, forced: ForcedSwitch) -> Cause | None:
    """With a switch that runs the kernels as Python. Arguments that the bot made up may be what is too small."""
    if setup.script.speculative:
        return None
    interpreted = setup.forcing(forced)
    result = setup.run(interpreted).steps[-1]
    names = {"<lambda>", *(kernel.name for kernel in kernels(setup.script, setup.toolchain))}
    # A simulator's array does its indexing in a frame of its own.
    last = next((frame for frame in reversed(result.frames) if frame.function not in _INDEXING), None)
    if not (_is_overrun(result) and last and last.in_script and last.function in names):
        return None
    return Cause(
        kind=Kind.SCRIPT_ERROR,
        summary="The script reaches outside an array, which compiled code does not check.",
        site=last.site,
        evidence=(failure_evidence(result, f"With {code(forced)}"),),
        next_step=f"Check the index at {code(last.site)}.",
        commands=commands({"as reported": setup.script, f"with {forced}": interpreted.script}),
    )


def same_in_python(subject: Subject) -> ExperimentResult:
    forced, failure = subject.toolchain.references.interpreter, subject.failure
    if forced is None or failure is None or not failure.stages:
        return NOTHING
    if not is_about_values(subject) and failure.ending != "signal":
        return NOTHING
    interpreted, label = subject.forcing(forced), f"with {code(forced)}"
    result = subject.run(interpreted).steps[-1]
    if failure.ending == "signal" and result.error and any(frame.in_script for frame in result.frames[-1:]):
        remark = f"In plain Python it raises {code(result.error, 200)} at {code(result.frames[-1].site)}."
        return ExperimentResult(entries=(LabelledTrial(label, interpreted),), remarks=(remark,))
    if result.stages or not only_decorates(subject.script, subject.toolchain):  # it is not plain Python, then
        return NOTHING
    if not _is_same_error(failure, result):
        return ExperimentResult(entries=(LabelledTrial(label, interpreted),))
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary="The script fails the same way in plain Python, so the compiler is following the code as written.",
        evidence=(failure_evidence(result, f"With {code(forced)}"),),
        next_step=f"It can be debugged as ordinary Python with {code(forced)}.",
        commands=commands({"as reported": subject.script, f"with {forced}": interpreted.script}),
    )
    return ExperimentResult(cause=cause, entries=(LabelledTrial(label, interpreted, "no change"),))


def race(subject: Subject) -> ExperimentResult:
    """The compiler can make a race too, so the script must have an element that its iterations share."""
    forced, element = subject.toolchain.references.one_thread, shared_element(subject.script)
    if forced is None or element is None or not is_parallel(subject.script, subject) or not is_about_values(subject):
        return NOTHING
    serial = subject.forcing(forced)
    if not (isinstance(subject.symptom, Varies) or (subject.failure and subject.cures(serial))):
        return NOTHING
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"It goes away on one thread, and the parallel loop's iterations can share {code(element)}: a race.",
        evidence=(failure_evidence(subject.failure, "On several threads"),) if subject.failure else (),
        next_step="Look for two iterations that write the same element, or read what another writes.",
        commands=commands({"as reported": subject.script, f"with {forced}": serial.script}),
    )
    return ExperimentResult(
        cause=cause, entries=((LabelledTrial(f"with {code(forced)}", serial),) if subject.failure else ())
    )


def is_about_values(subject: Subject) -> bool:
    """The trouble comes, or may come, from running the compiled code."""
    if any(step.skipped_launch for step in subject.baseline.steps):
        return False
    failure = subject.failure
    if failure is None:
        return subject.read(subject.trial) is not Reading.OTHER
    return is_own_check(failure) or all(frame.in_script for frame in failure.frames[-1:])


def _is_overrun(result: StepResult) -> bool:
    error = result.error
    return bool(error and error.type == "IndexError" and error.frames and _OVERRUN.search(error.message))


def _is_same_error(compiled: StepResult, plain: StepResult) -> bool:
    """An exception from compiled code has no frames of its own, so its type and words are compared."""
    if not (compiled.error and plain.error) or compiled.error.type != plain.error.type:
        return False
    lines = [[frame.line for frame in one.frames if frame.in_script] for one in (compiled, plain)]
    if is_own_check(compiled):
        # A check that the compiler rejects something fails in Python too, which has no compiler to reject it.
        wants_an_error = "not raised" in compiled.error.message.lower() or "DID NOT" in compiled.error.message
        return lines[0] == lines[1] and compiled.error.message == plain.error.message and not wants_an_error
    return lines[0][:1] == lines[1][:1] and gist(compiled.error.message) == gist(plain.error.message)
