"""Turns `>>>` and IPython sessions into a script and its output."""

import ast
import re

from bot.intake.python.python_lines import logical_lines, parse_statement, untimed

from .segments import Form, Segment
from .text import dedent, indent_of

_PROMPT = re.compile(r" *+(?:>>>|&gt;&gt;&gt;|In ?\[[\d ]++\]:)(?: |$)")
_CONTINUATION = re.compile(r" *+(?:\.\.\.++|\u2026):?(?: |$)")
_RESULT = re.compile(r" *+Out ?\[\d++\]: ?")
_ELAPSED = re.compile(r"CPU times: |Wall time: |.{0,60} per loop\b")
_ERROR = re.compile(r"[\w.]{0,160}(?:Error|Exception): ")
_SLIP = re.compile(r"(?:Syntax|Indentation|Name)Error: ")
_MAX_CELL = 200
_ERROR_REACH = 12


def is_session_prompt(line: str) -> bool:
    return bool(_PROMPT.match(line))


def starts_session(lines: list[str], index: int) -> bool:
    """An error's message may set something off with an indented `>>>` of its own."""
    if not is_session_prompt(lines[index]):
        return False
    margin = indent_of(lines[index])
    above = lines[max(0, index - _ERROR_REACH) : index]
    return not any(indent_of(line) < margin and _ERROR.match(line.lstrip()) for line in above)


def session_segments(lines: list[str]) -> list[Segment]:
    """The code, and the answers that matter: the first error, where a script would stop, or else all."""
    code: list[str] = []
    answers: list[list[str]] = []
    start, answered = 0, True
    margin = indent_of(lines[0])
    for line in lines:
        if (prompt := _PROMPT.match(line)) and (indent_of(line) <= margin or not answered or not answers):
            if code and answered and answers and _SLIP.match(answers[-1][-1]) and _is_slip(answers[-1]):
                del code[start:], answers[-1]
            typed = untimed(line[prompt.end() :])
            if not typed.startswith(("%", "!", "exit(", "quit(")):
                start = len(code)
                code.append(typed)
            answered = False
        elif code and not answered and (continuation := _CONTINUATION.match(line)):
            code.append(line[continuation.end() :])
        elif code and line and not _ELAPSED.match(line):
            if not answered:
                code[start:], answered = _echoing(code[start:], line), True
                answers.append([])
            if answers:
                answers[-1].append(_RESULT.sub("", line, count=1))
    failure = next((answer for answer in answers if any("Traceback" in line for line in answer)), None)
    if not failure and code and "__version__" in code[-1]:
        return [Segment(Form.PYTHON, dedent(code)), Segment(Form.MACHINE, [code[-1], *(answers or [[]])[-1]])]
    telling = failure or [line for answer in answers for line in answer]
    return [Segment(Form.PYTHON, dedent(code)), Segment(Form.OUTPUT, telling)]


def _is_slip(answer: list[str]) -> bool:
    """Whether the typed line itself was refused. The reporter went on, and a script would stop there."""
    return sum(line.lstrip().startswith("File ") for line in answer) <= 1


def _echoing(typed: list[str], answer: str) -> list[str]:
    """A prompt shows an expression's value, and a script has to print it."""
    if answer.startswith(("Traceback", "-----")) or len(typed) > _MAX_CELL:
        return typed
    *earlier, last = list(logical_lines(dedent(typed))) or [[""]]
    statement = parse_statement(last)
    if not isinstance(statement, ast.Expr) or last[0].startswith((" ", "print(")) or ";" in last[0]:
        return typed
    expression = ast.get_source_segment("\n".join(last), statement)
    shown = f"({expression})" if isinstance(statement.value, ast.Tuple) else expression
    return [*(line for group in earlier for line in group), *f"print(repr({shown}))".split("\n")]
