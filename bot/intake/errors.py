"""Finds the errors that a report quotes."""

import re
from collections.abc import Iterator, Sequence

from repro_runners.model import QuotedError
from repro_runners.toolchains import Toolchain

_EXCEPTION = re.compile(
    r"(?:E {2,}+)?(?:\w{1,40}+\.){0,8}((?:[A-Z]\w{0,60})?(?:Error|Exception|Failure|NotImplemented)"
    r"|(?<=\.)[A-Z][a-z]\w{1,60}+(?<!Warning)(?=: ))(?::(.*))?"
)
# A compiler's `error:` starts the line or follows a place; "max error: 0.5" is a result.
_NATIVE = re.compile(
    r"(?:Check failed: |Assertion [`'\"]|LLVM ERROR: |INTERNAL ASSERT FAILED|(?:^|(?<=: ))error: (?![-\d])).+"
)
_NAMED = re.compile(
    r"\b(?:rais(?:es?|ed|ing)|throws?|gets?|got|getting|with|gives|hits?|causes|triggers|in) (?:an? |the |this )?"
    r"(?:(?:empty|blank|bare) )?(?:\w{1,40}+\.){0,8}([A-Z]\w{1,60}Error)\b"
)
_MAX_LINE = 1000


def quoted_errors(lines: Sequence[str], toolchain: Toolchain) -> Iterator[QuotedError]:
    filled = [line.strip()[:_MAX_LINE] for line in lines if line.strip()]
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if exception := _EXCEPTION.fullmatch(line):
            kind = exception[1]
            message = (exception[2] or "").strip().removeprefix(f"{kind}:").strip()
            if message.startswith("Traceback") or (kind in ("Error", "Exception") and not message):
                continue  # the words that matter come further down
            if toolchain.error_preamble and re.fullmatch(toolchain.error_preamble, message) and len(following) > 8:
                message += "\n" + following
            yield QuotedError(type=kind, message=message.rstrip(". …"))
        elif toolchain.error_preamble and re.fullmatch(toolchain.error_preamble, line):
            yield QuotedError(message=f"{line}\n{following}".strip())
        elif native := _NATIVE.search(line):
            yield QuotedError(message=native[0])


def named_errors(sentence: str) -> Iterator[tuple[str, QuotedError]]:
    """Errors that a sentence names and does not quote, each with the words before it."""
    plain = sentence.replace("`", "")
    for found in _NAMED.finditer(plain):
        yield plain[max(0, found.start() - 40) : found.start()], QuotedError(type=found[1])
