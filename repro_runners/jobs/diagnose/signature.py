"""Gives a fault a name that other reports of it get too, whatever their scripts' names, shapes and wording.

Two bugs that share a name cost more than two names for one bug, so a fault with no telling place is known by all that
it says and uses. That is the same only for reports that are much alike.
"""

import hashlib
import json
import re

from repro_runners.matching.bearing import bearing_frames, short_function
from repro_runners.matching.failures import error_text, gist, is_own_check
from repro_runners.matching.frames import is_diagnostic
from repro_runners.model import Cause, Frame, Kind, Raised, Script, StepResult, Witness, short_path
from repro_runners.scripts.dependence import own_names, used_for
from repro_runners.toolchains import Toolchain

_METHOD = 1
"""Raise it with any change to what is hashed: signatures are stored."""
_FEWEST_USED, _LINES = 2, 4
_CITES = re.compile(r"\.py\b|^[\s^~]*$")
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_CONDITION = re.compile(
    r"Assertion [`'](.{1,400}?)(?: && \".*)?' failed|failed: \(?(.{1,300}?)\)?(?: is false| \(.{0,80} vs\. |:)"
)


def signature_of(witness: Witness, cause: Cause | None, toolchain: Toolchain) -> str | None:
    if failure := witness.failure:
        parts = _of_failure(failure, toolchain) or _of_unplaced(failure, witness.repro.scripts[0])
    else:
        parts = _of_flag(witness, cause)
    if parts is None:
        return None
    named = [toolchain.package, witness.sign, cause.pass_name if cause else None, *parts]
    return f"{_METHOD}:{hashlib.sha256(json.dumps(named).encode()).hexdigest()[:16]}"


def _of_failure(failure: StepResult, toolchain: Toolchain) -> list[str] | None:
    """The line that fails, by its text, since its number moves, and the function that it was called from."""
    error, frames = failure.error, bearing_frames(failure, toolchain)
    if failure.ending == "timeout" or is_own_check(failure) or not frames:
        return None
    innermost, is_native = frames[0], not frames[0].file.endswith(".py")
    if error is None and not is_native:  # Python's stack says only which call crashed
        return None
    if error and not is_native and not _is_telling(innermost, error, toolchain):
        return None
    condition = _CONDITION.search(error_text(failure)) if is_native else None
    line = (condition[1] or condition[2]) if condition else str(innermost.line) if is_native else innermost.source
    first_type = "".join(error.chained[-1:]).partition(":")[0] or error.type if error else failure.detail
    return [first_type, " ".join(line.split()), *(_function(frame, toolchain) for frame in frames[:2])]


def _of_unplaced(failure: StepResult, script: Script) -> list[str] | None:
    """A typing error by its words. A failed check or a crash says too little, and needs what its line uses too."""
    error, text = failure.error, "\n".join(script.sources)
    frame = next((frame for frame in reversed(error.frames if error else failure.stack) if frame.in_script), None)
    if frame is None or failure.ending == "timeout":
        return None
    said = _without_script(error.message, text) if error else ""
    if error and said and not (is_own_check(failure) or error.frames[-1].in_script):
        return [error.type, gist(said)]
    # A line may read only what other statements have changed in place.
    for used in used_for(script.files.get(short_path(frame.file), ""), frame.line), used_for(text):
        if len(used) >= _FEWEST_USED:
            return [error.type if error else failure.detail, said, *sorted(used)]
    return None


def _without_script(message: str, text: str) -> str:
    own, typed = own_names(text), {line.strip() for line in text.split("\n")}
    lines = [line for line in message.split("\n")[:40] if line.strip() not in typed and not _CITES.search(line)]
    start = _ADDRESS.sub("", "\n".join(lines[:_LINES]))[:2000]
    return re.sub(r"\w+", lambda word: "_" if word[0] in own else word[0], start)


def _is_telling(frame: Frame, error: Raised, toolchain: Toolchain) -> bool:
    """Not the one line by which a compiler rejects all that it cannot type, nor one that only calls native code."""
    if toolchain.source.calls_native(frame.source) or not frame.source:
        return False
    return not (toolchain.errors.reads_source and is_diagnostic(error, toolchain)) or frame in error.cited


def _function(frame: Frame, toolchain: Toolchain) -> str:
    located = toolchain.source.locate(short_path(frame.file))
    return f"{located[1] if located else ''}:{short_function(frame.function)}"


def _of_flag(witness: Witness, cause: Cause | None) -> list[str] | None:
    if cause is None or cause.kind is not Kind.FLAG_CHANGES_IR or not (cause.site and cause.switch):
        return None
    return [cause.switch.partition("=")[0], cause.site.partition(":")[0], witness.stage]
