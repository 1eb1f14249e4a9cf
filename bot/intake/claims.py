"""Reads what the reporter says happens: the quoted error, the quoted output, and the kind of complaint."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from repro_runners.model import Claim, Complaint, QuotedError, Script
from repro_runners.toolchains import Toolchain

from . import prose, shell
from .comments import comments_of
from .complaints import complaints_in
from .errors import named_errors, quoted_errors
from .outputs import NATIVE_CRASH, quotable
from .segments import Form, Segment, text_of
from .transcripts import printed_lines

_EXPECTED = re.compile(
    r"expect|should|supposed|ought|\b(?:right|correct|correctly|works|fine|want|wanted|instead of|rather than)\b", re.I
)
_ACTUAL = re.compile(
    r"\b(?:actual|but\b|instead\b(?! of)|yet\b|however|incorrect|observed|(?:I|we|and) (?:get|got|see)\b)|\. ", re.I
)
_NOT_A_WISH = re.compile(r"unexpected|(?:not|n't) (?:\w{1,8} )?(?:expect|right|correct|fine|want)\w*+", re.I)
_PRINTED = re.compile(
    r"\b(?:prints?|printed|outputs?|shows?|says|gives?|gets?|got|returns?|yields?|(?:I|we) see|result is)\b"
    r"(?: (?:is|me|only|just|out|the|a|line|value))*+[ :]*+$",
    re.I,
)
_NEGATED = re.compile(r"(?:never|not|n't|no longer) (?:\w{1,8} )?$", re.I)
_ABOUT_MACHINE = re.compile(
    r"^\W*+(?:\w++ )?(?:environment|versions?|set-?up)\b|pip (?:list|freeze)|conda list|system info|nvidia-smi", re.I
)
_OWN_WORDS = re.compile(r"^ *+[a-z#]|\b(?:I|[Mm]y|[Ww]e)\b")
_NO_OUTPUT = re.compile(r"[A-Z_][A-Z0-9_]++=\S*+|[\w-]++==\S++|[\w./-]+\.py")
_MAX_ITEMS = 20
_MAX_LINES = 200


def read_claim(
    segments: Sequence[Segment], loose: Sequence[tuple[str, ...]], scripts: Sequence[Script], toolchain: Toolchain
) -> Claim:
    """`loose` is the output in transcripts that belongs to no single step."""
    quotes = _Quotes(toolchain, "\n".join(text for script in scripts for text in script.sources), outputs=list(loose))
    for index, segment in enumerate(segments):
        if segment.form is Form.PROSE:
            quotes.read_prose(segment.lines)
        elif segment.form is Form.SHELL:
            quotes.add_errors(printed_lines(segment.lines))
        elif segment.form is Form.OUTPUT and not segment.name:
            quotes.read_output(segment.lines, prose.lead_in(segments, index).rpartition("\n")[2])
    comments = comments_of(segments)
    if not quotes.errors:
        quotes.add_errors(comments.split("\n"))
    complaints = complaints_in(text_of(segments, Form.PROSE)) or complaints_in(comments)
    if NATIVE_CRASH.search(text_of(segments, Form.OUTPUT, Form.SHELL)):
        complaints.add(Complaint.CRASHES)
    return Claim(
        complaints=frozenset(complaints),
        errors=_most_telling(quotes.errors or quotes.named),
        outputs=tuple(lines for lines in dict.fromkeys(quotes.outputs) if _is_output(lines))[:_MAX_ITEMS],
        expected=tuple(quotes.expected[:_MAX_LINES]),
        fragments=tuple(dict.fromkeys(quotes.fragments)),
    )


@dataclass
class _Quotes:
    toolchain: Toolchain
    code: str
    outputs: list[tuple[str, ...]]
    errors: list[QuotedError] = field(default_factory=list)
    named: list[QuotedError] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    heading: str = ""
    spans_left: int = 50 * _MAX_ITEMS
    """Each span is looked for in the whole script."""

    def add_errors(self, lines: Sequence[str]) -> bool:
        found = list(itertools.islice(quoted_errors(lines, self.toolchain), _MAX_LINES))
        self.errors += found
        return bool(found)

    def read_output(self, lines: list[str], lead: str) -> None:
        text = "\n".join(lines)
        # Nobody wishes for a crash or a traceback, whatever heading it stands under.
        if self._is_wished(lead) and not NATIVE_CRASH.search(text) and "Traceback (most" not in text:
            self.expected += quotable(lines)
        elif not self.add_errors(lines) and not _ABOUT_MACHINE.search(lead):
            self.outputs.append(quotable(lines))

    def read_prose(self, lines: list[str]) -> None:
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            if not line:
                continue
            if prose.is_heading(line):
                self.heading = line[:200]
            for before, span in prose.inline_code(line):
                self._read_span(before, span)
            if not self._is_wished("") or _ACTUAL.search(line):
                self._read_errors(line, following)

    def _read_errors(self, line: str, following: str) -> None:
        """An error that starts inside a code span has been read with the span."""
        outside = line if "Assertion `" in line else line.partition("`")[0]
        if any(quoted_errors([outside], self.toolchain)):
            lines = [line] if _OWN_WORDS.search(following) else [line, following]
            self.errors += itertools.islice(quoted_errors(lines, self.toolchain), 1)
        self.named += [error for before, error in named_errors(line) if not _is_expected(before)]

    def _read_span(self, before: str, span: str) -> None:
        self.spans_left -= 1
        if self.spans_left < 0 or not span or shell.is_command(span) or _NO_OUTPUT.fullmatch(span):
            return
        printed = _PRINTED.search(before)
        if printed and _NEGATED.search(before[: printed.start()]):
            self.expected.append(span)
        elif _is_expected(before):
            self.expected += [span] if printed or span not in self.code else []
        elif self.add_errors([span]):
            return
        elif printed:
            self.outputs.append((span,))
        elif len(self.fragments) < _MAX_ITEMS and span not in self.code:
            self.fragments.append(span)

    def _is_wished(self, lead: str) -> bool:
        under_wish = self.heading.strip("#*_ ").lower().startswith("expected") and "actual" not in self.heading.lower()
        return _is_expected(lead) or (under_wish and not _ACTUAL.search(lead))


def _is_expected(lead: str) -> bool:
    """Whether the words before a quote end by speaking of what should happen."""
    lead = _NOT_A_WISH.sub("but", lead)
    wished = [found.end() for found in _EXPECTED.finditer(lead)]
    return bool(wished) and not _ACTUAL.search(lead, wished[-1])


def _is_output(lines: tuple[str, ...]) -> bool:
    return bool(lines) and not NATIVE_CRASH.search("\n".join(lines))


def _most_telling(errors: Iterable[QuotedError]) -> tuple[QuotedError, ...]:
    """A bare name, as in a title, says less than the same error quoted in full."""
    distinct = dict.fromkeys(errors)
    worded = {error.type for error in distinct if error.message}
    return tuple(error for error in distinct if error.message or error.type not in worded)[:_MAX_ITEMS]
