"""Reads sentences such as "change `2` to `3` and run it again"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_VALUE = r"(`[^`\n]{1,200}+`|\"[^\"\n]{1,200}+\"|-?\d[\d.]{0,20}(?<!\.)|True|False)"
_GAP = r"(?:[^`\n]|`[\w./-]{1,80}\.py`){0,50}?"
_CHANGE = re.compile(
    rf"\b(?:chang|replac|edit|swap|switch|modif|updat|bump)\w{{0,4}} {_GAP}"
    rf"(?:`?(\w{{1,60}})`? (?:in \S{{1,80}} )?from )?{_VALUE} (?:in \S{{1,80}} )?(?:to|with|into|by|for|->) {_VALUE}",
    re.I,
)
_SET = re.compile(rf"\b(?:chang|set|edit|updat)\w{{0,4}} `?(\w{{1,60}})`? (?:in \S{{1,80}} )?to {_VALUE}", re.I)
_REVISES = re.compile(
    r"\b(?:chang|replac|edit|modif|updat|overwrit|swap|switch|rewrit)\w{0,4}\b|\b(?:second|new|other) version", re.I
)
_AGAIN = re.compile(
    r"\bre-?(?:run|ran|execut)|\b(?:run|ran|running|execute|start|launch)\b[^\n]{0,60}?\b(?:again|once more)\b"
    r"|\b(?:second|next) (?:run|time)\b|\bstill (?:prints?|gives?|gets?|returns?|shows?|sees?)\b",
    re.I,
)
_CURES = re.compile(r"\b(?:work-?around|it works|works fine|goes away|fixes|avoids|disappears|passes)\b", re.I)
_MAX_PROSE = 4000


@dataclass(frozen=True)
class DescribedEdit:
    old: str
    """Empty where the sentence gives only the variable."""
    new: str
    variable: str = ""

    def applied(self, text: str) -> str | None:
        """None unless there is exactly one place that it can mean."""
        assigned = re.compile(rf"^( *+{self.variable} = ).+", re.M)
        if self.variable and len(assigned.findall(text)) == 1:
            return assigned.sub(lambda line: line[1] + self.new, text)
        edges = (r"(?<![\w.])" * self.old[:1].isalnum(), r"(?![\w.])" * self.old[-1:].isalnum())
        place = re.compile(re.escape(self.old).join(edges))
        return place.sub(lambda _: self.new, text) if self.old and len(place.findall(text)) == 1 else None


def edits_in(line: str) -> Iterator[DescribedEdit]:
    line = line[:_MAX_PROSE]
    if _CURES.search(line):
        return
    changes = _CHANGE.findall(line) or [(variable, "", new) for variable, new in _SET.findall(line)]
    for variable, old, new in changes:
        yield DescribedEdit(old.strip("`"), new.strip("`"), variable)


def announces_revision(lead: str) -> bool:
    return bool(_REVISES.search(lead)) and not _CURES.search(lead)


def says_run_again(sentences: str) -> bool:
    return bool(_AGAIN.search(sentences[:_MAX_PROSE]))
