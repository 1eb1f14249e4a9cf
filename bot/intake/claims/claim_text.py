"""Gathers the text in which a run's own lines are looked for: the report, less its code and machine listings."""

import re
from collections.abc import Iterator, Sequence

from bot.intake import shell
from bot.intake.markup.comments import comments_in
from bot.intake.markup.outputs import NATIVE_CRASH, describes_machine
from bot.intake.markup.segments import Form, Segment
from bot.intake.markup.text import straighten, unescape, without_quote_marks
from bot.intake.python.python_lines import IMPORT
from bot.intake.shell.transcripts import entries, lines_above
from repro_runners.model import Script
from repro_runners.model.repro import MAX_CLAIM_TEXT
from repro_runners.toolchains import NATIVE_ERROR, Toolchain

_FAILURE = re.compile(rf"(?:Error|Exception|error|ERROR|Warning):|{NATIVE_ERROR}|Assertion|ASSERT")
_LOGS = (".log", ".out", ".err", ".txt")
_LONG_LINE = 4000
_EDGE = 4000
"""So many characters at either end of a block are kept before anything in its middle."""


def claim_text(segments: Sequence[Segment], scripts: Sequence[Script], toolchain: Toolchain) -> str:
    """`scripts` are as typed, before any mending."""
    run = [{line.strip() for text in script.sources for line in text.split("\n")} for script in scripts]
    blocks = []
    for segment in segments:
        if segment.form in (Form.PYTHON, Form.UNREAD) and _is_script(segment, run, toolchain):
            lines = [comment.text for comment in comments_in(segment.lines)]
        elif segment.form is Form.SHELL:
            lines = list(_transcript(segment.lines))
        elif segment.form is Form.MACHINE or (segment.name and not segment.name.endswith(_LOGS)):
            continue
        else:
            lines = segment.lines
        tidy = straighten(unescape("\n".join(lines))).split("\n")
        blocks.append([kept for line in tidy if (kept := without_quote_marks(line).rstrip())])
    whole = "\n".join(line for block in blocks for line in block)
    return whole if len(whole) <= MAX_CLAIM_TEXT else _shortened(blocks)


def _is_script(segment: Segment, run: Sequence[set[str]], toolchain: Toolchain) -> bool:
    """Printed IR and arrays parse as Python too, and stay."""
    lines = {line.strip() for line in segment.lines if line.strip()}
    is_in = [2 * len(lines & script) > len(lines) for script in run]
    if segment.name or is_in[0] or IMPORT.search(segment.text):
        return True
    if toolchain.in_reports.printed_ir and re.search(toolchain.in_reports.printed_ir, segment.text):
        return False
    return any(is_in) or any(line.startswith("def ") for line in lines)


def _transcript(lines: list[str]) -> Iterator[str]:
    """What the commands printed, and the remarks between them and in the files that they show."""
    yield from lines_above(lines)
    for entry in entries(lines):
        yield from (comment.text for comment in comments_in(entry.line.split("\n")))
        yield from (comment.text for comment in comments_in(entry.heredoc or []))
        if (shell.shown_file(entry.line) or "").endswith((".py", ".sh")):
            yield from (comment.text for comment in comments_in(entry.below))
        elif not describes_machine(entry.below):
            yield from entry.below
        yield from entry.remarks


def _shortened(blocks: list[list[str]]) -> str:
    """Keeps both ends of every block, then the errors, so that what goes is repeats and the middle of long logs."""
    lines: dict[str, int] = {}
    for block in blocks:
        clipped = [line[:_LONG_LINE] for line in block]
        before, after = 0, sum(map(len, clipped))
        for line in clipped:
            after -= len(line)
            depth = min(before, after) // _EDGE
            is_failure = depth > 0 and bool(_FAILURE.search(line) or NATIVE_CRASH.search(line))
            rank = 1 if is_failure else 2 * depth
            lines[line] = min(rank, lines.get(line, rank))
            before += len(line)
    kept, room = set(), MAX_CLAIM_TEXT + 1
    for line in sorted(lines, key=lines.__getitem__):
        if len(line) < room:
            kept.add(line)
            room -= len(line) + 1
    return "\n".join(line for line in lines if line in kept)
