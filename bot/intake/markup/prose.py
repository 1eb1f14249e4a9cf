"""What the sentences around a block say about it."""

import itertools
import re
from collections.abc import Iterator, Sequence

from bot.intake import shell
from bot.intake.python.python_lines import FILE_COMMENT

from .segments import Form, Segment

_INLINE_CODE = re.compile(r"(?<!`)`++([^`\n]{1,2000}+)`++")
_PYTHON_FILE = re.compile(r"(?<![\w./:-])((?:[\w-]{1,40}/){0,2}[\w-]{1,60}\.py)\b(?![:#]L?\d)")
_NAMES_IT = re.compile(
    r"\b(?:save|saved|put|file|called|named|as|is|contains?|contents?|in|create|change|edit|replace|update|version)\b"
    r"|\.py\W{0,6}$|^\W{0,6}[\w/-]++\.py",
    re.I,
)
_PREPARING = ("pytest ", "mkdir ", "cd ", "cp ", "mv ", "sed ", "touch ", "unzip ", "tar ")
_COMMAND = re.compile(r"\b(?:python[\d.]*+|pytest|cp|mv)(?: -\w++)*+(?: [\w./-]++){1,2}")
_HEADING = re.compile(
    r" *+(?:#++ |\*\*|(?:expected|actual|observed)(?: \w++)?:?$|(?:environment|steps to reproduce):?$)", re.I
)
_CLAUSE_END = re.compile(r"(?<=[`\w][.;]) (?=[A-Z])|(?<=`), (?=(?:then |and )?(?:chang|edit|replac|set))")
_THREE_WORDS = re.compile(r"\b[A-Za-z]++ [a-z]++ [a-z]++\b")
_LEAD_LINES = 2


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def clauses(lines: Sequence[str]) -> Iterator[str]:
    """Pieces small enough that an edit and the commands around it keep their order."""
    return (clause for line in lines if line for clause in _CLAUSE_END.split(line))


def inline_commands(line: str) -> Iterator[str]:
    """Those that run or prepare a script. One that only clears a cache or sets a flag is a remark."""
    for _, _, span in code_spans(line):
        typed = shell.after_prompt(span) or span
        if shell.is_command(typed) and ("python" in typed or typed.startswith(_PREPARING)):
            yield typed


def code_spans(line: str) -> Iterator[tuple[int, int, str]]:
    """Each span's start, end and code."""
    return ((span.start(), span.end(), span[1].strip()) for span in _INLINE_CODE.finditer(line))


def lead_in(segments: Sequence[Segment], index: int) -> str:
    """The last words before a block."""
    if not index or segments[index - 1].form is not Form.PROSE:
        return ""
    filled = (line[-400:] for line in reversed(segments[index - 1].lines) if line)
    return "\n".join(reversed(list(itertools.islice(filled, _LEAD_LINES))))


def file_name(segment: Segment, lead: str) -> str | None:
    """The name that the fence, a first-line comment or the sentence before gives to a script."""
    if segment.name:
        return segment.name
    first = segment.lines[0][:200]
    is_label = FILE_COMMENT.match(first) or (first.startswith("#") and len(first.split()) <= 4)
    if is_label and (commented := _PYTHON_FILE.search(first)):
        return commented[1]
    for line in reversed(lead.split("\n")):
        plain = _COMMAND.sub("", line)  # a command names a file to run, not this one
        if (names := _PYTHON_FILE.findall(plain)) and _NAMES_IT.search(plain):
            return str(names[-1])
    return None


def reads_as_words(line: str) -> bool:
    return bool(_THREE_WORDS.search(line))
