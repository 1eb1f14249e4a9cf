"""Does a call get wrong values from code that the process compiled for an earlier call?"""

from repro_runners.experiments.contrast import contrast
from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.script_errors.at_run_time import is_about_values
from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import is_own_check
from repro_runners.model import Cause, Kind, Reading, StepResult, code
from repro_runners.scripts.by_hand import commands


def reused_code(subject: Subject) -> ExperimentResult:
    forced, reported = subject.toolchain.caches.forgetting, subject.baseline.steps[-1]
    if forced is None or not reported.stages or not is_about_values(subject):
        return NOTHING
    afresh, how = subject.forcing(forced), f"{code(forced.name)} {forced.value}"
    if subject.read(afresh) is Reading.SHOWN:
        return NOTHING
    again = subject.run(afresh).steps[-1]
    few, more = (_compilations(step) for step in (reported, again))
    if not subject.cures(afresh):
        # Compiling the later call may meet a feature that the first compilation did not.
        if again.error is None or is_own_check(again) or more <= few:
            return NOTHING
        raised = code(str(again.error).partition("\n")[0], 160)
        remark = f"A later call reuses an earlier one's code. With {how} it is compiled instead, and raises {raised}."
        return ExperimentResult(remarks=(remark,), entries=(LabelledTrial(f"with {how}", afresh),))
    result, evidence = contrast(subject, afresh, "code used again", how)
    entries = (LabelledTrial(f"with {how}", afresh, result),)
    if more <= few:
        remark = f"The symptom is gone with {how}, so it takes what an earlier call leaves behind."
        return ExperimentResult(entries=entries, remarks=(remark,))
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"A call reuses code that was compiled for an earlier one: with {how}, there are {more} compilations "
        f"in place of {few}, and the symptom is gone.",
        evidence=evidence,
        next_step="Look for what changes between the calls, and for a guard on it.",
        commands=commands({"as reported": subject.script, "each call compiled afresh": afresh.script}),
    )
    return ExperimentResult(cause=cause, entries=entries)


def _compilations(step: StepResult) -> int:
    return sum(note.startswith("compilation-") for note in step.notes)
