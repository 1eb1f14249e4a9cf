"""Reads what the reporter says happens: the quoted error, the quoted output, and the kind of complaint."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bot.intake import shell
from bot.intake.markup import clauses, prose
from bot.intake.markup.comments import Comment, comments_in
from bot.intake.markup.outputs import NATIVE_CRASH, quotable, without_marks
from bot.intake.markup.segments import Form, Segment, text_of
from bot.intake.shell.transcripts import printed_lines
from repro_runners.model import Claim, Complaint, QuotedError, Script
from repro_runners.toolchains import Toolchain

from . import roles
from .complaints import complaints_in
from .errors import error_in_sentence, named_errors, prefixed_errors, quoted_errors
from .inline_quotes import Quote, is_value, quotes_in, without_quotes
from .roles import QuoteRole

_ABOUT_MACHINE = re.compile(
    r"^\W*+(?:\w++ )?(?:environment|versions?|set-?up)\b|pip (?:list|freeze)|conda list|system info|nvidia-smi", re.I
)
_OWN_WORDS = re.compile(r"^ *+[a-z#]|\b(?:I|[Mm]y|[Ww]e)\b")
_NO_OUTPUT = re.compile(r"[A-Z_][A-Z0-9_]++=\S*+|[\w-]++==\S++|[\w./-]+\.py")
_ARROW = re.compile(r"^(?:=>|-+>) ?")
_SHOWS_SOMETHING = re.compile(r" *+print\(|[\w.]*+[(\[]")
_MAX_ITEMS = 20
_MAX_LINES = 200
_MAX_SENTENCES = 5000


def read_claim(
    segments: Sequence[Segment], loose: Sequence[tuple[str, ...]], scripts: Sequence[Script], toolchain: Toolchain
) -> Claim:
    """`loose` is the output in transcripts that belongs to no single step."""
    quotes = _Quotes(toolchain, "\n".join(text for script in scripts for text in script.sources), outputs=list(loose))
    comments: list[Comment] = []
    lead, follows_run = "", False
    for segment, heading in roles.sections(segments):
        if segment.form is Form.PROSE:
            quotes.read_prose(segment.lines, roles.is_wishful(heading))
            if last := next(filter(None, reversed(segment.lines)), ""):
                lead, follows_run = last[-400:], False
        elif segment.form is Form.OUTPUT and not segment.name:
            quotes.read_output(without_marks(segment.lines), _role(lead, heading, follows_run))
        elif segment.form in (Form.PYTHON, Form.SHELL):
            follows_run = True
            if segment.form is Form.SHELL:
                quotes.add_errors(printed_lines(segment.lines))
            else:
                comments += (comment for comment in comments_in(segment.lines) if not comment.is_documentation)
    quotes.read_comments(comments[:_MAX_SENTENCES])
    remarks = (without_quotes(comment.text) for comment in comments[:_MAX_SENTENCES])
    complaints = complaints_in(quotes.own_words) or complaints_in(remarks)
    if quotes.has_crash or NATIVE_CRASH.search(text_of(segments, Form.OUTPUT, Form.SHELL)):
        complaints.add(Complaint.CRASHES)
    return Claim(
        complaints=frozenset(complaints),
        errors=_most_telling(quotes.errors or quotes.named),
        outputs=tuple(lines for lines in dict.fromkeys(quotes.outputs) if _is_output(lines))[:_MAX_ITEMS],
        expected=tuple(quotes.expected[:_MAX_LINES]),
        fragments=tuple(dict.fromkeys(quotes.fragments)),
    )


def _role(lead: str, heading: str, follows_run: bool) -> QuoteRole:
    """A block right below a script or a command is its output, and there `lead` is about the script."""
    if follows_run:
        is_control = clauses.says_all_is_well(lead) and roles.of_block(lead, False) is not QuoteRole.GOT
        return QuoteRole.OTHER if is_control else QuoteRole.WANTED if roles.is_wishful(heading) else QuoteRole.GOT
    if _ABOUT_MACHINE.search(lead):
        return QuoteRole.OTHER
    role = roles.of_block(lead, roles.is_wishful(heading))
    return QuoteRole.GOT if role is QuoteRole.UNSAID and roles.is_factual(heading) else role


@dataclass
class _Quotes:
    toolchain: Toolchain
    code: str
    outputs: list[tuple[str, ...]]
    errors: list[QuotedError] = field(default_factory=list)
    named: list[QuotedError] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)
    fragments: list[str] = field(default_factory=list)
    own_words: list[str] = field(default_factory=list)
    """The prose, less its quotes and the sections on what should happen."""
    has_crash: bool = False
    quotes_left: int = 50 * _MAX_ITEMS
    """Each quote is looked for in the whole script."""

    def add_errors(self, lines: Sequence[str]) -> bool:
        found = list(itertools.islice(quoted_errors(lines, self.toolchain), _MAX_LINES))
        self.errors += found or itertools.islice(prefixed_errors(lines), _MAX_LINES)
        return bool(found)

    def read_output(self, lines: list[str], role: QuoteRole) -> None:
        text = "\n".join(lines)
        # Nobody wishes for a crash or a traceback, whatever heading it stands under.
        if role is QuoteRole.WANTED and not NATIVE_CRASH.search(text) and "Traceback (most" not in text:
            self.expected += quotable(lines)
        elif not self.add_errors(lines) and role is QuoteRole.GOT:
            self.outputs.append(quotable(lines))

    def read_prose(self, lines: list[str], under_wish: bool) -> None:
        for line, following in itertools.pairwise([*lines, ""]):
            if not line or len(self.own_words) >= _MAX_SENTENCES:
                continue
            is_wish = under_wish and roles.of_block(line[:400], True) is QuoteRole.WANTED
            if not is_wish and self._read_error_line(line, following):
                continue
            self._read_sentence(line, under_wish)
            self.own_words.append("" if is_wish else without_quotes(line))
            if not is_wish:
                self.named += [error for before, error in named_errors(line) if clauses.asserts(before)]

    def read_comments(self, comments: Sequence[Comment]) -> None:
        """A bare `# 42` may be what is printed or what should be, so a comment needs a cue as a sentence does."""
        if not self.errors:
            self.add_errors([comment.text for comment in comments if clauses.asserts(comment.text.partition(":")[0])])
        for code, group in itertools.groupby(comments, lambda comment: comment.code):
            lines = [_ARROW.sub("prints ", comment.text) for comment in group]
            for index, line in enumerate(lines[:_MAX_ITEMS] if _SHOWS_SOMETHING.match(code) else ()):
                role = roles.of_block(line[-400:], False) if line.endswith(":") else QuoteRole.UNSAID
                if role in (QuoteRole.GOT, QuoteRole.WANTED):
                    self._add(role, quotable(list(itertools.takewhile(_is_pasted, lines[index + 1 :]))))
                for quote in quotes_in(line, is_terse=True):
                    self._add(roles.of_inline(quote.before, False), (quote.text,))

    def _add(self, role: QuoteRole, lines: tuple[str, ...]) -> None:
        if role is QuoteRole.WANTED:
            self.expected += lines
        elif role is QuoteRole.GOT and not any(quoted_errors(lines, self.toolchain)):
            self.outputs.append(lines)

    def _read_error_line(self, line: str, following: str) -> bool:
        """Whether the line is a pasted error and no sentence."""
        if not any(quoted_errors([line], self.toolchain, whole_lines=True)):
            return False
        lines = [line] if _OWN_WORDS.search(following) else [line, following]
        self.errors += itertools.islice(quoted_errors(lines, self.toolchain), 1)
        self.has_crash |= bool(NATIVE_CRASH.search(line))
        return True

    def _read_sentence(self, line: str, under_wish: bool) -> None:
        known = len(self.errors)
        for quote in quotes_in(line) if self.quotes_left > 0 else ():
            self._read_quote(quote, under_wish)
        if len(self.errors) == known and (found := error_in_sentence(line, self.toolchain)):
            before, error = found
            if _is_reported(before, under_wish):
                (self.errors if error.message else self.named).append(error)

    def _read_quote(self, quote: Quote, under_wish: bool) -> None:
        self.quotes_left -= 1
        text = quote.text
        if not text or shell.is_command(text) or _NO_OUTPUT.fullmatch(text):
            return
        role = roles.of_inline(quote.before, under_wish)
        is_reported = role is not QuoteRole.WANTED and _is_reported(quote.before, under_wish)
        self.has_crash |= is_reported and bool(NATIVE_CRASH.search(text))
        if any(quoted_errors([text], self.toolchain)):
            self.add_errors([text] if is_reported else [])
        elif role in (QuoteRole.GOT, QuoteRole.WANTED):
            # In "use `a` instead of `b`", `b` is a piece of the script.
            if not (quote.before.rstrip().endswith((" of", " than")) and text in self.code and not is_value(text)):
                self._add(role, (text,))
        elif quote.is_code and is_reported and len(self.fragments) < _MAX_ITEMS and text not in self.code:
            self.fragments.append(text)


def _is_reported(before: str, under_wish: bool) -> bool:
    return clauses.asserts(before) and not (under_wish and roles.of_block(before, True) is QuoteRole.WANTED)


def _is_pasted(line: str) -> bool:
    return bool(line.strip()) and not line.endswith(":") and (is_value(line) or not prose.reads_as_words(line))


def _is_output(lines: tuple[str, ...]) -> bool:
    return bool(lines) and not NATIVE_CRASH.search("\n".join(lines))


def _most_telling(errors: Iterable[QuotedError]) -> tuple[QuotedError, ...]:
    """A bare name, as in a title, says less than the same error quoted in full."""
    distinct = dict.fromkeys(errors)
    worded = {error.type for error in distinct if error.message}
    return tuple(error for error in distinct if error.message or error.type not in worded)[:_MAX_ITEMS]
