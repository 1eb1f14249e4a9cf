"""Undoes what editors, browsers and mailers do to text."""

import html
import re

import charset_normalizer

# Left to choose among all code pages, the library takes a short Western text for a Baltic or an Asian one.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_LINE_END = re.compile("\r\n|\r|[\x85\u2028\u2029]")
_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("\x1b\\[[0-9;]{0,30}[mK]|[\x00-\x08\x0b-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});")
_LINE_NUMBER = re.compile(r"^ {0,4}\d{1,4}(?:[:|] ?|[ \t]|$)", re.M)
_ESCAPED = re.compile(r"\\([_*\[\]])")
_MAIN_GUARD = re.compile(r"if (?:\*\*)?name(?:\*\*)? ?== ?['\"](?:\*\*)?main(?:\*\*)?['\"]:")
_QUOTE_MARKS = re.compile(r"^ *+(?:(?!>>>)>>?(?: |$))++")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u201e\u2212", '\'\'"""-')


def decode(raw: bytes) -> str:
    """Bytes that are no text give an empty string."""
    return str(charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1).best() or "")


def clean_lines(text: str) -> list[str]:
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", text.replace("\r\r\n", "\n")))
    return [_expand_indent(line.rstrip()) for line in _SPACE.sub(" ", text).split("\n")]


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _INVISIBLE.sub("", html.unescape(entity[0])), text).replace("\xa0", " ")


def straighten(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


def unmark(text: str) -> str:
    """Undoes what Markdown does to code that has no fence: it escapes `_` and `*`, and makes `__name__` bold."""
    return _MAIN_GUARD.sub('if __name__ == "__main__":', _ESCAPED.sub(r"\1", text))


def without_quote_marks(line: str) -> str:
    """`>>>` is a prompt and stays."""
    return _QUOTE_MARKS.sub("", line, count=1)


def without_line_numbers(text: str) -> str:
    lines = [line for line in text.split("\n") if line]
    return _LINE_NUMBER.sub("", text) if all(map(_LINE_NUMBER.match, lines)) else text


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def dedent(lines: list[str]) -> list[str]:
    """Without the common indentation, and without blank lines at either end."""
    filled = [index for index, line in enumerate(lines) if line]
    if not filled:
        return []
    margin = min(indent_of(lines[index]) for index in filled)
    return [line[margin:] for line in lines[filled[0] : filled[-1] + 1]]


def _expand_indent(line: str) -> str:
    if "\t" not in line:
        return line
    body = line.lstrip(" \t")
    return line[: len(line) - len(body)].expandtabs(4) + body
