"""Does the IR that a pass fails on hold something that its printed form does not?"""

from dataclasses import replace

from repro_runners.experiments.result import ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Subject
from repro_runners.model import PassRun, Reading, StepResult, code
from repro_runners.scripts.rewriting import reparsing_before


def with_unprinted_state(
    subject: Subject, found: ExperimentResult, result: StepResult, run: PassRun
) -> ExperimentResult:
    """The control runs the passes in the same altered way, and parses nothing."""
    reparsed, control = (
        subject.trial.running(reparsing_before(subject.script, name, subject.toolchain)) for name in (run.name, "")
    )
    if found.cause is None or reparsed == subject.trial or subject.read(reparsed) is not Reading.ABSENT:
        return found
    if subject.read(control) is not Reading.SHOWN or not subject.cures(reparsed, against=control):
        return found
    earlier = [one for one in result.passes[: result.passes.index(run)] if one.finished and one.before != one.after]
    maker = next((one for one in reversed(earlier) if not one.is_pipeline), None)
    update = {
        "summary": f"{found.cause.summary} The same IR passes once it is printed and parsed again, so it holds state "
        "that is not printed.",
        "next_step": f"The last pass to change it is {code(maker.name)}." if maker else "No earlier pass changes it.",
    }
    entry = LabelledTrial(f"printed and parsed before {code(run.name)}", reparsed)
    return replace(found, cause=found.cause.model_copy(update=update), entries=(*found.entries, entry))
