"""Reads the errors of TVM before its new FFI, which writes the native stack into the message, above the words."""

from __future__ import annotations

import re
from typing import Any

from .. import exceptions

_HEADING = "Traceback (most recent call last):\n"
_INDENTED = re.compile(r"(?:[ \t][^\n]*(?:\n|$))*")
_PLACE = re.compile(
    r'(?m)^  File "(?P<file>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<function>[^\n]+))?$'
    r"|^  \d+: (?P<native>[^\n]+)\n {8}at (?P<source>[^\n:]+):(?P<number>\d+)$"
)
_BANNER = re.compile(r"\s*-{20,}\nAn (?:internal invariant|error occurred)[^\n]*\n(?:[^\n]*\n){0,3}?-{20,}\s*")
_TYPE = re.compile(r"^(?:\w*Error: ?)+")


def read_message(message: str) -> tuple[str, list[dict[str, Any]]]:
    if not message.startswith(_HEADING):
        return message, []
    block = _INDENTED.match(message, len(_HEADING))
    assert block is not None
    frames = [
        exceptions.frame_at(
            place["file"] or place["source"],
            int(place["line"] or place["number"]),
            place["function"] or (place["native"] or "").partition("(")[0],
        )
        for place in _PLACE.finditer(block[0])
    ]
    return _BANNER.sub("", _TYPE.sub("", message[block.end() :])).strip(), frames
