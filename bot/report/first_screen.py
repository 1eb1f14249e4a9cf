"""Chooses what stands before a comment's first fold."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.model import Evidence, Findings

_LINES = 25
"""Not counting blank ones."""
_ALONE, _BESIDE_IR, _IR = 10, 4, 7
_AROUND_A_BLOCK, _ABOVE_A_TABLE = 3, 2
_MAX_ROWS = 6


@dataclass(frozen=True)
class FirstScreen:
    blocks: list[tuple[Evidence, int]]
    """Each with the number of its lines that are shown."""
    notes: list[str]
    has_table: bool
    folded_evidence: list[Evidence]
    folded_notes: list[str]


def first_screen(findings: Findings, evidence: Sequence[Evidence], notes: Sequence[str]) -> FirstScreen:
    """The first piece of evidence and the IR always stand. Notes and then the table follow, as far as there is room."""
    irs = [item for item in evidence if item.is_ir]
    ir = next((item for item in irs if _length(item) <= _ALONE), next(iter(irs), None))
    blocks = [(item, _ALONE) for item in evidence[:1]]
    if ir and ir.text not in evidence[0].text:
        blocks = [(evidence[0], _BESIDE_IR), (ir, _IR)]
    used = 1 + bool(findings.causes) + bool(findings.suspects) + len(findings.suspects)
    used += sum(_AROUND_A_BLOCK + min(_length(item), lines + 1) for item, lines in blocks)
    count = min(len(notes), max(2, _LINES - used))
    rows = min(len(findings.table), _MAX_ROWS)
    whole = [item for item, lines in blocks if _length(item) <= lines]
    return FirstScreen(
        blocks=blocks,
        notes=list(notes[:count]),
        has_table=rows > 1 and used + count + _ABOVE_A_TABLE + rows <= _LINES,
        folded_evidence=[item for item in evidence if item not in whole],
        folded_notes=list(notes[count:]),
    )


def _length(item: Evidence) -> int:
    return item.text.rstrip("\n").count("\n") + 1
