"""Does the script set a variable after the import, and does it work when that is set before?"""

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import failure_evidence
from repro_runners.model import Cause, Evidence, Kind, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import joined, set_after_import, turn_on


def set_too_late(subject: Subject, evidence: tuple[Evidence, ...] = ()) -> ExperimentResult:
    if not (late := set_after_import(subject.script, subject.toolchain)):
        return NOTHING
    early, name = subject.trial.running(turn_on(subject.without(late).script, late)), code(joined(late))
    if not subject.cures(early):
        return NOTHING
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"{name} is set after {code(subject.toolchain.module)} is imported. Set beforehand, it works.",
        switch=joined(late),
        evidence=(failure_evidence(subject.failure),) if subject.failure else evidence,
        next_step=f"The reporter can set {name} in the shell, or above every import.",
        commands=commands({"as reported": subject.script, "set beforehand": early.script}),
    )
    return ExperimentResult(cause=cause, entries=(LabelledTrial(f"{name} set beforehand", early, "works"),))
