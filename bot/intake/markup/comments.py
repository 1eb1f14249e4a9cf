"""Takes the comments and docstrings out of Python that need not parse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.intake.python.python_lines import logical_lines, tokens

from .segments import Form, Segment

_BARE_STRING = re.compile(r"( *+)[rR]?(\"\"\"|'''|\"|')")
_MARK = re.compile(r"#++ ?")


@dataclass(frozen=True)
class Comment:
    """One line of a comment or a docstring, without its marks."""

    text: str
    code: str = ""
    """The last statement before it, or the one that it stands in."""
    is_documentation: bool = False
    """It is in the docstring of a function or a class, which tells what that is meant to do."""


def comments_in(lines: Sequence[str]) -> Iterator[Comment]:
    code = ""
    for group in logical_lines(lines):
        opening = _BARE_STRING.match(group[0])
        body = "\n".join(group)[opening.end() :] if opening else ""
        if opening and body.partition(opening[2])[2].lstrip()[:1] in ("", "#"):
            yield from (Comment(line, code, bool(opening[1])) for line in body.partition(opening[2])[0].split("\n"))
        elif group[0].strip() and not group[0].lstrip().startswith("#"):
            code = group[0]
        string = ""
        for line in group:
            found, string = tokens(line, string)
            if found and found[-1].startswith("#"):
                yield Comment(_MARK.sub("", found[-1], count=1), code)


def comments_of(segments: Iterable[Segment]) -> str:
    scripts = (segment for segment in segments if segment.form is Form.PYTHON)
    return "\n".join(comment.text.strip() for script in scripts for comment in comments_in(script.lines))
