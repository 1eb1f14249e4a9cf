"""Tells prose, Python, shell and output apart, inside fences and out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from . import shell
from .blocks import Block, split_blocks
from .python_lines import OPENS_PROGRAM, is_code, logical_lines
from .sessions import is_session_prompt, split_session
from .text import clean_lines, dedent, indent_of

_NOT_RUN = ("diff", "patch", "llvm", "ll", "ptx", "asm", "mlir", "json", "yaml", "yml", "toml", "pytb", "traceback")
_NATIVE = ("c", "cpp", "c++", "cc", "cxx", "cu", "cuda")
_NATIVE_SIGNS = re.compile(r"^ *+(?:#include [<\"]|TEST(?:_[FP])?\(\w++, )", re.M)
_OUTPUT_START = re.compile(
    r" *+(?:Traceback \(most recent|File \"[^\"]{1,300}\", line \d|diff --git |@@ -\d|={5,} |; ModuleID)"
    r"|(?:[\w.]{1,100}\.)?\w{0,60}(?:Error|Exception)(?::|$)"
)
_OPENS_STATEMENT = re.compile(r" *+(?:[A-Za-z_][\w.]{0,80}+(?:\(|\[|(?:, \w{1,40}){0,5} = )|with |for |if __name__)")
_JUDGED_LINES = 40


class Form(Enum):
    PROSE = auto()
    PYTHON = auto()
    SHELL = auto()
    OUTPUT = auto()
    NATIVE = auto()


@dataclass(frozen=True)
class Segment:
    form: Form
    lines: list[str]
    name: str | None = None
    fenced: bool = True

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def split_segments(text: str) -> list[Segment]:
    segments: list[Segment] = []
    for block in split_blocks(clean_lines(text)):
        segments += _from_fence(block) if block.fenced else _from_prose(block.lines)
    return [segment for segment in segments if any(segment.lines)]


def _from_fence(block: Block) -> Iterator[Segment]:
    lines = block.lines
    if not lines:
        return
    if block.name and not block.name.endswith((".py", ".sh")):
        yield Segment(Form.OUTPUT, lines, block.name)
    elif any(map(is_session_prompt, lines[:8])):
        yield from _from_session(lines)
    elif block.label in _NOT_RUN:
        yield Segment(Form.OUTPUT, lines)
    elif _is_python(lines):
        yield from _python_then_rest(block)
    elif any(shell.after_prompt(line) for line in lines) or shell.is_command(next(filter(_not_comment, lines), "")):
        yield Segment(Form.SHELL, lines)
    elif block.label in _NATIVE or _NATIVE_SIGNS.search("\n".join(lines)):
        yield Segment(Form.NATIVE, lines)
    else:
        yield Segment(Form.OUTPUT, lines)


def _python_then_rest(block: Block) -> Iterator[Segment]:
    """The command or its output often follows the script in the same fence, and so does prose if it is left open."""
    lines, end = block.lines, 0
    for group in logical_lines(lines):
        line = group[0]
        ends_code = (
            _OUTPUT_START.match(line) or shell.after_prompt(line) or _is_sentence(line) or shell.is_command(line)
        )
        if end and ends_code and not is_code(group):
            break
        end += len(group)
    yield Segment(Form.PYTHON, dedent(lines[:end]), block.name)
    yield from _from_prose(lines[end:])


def _is_sentence(line: str) -> bool:
    return bool(re.match(r"[A-Z][a-z']{0,20}(?::$|,? [a-z]{1,20}\b)|I [a-z]", line))


def _not_comment(line: str) -> bool:
    return bool(line) and not line.lstrip().startswith("#")


def _is_python(lines: list[str]) -> bool:
    groups = [group for group in logical_lines(lines[: 10 * _JUDGED_LINES]) if _not_comment(group[0])][:_JUDGED_LINES]
    if not groups or shell.after_prompt(groups[0][0]) or _OUTPUT_START.match(groups[0][0]):
        return False
    if OPENS_PROGRAM.match(groups[0][0]):
        return True
    if shell.is_command(groups[0][0]):
        return False
    return sum(map(is_code, groups)) >= 0.7 * len(groups)


def _from_session(lines: list[str]) -> Iterator[Segment]:
    code, output = split_session(lines)
    yield Segment(Form.PYTHON, code)
    yield Segment(Form.OUTPUT, output)


def _from_prose(lines: list[str]) -> Iterator[Segment]:
    """Finds what was never fenced."""
    start = position = margin = 0
    while position < len(lines):
        line = lines[position]
        found, end = _unfenced_at(lines, position, margin) if line else ([], position + 1)
        if found:
            yield Segment(Form.PROSE, lines[start:position])
            yield from found
            start = end
        elif line:
            margin = indent_of(line)
        position = max(end, position + 1)
    yield Segment(Form.PROSE, lines[start:])


def _unfenced_at(lines: list[str], position: int, margin: int) -> tuple[list[Segment], int]:
    line = lines[position]
    if is_session_prompt(line):
        end = _session_end(lines, position)
        return list(_from_session(dedent(lines[position:end]))), end
    if shell.after_prompt(line) or (shell.is_command(line) and not _reads_as_prose(line)):
        end = _transcript_end(lines, position)
        return [Segment(Form.SHELL, dedent(lines[position:end]), fenced=False)], end
    if OPENS_PROGRAM.match(line) or _OPENS_STATEMENT.match(line):
        end, looked_to = code_end(lines, position)
        if end > position:
            return [Segment(Form.PYTHON, dedent(lines[position:end]), fenced=False)], end
        return [], looked_to
    after_blank = position == 0 or not lines[position - 1]
    is_indented = after_blank and indent_of(line) >= margin + 4 and not re.match(r" *+(?:[-*+#]|\d++\.) ", line)
    if is_indented or line.lstrip().startswith("Traceback (most recent"):
        end = _paragraph_end(lines, position)
        return [Segment(Form.OUTPUT, dedent(lines[position:end]), fenced=False)], end
    return [], position + 1


def code_end(lines: list[str], start: int) -> tuple[int, int]:
    """Where the run of Python that begins at `start` ends, and how far it was necessary to look."""
    end = position = start
    for group in logical_lines(lines, start):
        first = group[0].lstrip()
        if first.startswith("##") and not lines[position - 1]:  # a heading
            break
        position += len(group)
        if _not_comment(first):
            if not is_code(group):
                return end, position if len(group) > _JUDGED_LINES else start + 1
            end = position
    return end, position


def _paragraph_end(lines: list[str], start: int) -> int:
    ends = (index for index in range(start + 1, len(lines)) if not lines[index] or OPENS_PROGRAM.match(lines[index]))
    return next(ends, len(lines))


def _session_end(lines: list[str], start: int) -> int:
    """IPython leaves a blank line before each prompt."""
    blanks = (index for index in range(start, len(lines) - 1) if not lines[index])
    return next((index for index in blanks if not is_session_prompt(lines[index + 1])), len(lines))


def _transcript_end(lines: list[str], start: int) -> int:
    position = start
    while position < len(lines):
        command = shell.after_prompt(lines[position]) or lines[position].strip()
        position += 1
        if delimiter := shell.heredoc_delimiter(command):
            while position < len(lines) and lines[position].strip() != delimiter:
                position += 1
        elif shell.shown_file(command):
            position, _ = code_end(lines, position)
        if position < len(lines) and not lines[position]:
            return position
    return len(lines)


def _reads_as_prose(line: str) -> bool:
    return bool(
        re.search(r" (?:is|are|was|and|the|but|with|then|does|gives|fails|works|which|when) |[.:?]$", line[:2000])
    )
