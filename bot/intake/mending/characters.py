"""Repairs for what a web page or a mailer does to code. They are used only where the code does not parse."""

import re
from collections.abc import Iterator

from ..python_lines import is_code, logical_lines
from ..text import straighten, unescape

_LINE_NUMBER = re.compile(r"^ {0,4}\d{1,4}(?:[:|] ?|[ \t]|$)", re.M)
_WRAP_WIDTH = 60


def character_repairs(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each repair on top of those before it."""
    changes: tuple[str, ...] = ()
    for repair, change in (
        (unescape, "decoded HTML entities"),
        (straighten, "straightened curly quotes"),
        (_without_line_numbers, "removed line numbers"),
        (_unwrapped, "joined lines that had been wrapped"),
    ):
        if (repaired := repair(text)) != text:
            text, changes = repaired, (*changes, change)
            yield text, changes


def _without_line_numbers(text: str) -> str:
    lines = [line for line in text.split("\n") if line]
    return _LINE_NUMBER.sub("", text) if all(map(_LINE_NUMBER.match, lines)) else text


def _unwrapped(text: str) -> str:
    """A mailer breaks a long line at a space, and the rest starts at the margin."""
    lines: list[str] = []
    for line in text.split("\n"):
        previous = lines[-1] if lines else ""
        fits_nowhere = (
            line[:1].strip() and len(previous) + len(line.split(" ")[0]) >= _WRAP_WIDTH and len(previous) < 400
        )
        if fits_nowhere and _is_torn(previous, line):
            lines[-1] = f"{previous} {line}"
        else:
            lines.append(line)
    return "\n".join(lines)


def _is_torn(first: str, rest: str) -> bool:
    if "#" in first:
        return not is_code(next(logical_lines([rest]))) and not rest.startswith("#") and rest[-1] not in "([{,"
    in_string = first.count('"') % 2 == 1 and '"""' not in first
    return in_string or (is_code([f"{first} {rest}"]) and not (is_code([first]) and is_code([rest])))
