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
    if frame is None:
        return NOTHING
    # An earlier exception of the chain may be the slip, or only something that was being handled.
    # One that holds the error's own text only carries another stack of it.
    is_earlier = error.chained and frame not in error.frames and str(error)[:200] not in error.chained[-1]
    slip = Raised(type=error.chained[-1].partition(":")[0], message=error.chained[-1]) if is_earlier else error
    if _is_past_the_script(error, frame) or _is_rejection(slip, frame, toolchain):
        return NOTHING
    site, function = site_of(frame, toolchain), short_function(frame.function)
    lines = (f"{site_of(one, toolchain)}: {one.source or short_function(one.function)}" for one in (frames[0], frame))
    shown = Evidence(title="The compiler's lines, innermost first", text="\n".join(dict.fromkeys(lines)), is_ir=True)
    cause = Cause(
        kind=Kind.FRONTEND_FAILURE,
        summary=f"The {code(slip.type)} comes out of the compiler's own code at {code(site)}"
        + (f", in {code(function)}." if function else "."),
        site=site,
        evidence=(failure_evidence(failure), shown),
        commands=commands({"as reported": subject.script}),
    )
    return ExperimentResult(cause=cause)


def _is_past_the_script(error: Raised, frame: Frame) -> bool:
    """The error comes out of the script's own code, which this frame has only called."""
    stack = error.origin or error.frames
    return any(one.in_script for one in (stack[stack.index(frame) :] if frame in stack else stack[-1:]))


def _is_rejection(error: Raised, frame: Frame, toolchain: Toolchain) -> bool:
    """That is no slip, though it may be a mistake."""
    if not frame.source:  # native code
        return not re.search(toolchain.errors.internal, str(error))
    if re.match(rf"raise|{toolchain.errors.checks}", frame.source) or (
        frame.source.startswith("assert") and re.search(r", f?[\"']", frame.source)
    ):
        return True
    # A library routine may turn down the script's arguments by failing to compile for them.
    return is_diagnostic(error, toolchain) and toolchain.errors.reads_source
