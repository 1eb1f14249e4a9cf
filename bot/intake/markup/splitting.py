"""Cuts one post into segments of prose, Python, shell and output."""

from collections.abc import Iterator

from .blocks import split_blocks
from .boilerplate import without_boilerplate
from .fenced import split_fenced
from .segments import Form, Segment
from .text import clean_lines, straighten, unescape
from .unfenced import split_unfenced


def split_post(text: str) -> Iterator[Segment]:
    for block in split_blocks(clean_lines(text)):
        for segment in split_fenced(block) if block.fenced else split_unfenced(block.lines):
            if any(segment.lines) and any((tidied := _tidied(segment)).lines):
                yield tidied


def _tidied(segment: Segment) -> Segment:
    """Files stay as typed, here and in transcripts: a change to one has to be listed."""
    if segment.form in (Form.PYTHON, Form.SHELL) or segment.name:
        return segment
    lines = straighten(unescape(segment.text)).split("\n")
    return Segment(segment.form, without_boilerplate(lines) if segment.form is Form.PROSE else lines)
