"""Pairs each command of a shell transcript with the text below it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from . import shell
from .text import dedent, straighten, unescape

_MAX_JOINED = 60


@dataclass
class Entry:
    line: str
    heredoc: list[str] | None = None
    below: list[str] = field(default_factory=list)


def entries(lines: list[str]) -> Iterator[Entry]:
    prompted = any(shell.after_prompt(line) for line in lines)
    entry: Entry | None = None
    remaining = iter(lines)
    for line in remaining:
        typed = shell.after_prompt(line) if prompted else line.strip() if shell.is_command(line) else None
        if typed:
            if entry:
                yield entry
            entry = _entry(straighten(unescape(typed)), remaining)
        elif entry and (prompted or not line.startswith("#")):
            entry.below.append(line)
    if entry:
        yield entry


def _entry(line: str, remaining: Iterator[str]) -> Entry:
    for _ in range(_MAX_JOINED):
        in_loop = line.startswith("for ") and "done" not in line
        in_quote = " -c " in line and line.count(line.partition(" -c ")[2].lstrip()[:1] or " ") == 1
        if not (line.endswith("\\") or in_loop or in_quote) or (more := next(remaining, None)) is None:
            break
        more = more.removeprefix("> ")
        if in_quote:
            line += "\n" + more
        else:
            line = line[:-1] + " " + more.strip() if line.endswith("\\") else f"{line}; {more.strip()}"
    if not (delimiter := shell.heredoc_delimiter(line)):
        return Entry(line)
    body = []
    for more in remaining:
        if more.removeprefix("> ").strip() == delimiter:
            break
        body.append(more)
    continued = all(text.startswith(">") for text in body)
    return Entry(line, dedent([text[2:] if continued else text for text in body]))
