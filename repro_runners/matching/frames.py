"""Whose frame raised an exception, and was it meant to?"""

import re

from repro_runners.model import Frame, Raised
from repro_runners.toolchains import Toolchain


def is_diagnostic(error: Raised, toolchain: Toolchain) -> bool:
    """Of a type that is meant for users, and with no sign of a slip inside."""
    names = "\n".join(f"{name}: {error.message}" for name in (error.type, *error.bases[:1]))
    return bool(re.search(toolchain.errors.diagnostics, names)) and not re.search(toolchain.errors.internal, str(error))


def is_explicit_check(error: Raised, toolchain: Toolchain) -> bool:
    """Whether the first exception of the chain was raised on purpose, with a message. Its type is no proof."""
    frames = error.origin or error.frames
    if not frames or not error.message.strip() or re.search(toolchain.errors.internal, str(error)):
        return False
    last = frames[-1]
    if last.in_script or not _is_compilers(last, toolchain):  # native code, or the parser running the script's text
        return is_diagnostic(error, toolchain)
    if last.source.startswith("assert"):
        return is_diagnostic(error, toolchain) and not wraps_bare_assert(error)
    return last.source.startswith("raise") and error.type != "AssertionError"


def wraps_bare_assert(error: Raised) -> bool:
    """The first exception of the chain is an `assert` with no text, so the last can only say where it happened."""
    first = "".join(error.chained[-1:])
    return first.startswith("AssertionError: (no text)") and not any(frame.in_script for frame in error.origin[-1:])


def compiler_functions(error: Raised, toolchain: Toolchain) -> list[Frame]:
    """The compiler's own Python frames below the script's last, one for each function, outermost first."""
    frames = [*error.frames, *error.origin]
    start = max((index for index, frame in enumerate(frames) if frame.in_script), default=0)
    own = (frame for frame in frames[start:] if _is_compilers(frame, toolchain))
    return list({(frame.file, frame.function): frame for frame in own}.values())


def passes_through(error: Raised, pattern: str) -> bool:
    return any(re.search(pattern, place(frame)) for frame in (*error.frames, *error.origin))


def place(frame: Frame) -> str:
    return f"{frame.file}:{frame.function}"


def _is_compilers(frame: Frame, toolchain: Toolchain) -> bool:
    is_own = frame.file.endswith(".py") and re.search(toolchain.errors.own_files, frame.file) and not frame.in_script
    return bool(is_own) and not re.search(toolchain.errors.plumbing, place(frame))
