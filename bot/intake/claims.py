"""Reads what the reporter says happens: the quoted error, the quoted output, and the kind of complaint."""

import re
from collections.abc import Iterator, Sequence

from repro_runners.model import Claim, Complaint, QuotedError, Script
from repro_runners.toolchains import Toolchain

from . import prose
from .complaints import complaints_in
from .segments import Form, Segment
from .text import unescape

_EXCEPTION = re.compile(
    r"(?:E {2,}+)?(?:\w{1,40}\.){0,8}((?:[A-Z]\w{0,60})?(?:Error|Exception|Failure)|OpNotImplemented"
    r"|OutOfResources)(?::(.*))?"
)
_NATIVE_ERROR = re.compile(r"(?:Check failed: |Assertion [`'\"]|LLVM ERROR: |INTERNAL ASSERT FAILED|\berror: ).+")
_NAMED_IN_PROSE = re.compile(
    r"\b(?:raises?|throws?|gets?|got|with|gives|hits?) (?:an? |the )?(?:\w{1,40}\.){0,8}([A-Z]\w{1,60}Error)\b"
)
_NATIVE_CRASH = re.compile(
    r"Segmentation fault|Segfault|SIGSEGV|SIGABRT|core dumped|^Aborted|Bus error|Illegal instruction", re.M
)
_EXPECTED = re.compile(r"expect|should|supposed|\bright\b|\bcorrect(?:ly)?\b|\bworks\b|\bfine\b|\bwant", re.I)
_ACTUAL = re.compile(r"\bactual|\bbut\b|instead\b(?! of)|\byet\b|however|incorrect|unexpected", re.I)
_PRINTED = re.compile(r"\b(?:prints?|printed|outputs?|shows?|says|gives?|get|got|returns?|see)\b[\w :]{0,16}$", re.I)
_ABOUT_MACHINE = re.compile(r"environment|versions?\b|pip list|conda list|numba -s|system info|nvidia-smi", re.I)
_MAX_ITEMS = 20


def read_claim(
    segments: Sequence[Segment], loose: list[list[str]], scripts: Sequence[Script], toolchain: Toolchain
) -> Claim:
    code = "\n".join(text for script in scripts for text in script.sources)
    errors: list[QuotedError] = []
    outputs = list(loose)
    expected: list[str] = []
    fragments: list[str] = []
    for index, segment in enumerate(segments):
        if segment.form in (Form.OUTPUT, Form.SHELL):
            lead = prose.lead_in(segments, index).rpartition("\n")[2]
            found = list(_errors(segment.lines, toolchain))
            if _is_expected(lead) and not _NATIVE_CRASH.search(segment.text):
                expected += segment.lines if segment.form is Form.OUTPUT else []
                errors += found if segment.form is Form.SHELL else []
            elif found:
                errors += found
            elif segment.form is Form.OUTPUT and not segment.name and not _ABOUT_MACHINE.search(lead):
                outputs.append(segment.lines)
        elif segment.form is Form.PROSE:
            heading = ""
            for line in segment.lines:
                heading = line if line.lstrip().startswith(("#", "**")) else heading
                if not _is_expected(heading):
                    errors += _errors([line], toolchain, in_prose=True)
                for before, span in prose.inline_code(line):
                    if _is_expected(before):
                        expected.append(span)
                    elif found := list(_errors([span], toolchain)):
                        errors += found
                    elif _PRINTED.search(before):
                        outputs.append([span])
                    elif len(fragments) < _MAX_ITEMS and span not in code:
                        fragments.append(span)
    sentences = "\n".join(segment.text for segment in segments if segment.form is Form.PROSE)
    complaints = complaints_in(sentences)
    if any(_NATIVE_CRASH.search(segment.text) for segment in segments if segment.form in (Form.OUTPUT, Form.SHELL)):
        complaints.add(Complaint.CRASHES)
    if not errors:
        named = (found for found in _NAMED_IN_PROSE.finditer(sentences.replace("`", "")))
        errors = [
            QuotedError(type=found[1])
            for found in named
            if not _is_expected(found.string[max(0, found.start() - 40) : found.start()])
        ]
    # A bare name, as in a title, says less than the same error quoted in full.
    worded = {error.type for error in errors if error.message}
    return Claim(
        complaints=frozenset(complaints),
        errors=tuple(dict.fromkeys(error for error in errors if error.message or error.type not in worded))[
            :_MAX_ITEMS
        ],
        outputs=tuple(
            tuple(map(unescape, lines[:200])) for lines in outputs if not _NATIVE_CRASH.search("\n".join(lines))
        )[:_MAX_ITEMS],
        expected=tuple(expected[:200]),
        fragments=tuple(dict.fromkeys(fragments)),
    )


def _is_expected(lead: str) -> bool:
    """Whether the words before a quote end by speaking of what should happen."""
    wished = [found.end() for found in _EXPECTED.finditer(lead)]
    return bool(wished) and not _ACTUAL.search(lead, wished[-1]) and ". " not in lead[wished[-1] :]


def _errors(lines: Sequence[str], toolchain: Toolchain, in_prose: bool = False) -> Iterator[QuotedError]:
    filled = [unescape(line.strip()[:1000]) for line in lines if line.strip()]
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if exception := _EXCEPTION.fullmatch(line):
            kind, message = exception[1], (exception[2] or "").strip().removeprefix(f"{exception[1]}:").strip()
            if message.startswith("Traceback") or (kind in ("Error", "Exception") and not message):
                continue  # the words that matter come further down
            if toolchain.error_preamble and re.fullmatch(toolchain.error_preamble, message) and len(following) > 8:
                message += "\n" + following
            yield QuotedError(type=kind, message=message.rstrip(". …"))
        elif (native := _NATIVE_ERROR.search(line)) and not (
            in_prose and (native[0].startswith("error") or "`" in line[: native.start()])
        ):
            yield QuotedError(message=native[0])
