"""Finds what a sentence quotes: in backticks, in quotation marks that may never close, or after a cue."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.intake.markup import clauses

from . import roles

_MARKED = re.compile(
    r"(?<!`)`++(?P<code>[^`\n]{1,2000}+)`++"
    r"|(?<![^ (:*])(?:\"(?P<double>[^\"\n]{1,2000}+)\"|'(?P<single>(?:[^'\n]|(?<=\w)'(?=[a-z])){1,300}+)'(?!\w)"
    r"|[\"`](?P<open>[^\"`\n]{1,2000}+)(?=$|`))"
)
_ARRAY = re.compile(r"(?:array|tensor)?\(?\[[-+\d\[ ](?:[-+\d.,e\[\] ]|nan|inf){0,500}(?<=\])\)?")
_VALUE = re.compile(r"\d|\b(?:True|False|None|nan|inf)\b")
_WORDY = re.compile(r"\b(?:an?|the|of|on|if|for|to|when|with|that|which|than|as|here|times|or|and)\b|[`\"]", re.I)
_BARE_END = re.compile(r",? \(?(?=(?:instead of|rather than|expected|should|want(?:ed)?|got|not)\b)", re.I)
_REACH = 200
_MAX_LINE = 4000


class Quote(NamedTuple):
    before: str
    text: str
    is_code: bool = False


def quotes_in(line: str, is_terse: bool = False) -> Iterator[Quote]:
    """`is_terse` is for a comment on a `print`, where a bare value is a quote. In prose it may be a paraphrase."""
    line, position = line[:_MAX_LINE], 0
    for found in _MARKED.finditer(line):
        yield from _bare(line, position, found.start(), is_terse)
        text = _first_clause(found["open"]) if found["open"] else found[found.lastgroup or 0]
        yield Quote(_before(line, found.start()), text.strip(), bool(found["code"]))
        position = found.start() + len(text) if found["open"] else found.end()
    yield from _bare(line, position, len(line), is_terse)


def without_quotes(line: str) -> str:
    """The reporter's own words, with a stand-in for each quote."""
    return _MARKED.sub("QUOTE", line)


def is_value(text: str) -> bool:
    return bool(_VALUE.search(text)) and not _WORDY.search(text)


def _bare(line: str, start: int, end: int, is_terse: bool) -> Iterator[Quote]:
    for cue in roles.CUE.finditer(line, start, end):
        rest = line[cue.end() : min(end, cue.end() + 600)]
        if array := _ARRAY.match(rest):
            yield Quote(_before(line, cue.end()), array[0])
        elif (is_terse or ":" in cue[0]) and not roles.CUE.match(rest) and is_value(text := _first_clause(rest)):
            yield Quote(_before(line, cue.end()), text)


def _first_clause(text: str) -> str:
    clause = _BARE_END.split(clauses.around(text, 0, 0, len(text))[1], maxsplit=1)[0].rstrip(" ,")
    return clause.removesuffix(")") if clause.count(")") > clause.count("(") else clause


def _before(line: str, position: int) -> str:
    return line[max(0, position - _REACH) : position]
