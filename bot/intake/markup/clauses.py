"""Cuts sentences into clauses, and tells whether a clause states something or only denies, wishes or wonders."""

import re

_BREAK = re.compile(
    r"\n|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.;!](?= |$)|(?<=\?)(?= |$)| -- | \u2014 "
    r"|\b(?=(?:but|however|whereas|while|yet(?= \w)|(?:al)?though|instead(?! of))\b)"
    r"|(?:,| and| where)(?= (?:and )?(?:(?:I|we|it|this|now|on|with|in|works|fine|fails|broken|crashes|got|gets?|actual"
    r"|expected|should|only)\b|\w{1,20} (?:gives|returns|prints|raises)\b))",
    re.I,
)
_IS_WELL = re.compile(r"\b(?:works?|worked|working|fine|fixed|passes|passed|ok|okay|resolved|gone|unaffected)\b", re.I)
_NOT_WELL = re.compile(
    r"(?:\bnot|n't|\bnever|no longer|\bstop\w*+) (?:\w{1,10} ){0,2}?(?:work|fine|fix|pass)\w*+", re.I
)
_NOT_SEEN = re.compile(
    r"(?:\bnot|n't|\bnever|\bcannot|\bunable to) (?:\w{1,10} ){0,2}?"
    r"(?:tr[iy]|test|check|happen|occur|reproduc|see|affect|us[ei]|have|buil[dt] from|install|on\b)"
    r"|\bno (?:problem|issue|access)|\buntested|(?:\bnot|\bunlike|\bexcept)(?: on| with| in)? $",
    re.I,
)
_UNREAL = re.compile(r"\b(?:whether|maybe|perhaps|might|may|could|would|should|will|please|plan|hope|guess)\b|\?", re.I)
_DENIES_NEXT = re.compile(
    r"(?:\b(?:no|not|never|without|neither|nor|longer)|n't)"
    r"(?: (?:even|really|actually|any|an?|the|gets?|see|causes?|raises?|throws?|gives?|seems? to|\w++,? n?or))*+ $",
    re.I,
)
_ONLY_IMAGINED = re.compile(
    r"\b(?:should\w*+|would|might|ought|(?<!as )(?<!than )expect\w*+|supposed to|whether|to (?:avoid|prevent)|used to"
    r"|instead of|rather than)\b[^,:(]*+:? ?$",
    re.I,
)
_REACH = 120


def around(text: str, start: int, end: int, reach: int = _REACH) -> tuple[str, str]:
    """The words of the same clause before and after a place in the text."""
    # The last character keeps a break from being found just because the text is cut there.
    before = _BREAK.split(text[max(0, start - reach) : start] + "\0")[-1][:-1]
    return before, _BREAK.split(text[end : end + reach], maxsplit=1)[0]


def says_all_is_well(clause: str) -> bool:
    return bool(_IS_WELL.search(_NOT_WELL.sub("", clause)))


def says_it_happens(before: str, after: str) -> bool:
    """Whether the clause around a version or a machine lets it stand as one that shows the fault."""
    clause = f"{before} {after}"
    return not (
        says_all_is_well(clause) or _NOT_SEEN.search(before) or _NOT_SEEN.search(after) or _UNREAL.search(clause)
    )


def asserts(before: str) -> bool:
    """Whether what follows these words is said to happen, and is not denied, wished for, imagined or past."""
    clause = around(before, len(before), len(before))[0]
    return not _DENIES_NEXT.search(clause) and not _ONLY_IMAGINED.search(clause)
