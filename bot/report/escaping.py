"""Keeps a stranger's text inert: it links, mentions and loads nothing, and cannot steer a terminal."""

import re
from typing import TextIO

_ANSI = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
_TITLE = re.compile(r"\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]|~$!]|^[-+=#>]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
# GitHub links these after Markdown has been rendered, so a backslash would not stop them.
_AUTOLINK = re.compile(r"@|#(?=\d)|:(?=//|\w+:)|ww(?=w\.)|(?<=gh)-(?=\d)|[0-9a-f]{6}(?=[0-9a-f])", re.I)
_WORD_JOINER = "\u2060"


def printable(text: str) -> str:
    # No HTML comment survives, even in code: the bot finds its own comment by one.
    return _CONTROL.sub("\ufffd", _ANSI.sub("", text)).replace("<!--", f"<!{_WORD_JOINER}--")


def for_terminal(text: str, stream: TextIO | None) -> str:
    """A pipe or a file gets it unchanged."""
    return _CONTROL.sub("", _TITLE.sub("", _ANSI.sub("", text))) if stream and stream.isatty() else text


def sentence(text: str, limit: int = 1200) -> str:
    """One line of Markdown in which only backtick pairs keep their meaning."""
    parts = " ".join(printable(text[:limit]).split()).split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = [f"{parts[-2]}'{parts[-1]}"]
    rendered = [f"`{part}`" if index % 2 and part.strip() else _prose(part) for index, part in enumerate(parts)]
    # Two spans that touch would read as one double backtick.
    return "".join(rendered).replace("``", "` `")


def cell(text: str) -> str:
    """A sentence for a table, where a pipe ends the cell even inside code."""
    return sentence(text.replace("|", "¦"), 300)


def fenced(text: str, language: str = "text", lines: int = 400, limit: int = 12_000) -> str:
    kept = clipped(text, lines, limit)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
    return f"{fence}{language}\n{kept}\n{fence}"


def clipped(text: str, lines: int, limit: int = 12_000) -> str:
    whole = printable(text).rstrip("\n").split("\n")
    kept = "\n".join(whole[:lines])
    return kept[:limit] + ("\n[cut]" if len(whole) > lines or len(kept) > limit else "")


def _prose(text: str) -> str:
    text = _AUTOLINK.sub(lambda found: found[0] + _WORD_JOINER, text)
    text = text.replace("&", "&amp;").replace("<", "&lt;")
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(lambda found: "\\" + found[0], text))
