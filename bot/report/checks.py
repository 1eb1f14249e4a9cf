"""What `reprobot check` prints."""

import textwrap
from collections.abc import Sequence

from repro_runners.model import Evidence, Findings, Reading

from .escaping import clipped, printable

_ANSWERS = {
    Reading.SHOWN: "The symptom is there in this tree.",
    Reading.ABSENT: "The symptom is gone in this tree.",
    Reading.OTHER: "Cannot tell: in this tree the script neither shows the symptom nor gets past it.",
}


def render_check(
    reading: Reading, diagnosis: Findings, notes: Sequence[str], instead: Evidence | None, doubt: str
) -> str:
    environment = diagnosis.environment
    if diagnosis.verdict == "no-repro":
        lines = [f"Cannot tell: there is nothing to run. {diagnosis.reason}"]
    elif diagnosis.witness is None or environment is None:
        lines = [f"Cannot tell: the symptom has not been seen, in a release or in this tree. {diagnosis.reason}"]
        lines.append("Check a tree that has it first. It is then known for every later check.")
    else:
        where = "a working tree" if environment.composition and not environment.commit else environment.name
        lines = [
            f"Cannot tell: {doubt}" if doubt else _ANSWERS[reading],
            *(f"As diagnosed in {environment.toolchain} ({where}): {cause.summary}" for cause in diagnosis.causes[:1]),
        ]
    if instead:
        lines += (
            [f"{instead.title}:", textwrap.indent(clipped(instead.text, 20), "    ")]
            if instead.text
            else [f"{instead.title}."]
        )
    return printable("\n".join([*lines, *notes]))
