"""Turns `>>>` and IPython sessions into a script and its output."""

import ast
import re

from .python_lines import parse_statement

_PROMPT = re.compile(r" *+(?:>>>|In \[\d++\]:)(?: |$)")
_CONTINUATION = re.compile(r" *+\.\.\.:?(?: |$)")
_RESULT = re.compile(r" *+Out ?\[\d++\]: ?")
_TIMING = re.compile(r"%time(?:it)? (?:-\w ?\d++ )*+")


def is_session_prompt(line: str) -> bool:
    return bool(_PROMPT.match(line))


def split_session(lines: list[str]) -> tuple[list[str], list[str]]:
    """The code, and the last thing that it printed."""
    code: list[str] = []
    output: list[str] = []
    answered = True
    for line in lines:
        if prompt := _PROMPT.match(line):
            typed = _TIMING.sub("", line[prompt.end() :], count=1)
            if not typed.startswith(("%", "!", "exit(", "quit(")):
                code.append(typed)
            answered = False
        elif code and not answered and (continuation := _CONTINUATION.match(line)):
            code.append(line[continuation.end() :])
        elif code and line:
            if not answered:
                code[-1], output, answered = _echoing(code[-1], line), [], True
            output.append(_RESULT.sub("", line, count=1))
    return code, output


def _echoing(line: str, answer: str) -> str:
    """A prompt shows an expression's value, and a script has to print it."""
    statement = parse_statement([line])
    is_value = isinstance(statement, ast.Expr) and not line.startswith((" ", "print("))
    if not is_value or answer.startswith(("Traceback", "-----")):
        return line
    assert statement is not None
    return f"print(repr({ast.unparse(statement)}))"
