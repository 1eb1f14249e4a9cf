"""Does a call get wrong values from code that the process compiled for an earlier call?"""

from repro_runners.experiments.contrast import contrast
from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.script_errors.at_run_time import is_about_values
from repro_runners.experiments.subject import Subject
from repro_runners.model import Cause, Kind, Reading, StepResult, code
from repro_runners.scripts.by_hand import commands


def reused_code(subject: Subject) -> ExperimentResult:
    forced, reported = subject.toolchain.caches.forgetting, subject.baseline.steps[-1]
    if forced is None or not reported.stages or not is_about_values(subject):
        return NOTHING
    afresh, how = subject.forcing(forced), f"{code(forced.name)} {forced.value}"
    if subject.read(afresh) is not Reading.ABSENT or not subject.cures(afresh):
        return NOTHING
    result, evidence = contrast(subject, afresh, "code used again", how)
    entries = (LabelledTrial(f"with {how}", afresh, result),)
    few, more = (_graphs(step, reported.stages[0].name) for step in (reported, subject.run(afresh).steps[-1]))
    if more <= few:
        remark = f"The symptom is gone with {how}, so it takes what an earlier call leaves behind."
        return ExperimentResult(entries=entries, remarks=(remark,))
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"A call reuses code that was compiled for an earlier one: with {how}, {more} graphs are compiled in "
        f"place of {few}, and the symptom is gone.",
        evidence=evidence,
        next_step="Look for what changes between the calls, and for a guard on it.",
        commands=commands({"as reported": subject.script, "each call compiled afresh": afresh.script}),
    )
    return ExperimentResult(cause=cause, entries=entries)


def _graphs(step: StepResult, first_stage: str) -> int:
    return sum(stage.name == first_stage for stage in step.stages)
