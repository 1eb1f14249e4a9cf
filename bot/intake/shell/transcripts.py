"""Pairs each command of a shell transcript with the text below it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.intake import shell
from bot.intake.markup.outputs import describes_machine
from bot.intake.markup.text import dedent, straighten, unescape

_MAX_JOINED = 60
_MAX_COMMAND = 4000


@dataclass
class TypedLine:
    line: str
    heredoc: list[str] | None = None
    below: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """The comment lines below it, where there are no prompts to tell them from output."""


def entries(lines: list[str]) -> Iterator[TypedLine]:
    prompted = any(shell.after_prompt(line) for line in lines)
    entry: TypedLine | None = None
    remaining = iter(lines)
    for line in remaining:
        typed = shell.after_prompt(line) if prompted else line.strip() if shell.is_command(line) else None
        if typed:
            if entry:
                yield entry
            entry = _entry(straighten(unescape(typed)), remaining)
        elif entry and (prompted or not line.startswith("#")):
            entry.below.append(line)
        elif entry:
            entry.remarks.append(line.lstrip("# "))
    if entry:
        yield entry


def lines_above(lines: list[str]) -> list[str]:
    """What stands before the first command."""
    return list(itertools.takewhile(lambda line: not shell.after_prompt(line) and not shell.is_command(line), lines))


def printed_lines(lines: list[str]) -> list[str]:
    """What the commands printed, without the files that they show and the packages that they list."""
    outputs = (entry.below for entry in entries(lines) if not (shell.shown_file(entry.line) or "").endswith(".py"))
    printed = [*lines_above(lines), *(line for below in outputs if not describes_machine(below) for line in below)]
    return straighten(unescape("\n".join(printed))).split("\n")


def _entry(line: str, remaining: Iterator[str]) -> TypedLine:
    for _ in range(_MAX_JOINED):
        if len(line) > _MAX_COMMAND:
            break
        in_loop = line.startswith("for ") and "done" not in line
        quote = line.partition(" -c ")[2].lstrip()[:1]
        in_quote = quote in ("'", '"') and line.count(quote) == 1
        if not (line.endswith("\\") or in_loop or in_quote) or (more := next(remaining, None)) is None:
            break
        more = more.removeprefix("> ")
        if in_quote:
            line += "\n" + more
        else:
            line = line[:-1] + " " + more.strip() if line.endswith("\\") else f"{line}; {more.strip()}"
    if not (delimiter := shell.heredoc_delimiter(line)):
        return TypedLine(line)
    body = []
    for more in remaining:
        if more.removeprefix("> ").strip() == delimiter:
            break
        body.append(more)
    continued = all(text.startswith(">") for text in body)
    return TypedLine(line, dedent([text[2:] if continued else text for text in body]))
