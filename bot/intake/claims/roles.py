"""Tells from the words before a quote whether it is what the reporter got, what they wanted, or neither."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from bot.intake.markup import clauses, prose
from bot.intake.markup.segments import Form, Segment
from bot.intake.python.python_lines import IMPORT


class QuoteRole(Enum):
    GOT = auto()
    WANTED = auto()
    OTHER = auto()
    """It is of another run than the one complained of, or is said not to happen."""
    UNSAID = auto()


_SHOWS = (
    r"(?:print(?:s|ed|ing)?|outputs?|shows?|showed|says?|gives?|gave|gets?|getting|got|returns?|returned|yields?"
    r"|produces?|produced|displays?|emits?|(?:I|we|to|should) see|saw|results?(?: in)?|actual|observed)"
)
_WISHES = r"(?:expect\w*+|should|supposed|ought|want(?:ed)?|desired|instead of|rather than|right|correct(?:ly)?)"
_FILLER = (
    r"(?:[ :,=*]++(?:is|was|be|to|it|me|only|just|out|the|a|this|line|text|value|answer|instead|exactly"
    r"|behaviou?r)\b)*+[ :=*]*+"
)
CUE = re.compile(rf"\b(?:{_SHOWS}|{_WISHES})\b{_FILLER}", re.I)
"""Words that a quote may follow directly."""
_ENDS_IN_CUE = re.compile(rf"{CUE.pattern}$", re.I)
_WISH = re.compile(rf"\b{_WISHES}\b", re.I)
_NOT_A_WISH = re.compile(
    r"(?:\bnot|n't) (?:\w{1,8} ){0,3}?(?:expect|right|correct|want)\w*+|\bright (?:now|after|before|away)\b", re.I
)
_TELLS = re.compile(
    rf"\b(?:{_SHOWS}|has|have|contains?|reads?|becomes?|generat\w++|comes? out|ends?|happens?|seen?|dump\w*+|logs?"
    r"|look(?:s|ed)? like|wrong|incorrect|unexpected|run(?:ning)?)\b",
    re.I,
)
_TURNS = re.compile(r"\b(?:actual(?:ly)?|but|instead(?! of)|yet|however|observed|(?:I|we|and) (?:get|got|see))\b", re.I)
_DENIES = re.compile(r"(?:\bnever|\bnot|n't|\bno longer|\bcannot) (?:\w{1,8} )?$", re.I)
_ANOTHER_RUN = re.compile(
    r"\b(?:without|used to|previously|for (?:comparison|reference)|(?:plain|pure|regular) python|py_func|workaround"
    r"|(?:if|when|after) (?:I |you |we )?(?:remov|drop|disabl|comment|replac|downgrad)\w*+"
    r"|(?:numpy|c?python|(?:py)?torch|onnx ?runtime|eager(?: mode)?) (?:gives|returns|prints|says|produces))\b",
    re.I,
)
_WISHFUL_HEADING = re.compile(r"\W*+(?:expected|desired|what (?:\w++ ){1,2}expect)(?!.*(?:actual|observed))", re.I)
_SENTENCE_END = re.compile(r"(?<=[\w`)\"'])[.!?] (?=\S)")
_CONTRAST = re.compile(r"\b(?=(?:but|whereas|while|however|yet)\b)|;|, (?=(?:and )?with\b)| and (?=with\b)", re.I)


def of_block(lead: str, under_wish: bool) -> QuoteRole:
    """`lead` is the line above the block, and `under_wish` whether the section is about what should happen."""
    sentences = _SENTENCE_END.split(_NOT_A_WISH.sub("wrong", lead))
    last = _CONTRAST.split(sentences[-1])[-1]
    wish = max((found.end() for found in _WISH.finditer(last)), default=0)
    if wish and not _TURNS.search(last, wish):
        is_denied = re.match(r"(?:n't| not| never)\b", last[wish:])
        return QuoteRole.OTHER if is_denied else QuoteRole.WANTED
    if _ANOTHER_RUN.search(last) or clauses.says_all_is_well(last):
        return QuoteRole.WANTED if under_wish else QuoteRole.OTHER
    if _TURNS.search(last):
        return QuoteRole.GOT
    if under_wish:
        return QuoteRole.WANTED
    return QuoteRole.GOT if _TELLS.search(last) else QuoteRole.UNSAID


def of_inline(before: str, under_wish: bool) -> QuoteRole:
    """A sentence holds code and names too, so a quote in one has a role only right after a cue."""
    cue = _ENDS_IN_CUE.search(before[-80:])
    if not cue:
        return QuoteRole.UNSAID
    role = of_block(re.sub(r"\b(should|ought)n't", r"\1 not", before), under_wish)
    if role in (QuoteRole.GOT, QuoteRole.WANTED) and _DENIES.search(cue.string[: cue.start()]):
        # What "never prints" is wished for, and what "should not print" is not.
        is_missed = role is QuoteRole.GOT and not _WISH.match(cue[0])
        return QuoteRole.WANTED if is_missed else QuoteRole.OTHER
    return role


def sections(segments: Sequence[Segment]) -> Iterator[tuple[Segment, str]]:
    """Each segment with the heading that it stands under. Prose is cut at its headings."""
    heading = ""
    for segment in segments:
        if segment.form is not Form.PROSE:
            # What follows a script is about that script, wherever a template made the reporter put it.
            heading = "" if segment.form is Form.PYTHON and IMPORT.search(segment.text) else heading
            yield segment, heading
            continue
        start = 0
        for index, line in enumerate(segment.lines):
            if prose.is_heading(line):
                yield Segment(Form.PROSE, segment.lines[start:index]), heading
                start, heading = index, line[:200]
        yield Segment(Form.PROSE, segment.lines[start:]), heading


def is_wishful(heading: str) -> bool:
    return bool(_WISHFUL_HEADING.match(heading))


def is_factual(heading: str) -> bool:
    """Whether a block under it is output even where no sentence says so."""
    return of_block(heading, False) is QuoteRole.GOT
