"""Finds code that a reporter has shortened by hand: with gaps marked, and with mangled names cut to the function's."""

import re
from collections.abc import Sequence

_GAP = re.compile(r"[\[(<]?(?:\.{3}|…|snip)[\])>]?|(?://|;|/\*) .*")
_MANGLED = re.compile(r"_ZN?(\d\w*)")
_LENGTH = re.compile(r"\d{1,3}")
_MIN_LINES, _MAX_GAP, _MAX_STARTS = 3, 60, 50


def find_shortened(quoted: Sequence[str], text: str) -> list[str] | None:
    """Our own lines. Names match loosely here, so the lines must follow one another except at a marked gap."""
    pieces: list[list[str]] = [[]]
    for line in filter(None, map(str.strip, quoted)):
        if _GAP.fullmatch(line):
            pieces.append([])
        else:
            pieces[-1].append(_plain(line))
    if len(pieces) == 1 or sum(map(len, pieces)) < _MIN_LINES:
        return None
    first, *later = filter(None, pieces)
    lines = [line for line in text.split("\n") if line.strip() and not _GAP.fullmatch(line.strip())]
    ours = [_plain(line) for line in lines]
    for start in [at for at, line in enumerate(ours) if line == first[0]][:_MAX_STARTS]:
        found, end = [], start
        for piece, slack in ((first, 1), *((piece, _MAX_GAP) for piece in later)):
            at = next((at for at in range(end, end + slack) if ours[at : at + len(piece)] == piece), None)
            if at is None:
                break
            end = at + len(piece)
            found += lines[at:end]
        else:
            return found
    return None


def _plain(line: str) -> str:
    return "".join(_MANGLED.sub(lambda name: _last_part(name[1]), line[:2000]).split())


def _last_part(mangled: str) -> str:
    """Of a name in the Itanium ABI, whose parts each follow their length."""
    part = mangled
    while length := _LENGTH.match(mangled):
        end = length.end() + int(length[0])
        part, mangled = mangled[length.end() : end], mangled[end:]
    return part
