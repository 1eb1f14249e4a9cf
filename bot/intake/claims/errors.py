"""Finds the errors that a report quotes."""

import re
from collections.abc import Iterator, Sequence

from repro_runners.model import QuotedError
from repro_runners.toolchains import NATIVE_ERROR, Toolchain

_EXCEPTION = re.compile(
    r"(?:E {2,}+)?(?:\w{1,40}+\.){0,8}((?:[A-Z]\w{0,60})?(?:Error|Exception|Failure|NotImplemented)"
    r"|(?<=\.)[A-Z][a-z]\w{1,60}+(?<!Warning)(?=: ))(?::(.*))?"
)
# A compiler's `error:` starts the line or follows a place; "max error: 0.5" is a result.
_NATIVE = re.compile(rf"(?:{NATIVE_ERROR}|Assertion [`'\"]|(?:^|(?<=: ))error: (?![-\d])).+")
_NAMED = re.compile(
    r"\b(?:rais(?:es?|ed|ing)|throws?|gets?|got|getting|with|gives|hits?|causes|triggers|in) (?:an? |the |this )?"
    r"(?:(?:empty|blank|bare) )?(?:\w{1,40}+\.){0,8}([A-Z]\w{1,60}Error)\b"
)
_INSIDE = re.compile(r"(?<![\w.])(?:\w{1,40}+\.){0,8}([A-Z]\w{1,60}(?:Error|Exception)): (?!Traceback)(\S.*)")
_OWN_WORDS = re.compile(r"`|(?:^| )[A-Za-z]++ [a-z]++:? ")
_SETS_OFF = re.compile(r"^[\W\d]*+$|(?:: |\*\*|  )$")
_SOURCE_LINE = re.compile(r"[\"'#]|\b(?:except|raise|if|is)\b")
_MAX_LINE = 1000


def quoted_errors(lines: Sequence[str], toolchain: Toolchain, whole_lines: bool = False) -> Iterator[QuotedError]:
    """With `whole_lines`, a native error counts only where no sentence leads up to it."""
    filled = [line.strip()[:_MAX_LINE] for line in lines if line.strip()]
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if exception := _EXCEPTION.fullmatch(line):
            kind = exception[1]
            message = (exception[2] or "").strip().removeprefix(f"{kind}:").strip()
            if message.startswith("Traceback") or (kind in ("Error", "Exception") and not message):
                continue  # the words that matter come further down
            if toolchain.errors.preamble and re.fullmatch(toolchain.errors.preamble, message) and len(following) > 8:
                message += "\n" + following
            yield QuotedError(type=kind, message=message.rstrip(". …"))
        elif toolchain.errors.preamble and re.fullmatch(toolchain.errors.preamble, line):
            yield QuotedError(message=f"{line}\n{following}".strip())
        elif (native := _NATIVE.search(line)) and not (whole_lines and _OWN_WORDS.search(line[: native.start()])):
            yield QuotedError(message=native[0])


def prefixed_errors(lines: Sequence[str]) -> Iterator[QuotedError]:
    """Exceptions behind what a logger, a test runner or the script's own handler puts first."""
    for line in lines:
        if (found := _INSIDE.search(line[:_MAX_LINE])) and not _SOURCE_LINE.search(line[: found.start()]):
            yield QuotedError(type=found[1], message=found[2].rstrip(". …"))


def error_in_sentence(line: str, toolchain: Toolchain) -> tuple[str, QuotedError] | None:
    """An error with no quotation marks, and the words before it.

    Where it just runs on from the sentence, nothing tells where the reporter's words resume, so only its type is sure.
    """
    line = line[:_MAX_LINE]
    if found := _INSIDE.search(line):
        before = line[: found.start()]
        message = found[2].partition("**")[0].rstrip(". …") if _SETS_OFF.search(before) else ""
        return before, QuotedError(type=found[1], message=message)
    native = _NATIVE.search(line)
    error = next(quoted_errors([line], toolchain), None)
    return (line[: native.start()], error) if native and error and "`" not in line[: native.start()] else None


def named_errors(sentence: str) -> Iterator[tuple[str, QuotedError]]:
    """Errors that a sentence names and does not quote, each with the words before it."""
    plain = sentence.replace("`", "")
    for found in _NAMED.finditer(plain):
        yield plain[max(0, found.start() - 80) : found.start()], QuotedError(type=found[1])
