"""What the sentences around a block say about it."""

import re
from collections.abc import Iterator, Sequence

from .segments import Form, Segment

_INLINE_CODE = re.compile(r"`++([^`\n]{1,2000})`++")
_PYTHON_FILE = re.compile(r"(?<![\w./:-])((?:[\w-]{1,40}/){0,2}[\w-]{1,60}\.py)\b(?![:#]L?\d)")
_NAMES_IT = re.compile(r"\b(?:save|saved|put|file|called|named|as|is|contains?|contents?|in)\b|\.py\W{0,6}$", re.I)
_LEAD_LINES = 2


def inline_code(line: str) -> Iterator[tuple[str, str]]:
    """Each code span, with the words before it."""
    for span in _INLINE_CODE.finditer(line):
        yield line[max(0, span.start() - 60) : span.start()], span[1].strip()


def lead_in(segments: Sequence[Segment], index: int) -> str:
    """The last words before a block."""
    if not index or segments[index - 1].form is not Form.PROSE:
        return ""
    return "\n".join(line[-400:] for line in [line for line in segments[index - 1].lines if line][-_LEAD_LINES:])


def file_name(segment: Segment, lead: str) -> str | None:
    """The name that the fence, a first-line comment or the sentence before gives to a script."""
    if segment.name:
        return segment.name
    first = segment.lines[0][:200]
    if first.startswith("#") and len(first.split()) <= 4 and (commented := _PYTHON_FILE.search(first)):
        return commented[1]
    for line in reversed(lead.split("\n")):
        plain = re.sub(r"`[^` ]*+ [^`]*+`", "", line)  # a command names a file to run, not this one
        if (names := _PYTHON_FILE.findall(plain)) and _NAMES_IT.search(plain) and plain.count("`") % 2 == 0:
            return str(names[-1])
    return None
