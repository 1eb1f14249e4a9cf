"""Tells what a fenced block holds. Its label is only a hint: tracebacks are labelled `python`, and scripts `bash`."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from bot.intake import shell
from bot.intake.python.python_lines import FILE_COMMENT, OPENS_PROGRAM, is_code, is_statement_start, logical_lines
from repro_runners.toolchains import IR_ENDINGS

from .blocks import Block
from .outputs import describes_machine
from .segments import Form, Segment
from .sessions import is_session_prompt, session_segments, starts_session
from .text import dedent, without_line_numbers
from .unfenced import split_unfenced

_DATA = ("llvm", "ll", "ptx", "asm", *IR_ENDINGS, "json", "yaml", "yml", "toml", "pytb", "traceback")
_SHELL = ("bash", "sh", "shell", "zsh", "console", "cmd", "bat", "powershell")
_NATIVE = ("c", "cpp", "c++", "cc", "cxx", "cu", "cuda")
_NATIVE_SIGNS = re.compile(r"^ *+(?:#include [<\"]|TEST(?:_[FP])?\(\w++, |int main\()", re.M)
_NATIVE_STATEMENT = re.compile(r"[;{}]$", re.M)
_OUTPUT_START = re.compile(
    r" *+(?:Traceback \(most recent|File \"[^\"]{1,300}\", line \d|diff --git |@@ -\d|[-=]{5,}+(?: |$)|; ModuleID)"
    r"|[\w.]{0,160}(?:Error|Exception|Warning)(?::|$)|Segmentation fault|Out(?:put)?:"
    r"|[\w./+-]{1,300}+:\d++(?::\d++)?: (?:fatal error|error|warning|note):"
)
_SENTENCE = re.compile(r"[A-Z][a-z']{0,20}(?::$|,? [a-z]{1,20}\b)|I [a-z]")
_HEADING = re.compile(r"#{2,6} \w|\*\*\w")
_PARAGRAPH = re.compile(r"(?:[A-Za-z][a-z']*+,? ){2}.*[a-z`)][.:?]$|I [a-z]|[A-Z][a-z]++(?: [a-z]++)?:$")
_WRITEFILE = re.compile(r"%%(?:write)?file ([\w./-]{1,80})")
_JUDGED_LINES = 40


def split_fenced(block: Block) -> Iterator[Segment]:
    end = _prose_start(block.lines) if block.is_open else len(block.lines)
    yield from _split_closed(replace(block, lines=dedent(block.lines[:end])))
    yield from split_unfenced(block.lines[end:])


def _prose_start(lines: list[str]) -> int:
    """Where the closing fence was forgotten: before the first heading or sentence that opens a paragraph."""
    is_program = any(map(OPENS_PROGRAM.match, lines[:1]))
    groups = logical_lines(lines) if is_program else ([line] for line in lines)
    position = 0
    for line, *rest in groups:
        if position and not lines[position - 1] and line[:1].strip():
            stands_alone = not any(lines[position + 1 : position + 2])
            is_heading = _HEADING.match(line) and (stands_alone or not is_program)
            if is_heading or (_PARAGRAPH.match(line) and not _OUTPUT_START.match(line) and not is_code([line])):
                return position
        position += 1 + len(rest)
    return len(lines)


def _split_closed(block: Block) -> Iterator[Segment]:
    lines = block.lines
    if not lines:
        return
    if cell := _WRITEFILE.fullmatch(lines[0]):
        yield Segment(Form.PYTHON, dedent(lines[1:]), cell[1])
    elif block.name and not block.name.endswith((".py", ".sh")):
        yield Segment(Form.OUTPUT, lines, block.name)
    elif block.label in ("diff", "patch") or lines[0].startswith("diff --git "):
        yield Segment(Form.PATCH if lines[0].startswith(("diff --git ", "--- a/")) else Form.OUTPUT, lines)
    elif block.label not in _DATA and _is_python(lines):
        yield from _python_then_rest(block)
    elif _is_numbered_python(lines):
        yield Segment(Form.PYTHON, lines, block.name)
    elif (start := _session_start(lines)) is not None:
        yield from session_segments(lines[start:])
    elif _is_shell(block):
        yield Segment(Form.SHELL, lines)
    elif describes_machine(lines):
        yield Segment(Form.MACHINE, lines)
    elif _is_native(block):
        yield Segment(Form.NATIVE, lines)
    else:
        yield from _output_then_rest(lines)


def _session_start(lines: list[str]) -> int | None:
    """The interpreter's banner, or the command that starts it, may come first."""
    return next((index for index in range(min(12, len(lines))) if starts_session(lines, index)), None)


def _is_shell(block: Block) -> bool:
    commands = filter(is_statement_start, block.lines)
    judged = commands if block.label in _SHELL else itertools.islice(commands, 1)
    return any(map(shell.after_prompt, block.lines)) or any(map(shell.is_command, judged))


def _is_native(block: Block) -> bool:
    text = "\n".join(block.lines)
    labelled = block.label in _NATIVE and _NATIVE_STATEMENT.search(text) and "Traceback (most" not in text
    return bool(labelled or _NATIVE_SIGNS.search(text))


def _is_python(lines: list[str]) -> bool:
    statements = (group for group in logical_lines(lines) if _is_judged(group[0]))
    groups = list(itertools.islice(statements, _JUDGED_LINES))
    first = groups[0][0] if groups else ""
    if not first or shell.after_prompt(first) or _OUTPUT_START.match(first) or is_session_prompt(first):
        return False
    if OPENS_PROGRAM.match(first):
        return True
    code = list(itertools.takewhile(lambda group: not _ends_code(group), groups))
    if shell.is_command(first) and not any(OPENS_PROGRAM.match(group[0]) for group in code):
        return False  # `FLAG=1` is Python too
    return bool(code) and sum(map(is_code, code)) >= 0.7 * len(code)


def _is_numbered_python(lines: list[str]) -> bool:
    return lines[0].lstrip()[:1].isdigit() and _is_python(without_line_numbers("\n".join(lines)).split("\n"))


def _is_judged(line: str) -> bool:
    """A notebook's own commands say nothing about the rest."""
    return is_statement_start(line) and not re.match(r"[%!]++[a-z]{3}", line)


def _python_then_rest(block: Block) -> Iterator[Segment]:
    """The command or its output often follows the script in the same fence, and so does prose if it is left open."""
    start = end = 0
    for group in logical_lines(block.lines):
        if end and _ends_code(group):
            break
        if end and FILE_COMMENT.match(group[0]):
            yield Segment(Form.PYTHON, dedent(block.lines[start:end]))
            start = end
        end += len(group)
    yield Segment(Form.PYTHON, dedent(block.lines[start:end]), None if start else block.name)
    yield from split_unfenced(block.lines[end:])


def _ends_code(group: list[str]) -> bool:
    line = group[0]
    if not _is_judged(line):
        return False
    is_other = _OUTPUT_START.match(line) or _SENTENCE.match(line) or is_session_prompt(line)
    return bool(is_other or shell.after_prompt(line) or shell.is_command(line)) and not is_code(group)


def _output_then_rest(lines: list[str]) -> Iterator[Segment]:
    """An import at the margin starts a script, as in a form's field that holds a sentence and then the code."""
    starts = (index for index, line in enumerate(lines) if line.startswith(("import ", "from ")))
    start = next((index for index in starts if OPENS_PROGRAM.match(lines[index])), None)
    if start is None or any(map(_OUTPUT_START.match, lines[:start])):
        yield Segment(Form.OUTPUT, lines)
    else:
        yield from split_unfenced(lines)
