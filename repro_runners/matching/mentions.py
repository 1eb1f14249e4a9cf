"""Searches a report for a run's own lines. No wording can make it find one that is not there."""

import functools
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

from rapidfuzz import fuzz

from repro_runners.model import Claim, QuotedError, Script, StepResult
from repro_runners.toolchains import Toolchain

from .failures import gist, native_errors, native_functions, printed_tracebacks
from .output import spaced
from .values import values_in

_SIMILAR = 85
_WORD = re.compile(r"[a-z_]\w+")
_PLACE = re.compile(r"\b\d{1,4}:\d{1,4}\b")
_MIN_TELLING = 24
"""A shorter message could be in a sentence by chance."""
_MIN_PIECE = 12
_MAX_LINES = 200
_SIGNAL_WORDS = {
    "SIGSEGV": r"SIGSEGV|[Ss]egmentation fault",
    "SIGABRT": r"SIGABRT|\bAborted\b|Abort trap",
    "SIGBUS": r"SIGBUS|Bus error",
    "SIGILL": r"SIGILL|Illegal instruction",
    "SIGFPE": r"SIGFPE|Floating.point exception",
}
_FAULTHANDLER_FRAME = re.compile(r'most recent call first\):\s+File "([^"\n]{1,300})", line \d+ in (\S{1,200})')
_QUOTED_FRAME = re.compile(r'(?m)(?:", line \d+, in (\S{1,200}) *\n|^ *+-++>(?: *+\d+)?)[ \t]+([^\n]{1,400})')


class Quoting(IntEnum):
    """How much of a failure a report has."""

    NOTHING = 0
    TYPE = 1
    MESSAGE = 2


class Mentions:
    """What one report says, with the parts that it only wishes for kept apart."""

    def __init__(self, claim: Claim, script: Script, toolchain: Toolchain) -> None:
        self._claim, self._toolchain = claim, toolchain
        blocks = (*claim.outputs, *(step.quoted for step in script.steps))
        self._shown = {spaced(line) for block in blocks for line in block}
        self._wished = {spaced(line) for line in claim.expected}
        self._text = "\n".join([claim.text, *claim.fragments, *self._shown])
        self._code = {gist(line) for text in script.sources for line in text.split("\n")}

    @functools.cached_property
    def _gist(self) -> str:
        return gist(self._text)

    @functools.cached_property
    def _plain(self) -> str:
        return spaced(self._text)

    def lines_among(self, lines: Iterable[str]) -> list[str]:
        """Those that the report has, other than as what it wants."""
        candidates = [(line, spaced(line)) for line in list(lines)[:_MAX_LINES] if line.strip()]
        return [
            line
            for line, plain in candidates
            if plain in self._shown or (len(plain) >= 8 and plain not in self._wished and plain in self._plain)
        ]

    def has_fragment_of(self, lines: Sequence[str]) -> bool:
        """Whether a piece of inline code in the prose is in one of the lines."""
        pieces = [*self._claim.fragments, *(block[0] for block in self._claim.outputs if len(block) == 1)]
        return any(len(piece) > 3 and piece in line for piece in pieces for line in lines[:_MAX_LINES])

    def misses(self, lines: Sequence[str]) -> bool:
        """Whether it quotes a piece of these lines, which a run lacks. Its script's own words do not count."""
        pieces = [*self._claim.fragments, *self._wished, *self._shown][:_MAX_LINES]
        telling = [one for one in pieces if len(one) >= _MIN_PIECE and not any(gist(one) in at for at in self._code)]
        return any(spaced(piece) in line for line in map(spaced, lines[:_MAX_LINES]) for piece in telling)

    def has_value_of(self, lines: Sequence[str]) -> bool:
        """Whether a line, or a number in one, stands anywhere in the report."""
        without_versions = re.sub(r"\d+(?:\.\d+){2}\w*", "", self._text)
        known = {value for line in without_versions.split("\n") for value in values_in(line)}
        printed = {value for line in lines[:_MAX_LINES] for value in values_in(line)}
        return bool(self.lines_among(lines)) or not known.isdisjoint(printed)

    def quoting(self, result: StepResult) -> Quoting:
        """Paths, numbers and an exception's class change between builds, so they need not agree."""
        if any(map(self._has_message, self._telling_lines(result))) or self._names_crash_site(result):
            return Quoting.MESSAGE
        found = max((self._quoting(error, result) for error in self._claim.errors), default=Quoting.NOTHING)
        return Quoting.MESSAGE if found is Quoting.TYPE and self._has_piece_of_message(result) else found

    def has_stack_of(self, result: StepResult) -> bool:
        """Whether a traceback that stops before its exception starts at our statement, and goes our way from there."""
        statement = result.statement.source if result.statement else ""
        theirs = _QUOTED_FRAME.findall(self._claim.text)[:_MAX_LINES]
        statements = [gist(line) for _, line in theirs]
        if self._claim.errors or result.error is None or not statement or gist(statement) not in statements:
            return False
        start = statements.index(gist(statement))
        functions = {function for function, _ in theirs[start + 1 :] if function}
        ours = {frame.function for frame in (*result.frames, *result.error.origin)}
        return 2 * len(functions & ours) >= len(functions)

    def tells_of_other_stack(self, result: StepResult) -> bool:
        """Whether a quoted traceback goes through lines of the script, and ours through none of them."""
        theirs = {gist(line) for _, line in _QUOTED_FRAME.findall(self._claim.text)[:_MAX_LINES]} & self._code - {""}
        frames = (*result.frames, *(result.error.origin if result.error else ()))
        return bool(theirs) and theirs.isdisjoint(gist(frame.source) for frame in frames)

    def _has_piece_of_message(self, result: StepResult) -> bool:
        """A piece that is in the script too would be in many errors about that script."""
        said = result.error.message[:4000] if result.error else ""
        pieces = (piece for piece in self._claim.fragments if len(piece) >= _MIN_PIECE and piece in said)
        return any(not any(gist(piece) in line for line in self._code) for piece in pieces)

    def printed_errors(self, result: StepResult) -> list[str]:
        """The lines of a run that ended well which are an error or a warning that the report quotes."""
        lines = result.output[-40_000:].split("\n")
        wanted = [line for error in self._claim.errors for line in self._quoted_lines(error)]
        errors = [line for line in lines if any(_is_in(quoted, gist(line[:2000])) for quoted in wanted)]
        warnings = [
            line for line in lines if self._speaks_of_warnings and self._has_message(line.partition("Warning: ")[2])
        ]
        tracebacks = [line for lines in printed_tracebacks(result) if self._has_traceback(lines) for line in lines[-3:]]
        return list(dict.fromkeys([*errors, *warnings, *tracebacks]))[:8]

    @functools.cached_property
    def _speaks_of_warnings(self) -> bool:
        """Outside its quotes. A log of any run, good or bad, is full of warnings that nobody complains of."""
        lines = (line for line in self._claim.text.split("\n") if spaced(line) not in self._shown)
        return any("warn" in line.lower() and not re.search(r"\w+Warning: |warn\(", line) for line in lines)

    def _has_traceback(self, lines: Sequence[str]) -> bool:
        """A report may stop before the exception. With no other error quoted, the lines that lead to it will do."""
        own = [line for line in self._own_words(lines) if not line.startswith(("Traceback", "File "))]
        return self._has_message(lines[-1]) or (not self._claim.errors and len(self.lines_among(own[:4])) > 1)

    def _names_crash_site(self, result: StepResult) -> bool:
        """Whether it has our signal, and the native function that the signal came in, in any spelling."""
        names = [_letters(name.rpartition("::")[2]) for name in native_functions(result.stderr)[:1]]
        said, code = _letters(self._text), _letters("".join(self._code))
        return result.detail in self.signals and any(
            len(name) > 8 and name in said and name not in code for name in names
        )

    @functools.cached_property
    def signals(self) -> set[str]:
        """Those that the report has the shell's own words for."""
        return {name for name, words in _SIGNAL_WORDS.items() if re.search(words, self._text)}

    def tells_of_other_crash(self, result: StepResult) -> bool:
        """Whether the report names another signal, or shows a stack that ours does not agree with."""
        if self.signals and result.detail not in self.signals:
            return True
        theirs, ours = native_functions(self._text), native_functions(result.stderr)
        if theirs and ours:
            return set(theirs).isdisjoint(ours[:3])
        frame = _FAULTHANDLER_FRAME.search(self._text)
        if not frame or not result.stack:
            return False
        in_library = bool(
            re.search(self._toolchain.errors.own_files, frame[1].replace("\\", "/").partition("-packages")[2])
        )
        return result.stack[-1].function != frame[2] if in_library else not result.stack[-1].in_script

    def _has_message(self, line: str) -> bool:
        text = gist(line[:300])
        return len(text) >= _MIN_TELLING and text in self._gist and not any(text in gist(w) for w in self._wished)

    def _telling_lines(self, result: StepResult) -> list[str]:
        """The first line of each message that is neither a preamble nor a line of the script."""
        error = result.error
        messages = [error.message, *(link.partition(": ")[2] for link in error.chained[-1:])] if error else []
        firsts = [self._own_words(message.split("\n")[:40])[:1] for message in messages]
        # A long error is often pasted from its end. Many end alike, so that counts only where no start is quoted.
        last = [] if self._claim.errors or not error else self._own_words(error.message.split("\n")[-4:])[-1:]
        return [*(line for first in firsts for line in first), *last, *native_errors(result)[:2]]

    def _own_words(self, lines: Sequence[str]) -> list[str]:
        preamble = self._toolchain.errors.preamble or "(?!)"
        return [line for line in lines if gist(line) not in self._code | {""} and not re.fullmatch(preamble, line)]

    def _quoted_lines(self, quoted: QuotedError) -> list[str]:
        return [gist(line[:300]) for line in self._own_words(quoted.message.splitlines())]

    def _quoting(self, quoted: QuotedError, result: StepResult) -> Quoting:
        error, lines = result.error, self._quoted_lines(quoted)
        texts = [str(error), *error.chained] if error else []
        printed = (result.stdout[-20_000:], result.stderr[-20_000:])
        said = gist("\n".join([*texts, *native_errors(result)[:20], *printed]))
        if lines:
            return Quoting.MESSAGE if 2 * sum(_is_in(line, said) for line in lines) > len(lines) else Quoting.NOTHING
        if error is None or not _is_in(gist(quoted.message), said):
            return Quoting.NOTHING
        place = _PLACE.search(quoted.message)
        if place and place[0] not in "\n".join(texts):  # one type of error may wrap all others, and say only where
            return Quoting.NOTHING
        if not error.message.strip():  # then the type and the line that raised it are all there is to quote
            if any(self._has_message(frame.source) for frame in error.frames[-1:]):
                return Quoting.MESSAGE
            if error.type != "AssertionError":  # a native error's class is often lost on its way to Python
                return Quoting.TYPE
        types = (error.type, *error.bases[:1], *(link.partition(":")[0] for link in error.chained))
        return Quoting.TYPE if quoted.type in types else Quoting.NOTHING


def is_bare_traceback(lines: Sequence[str]) -> bool:
    """It is cut before its first frame, so it says that the script fails and no more."""
    return any("Traceback (most" in line for line in lines[:2]) and not _QUOTED_FRAME.search("\n".join(lines))


def _is_in(line: str, said: str) -> bool:
    """Two errors of one compiler often differ in a single name, so the words count as well as the letters."""
    if not line:
        return True
    if len(said) < len(line) or fuzz.partial_ratio(line, said) < _SIMILAR:
        return False
    words = _WORD.findall(line)
    return sum(word not in said for word in words) <= len(words) // 12


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9\n]", "", text.lower())
