"""Does printing the IR fail, or does the printed IR not parse back?"""

import re

from repro_runners.matching.bearing import failure_site
from repro_runners.matching.failures import failure_evidence, how_it_ended
from repro_runners.model import Cause, Kind, StepResult, code
from repro_runners.scripts.by_hand import commands

from .result import NOTHING, ExperimentResult
from .subject import Subject


def printer_failure(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or not (finding := _finding(subject, failure)):
        return NOTHING
    summary, next_step = finding
    cause = Cause(
        kind=Kind.PRINTER_FAILURE,
        summary=summary,
        site=failure_site(failure, subject.toolchain),
        evidence=(failure_evidence(failure),),
        next_step=next_step,
        commands=commands({"as reported": subject.script}),
    )
    return ExperimentResult(cause=cause)


def _finding(subject: Subject, failure: StepResult) -> tuple[str, str] | None:
    compare = "Compare what the printer writes there with what the parser takes."
    if "parse-back-failed" in failure.notes:
        return "The compiler's parser rejects text that its own printer wrote in the same run.", compare
    frames = failure.frames
    compares = any(re.search(subject.toolchain.ir.equality_check, frame.source) for frame in frames)
    if "parsed-back" in failure.notes and compares:
        return "The printed IR parses back, but as a different program.", compare
    places = "\n".join(f"{frame.file}:{frame.function}" for frame in frames if not frame.in_script)
    native = failure.error.message if failure.error else failure.stderr[:20_000]
    if printer := re.search(subject.toolchain.errors.printers, f"{places}\n{native}"):
        summary = f"The script {how_it_ended(failure)} while the IR is being printed, in {code(printer[0])}."
        return summary, "Find the node that the printer cannot handle."
    return None
