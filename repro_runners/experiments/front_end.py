"""Does an importer, the typing or a library routine of the compiler slip?"""

import re

from repro_runners.matching.bearing import bearing_frames, short_function, site_of
from repro_runners.matching.failures import failure_evidence
from repro_runners.matching.frames import is_diagnostic, passes_through, place
from repro_runners.model import Cause, Evidence, Frame, Kind, Raised, code
from repro_runners.scripts.by_hand import commands
from repro_runners.toolchains import Toolchain

from .result import NOTHING, ExperimentResult
from .subject import Subject


def front_end_failure(subject: Subject) -> ExperimentResult:
    failure, toolchain = subject.failure, subject.toolchain
    if failure is None or failure.error is None or passes_through(failure.error, toolchain.errors.pass_entry):
        return NOTHING
    error, frames = failure.error, bearing_frames(failure, toolchain)
    frame = next((one for one in frames if re.search(toolchain.errors.front_end, place(one))), None)
    if frame is None or _is_meant(error, frame, toolchain):
        return NOTHING
    site, function = site_of(frame, toolchain), short_function(frame.function)
    first = "".join(error.chained[-1:]) or str(error)
    lines = [
        f"{site_of(one, toolchain)}: {one.source or short_function(one.function)}"
        for one in frames[: frames.index(frame) + 1]
    ]
    cause = Cause(
        kind=Kind.FRONTEND_FAILURE,
        summary=f"The {code(first.partition(':')[0])} comes out of the compiler's own code at {code(site)}"
        + (f", in {code(function)}." if function else "."),
        site=site,
        evidence=(
            failure_evidence(failure),
            Evidence(
                title="The compiler's lines, innermost first",
                text="\n".join(dict.fromkeys([lines[0], lines[-1]])),
                is_ir=True,
            ),
        ),
        commands=commands({"as reported": subject.script}),
    )
    return ExperimentResult(cause=cause)


def _is_meant(error: Raised, frame: Frame, toolchain: Toolchain) -> bool:
    """A rejection is no slip, though it may be a mistake. The script's own code may be what raises, too."""
    if any(one.in_script for one in (error.origin or error.frames)[-1:]) or not frame.source:
        return True
    if frame.source.startswith("raise") or (
        frame.source.startswith("assert") and error.message.strip() and "," in frame.source
    ):
        return True
    first = Raised(type=error.chained[-1].partition(":")[0], message=error.chained[-1]) if error.chained else error
    # A library routine may turn down the script's arguments by failing to compile for them.
    return is_diagnostic(first, toolchain) and toolchain.errors.reads_source
