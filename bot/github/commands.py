"""Finds the `/repro` command in a comment, passing over quotes and code."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from repro_runners.model import Frozen

_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|kbd|samp|tt|q)(?=[\s>])", re.IGNORECASE)


class Command(Frozen):
    arguments: tuple[str, ...] = ()
    """The words that follow `/repro` on its line."""


def find_command(comment: str) -> Command | None:
    """The first line of the commenter's own prose that starts with `/repro`."""
    if "/repro" not in comment:
        return None
    for line in _prose_lines(comment):
        if line[0].type == "text" and line[0].content.startswith("/repro"):
            name, *arguments = "".join(token.content for token in line).split()
            if name == "/repro":
                return Command(arguments=tuple(arguments))
    return None


def _prose_lines(comment: str) -> Iterator[list[Token]]:
    """The lines of top-level paragraphs, less those that start inside an HTML quote or code element."""
    open_tags = 0
    in_paragraph = False
    for block in MarkdownIt("commonmark").enable("table").parse(comment):
        for line in _lines(block):
            if in_paragraph and not open_tags:
                yield line
            for token in line:
                if token.type in ("html_block", "html_inline"):
                    for closing in _QUOTING_TAG.findall(token.content):
                        open_tags = max(0, open_tags + (-1 if closing else 1))
        in_paragraph = block.type == "paragraph_open" and block.level == 0


def _lines(block: Token) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for token in block.children or [block]:
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        else:
            lines[-1].append(token)
    return [line for line in lines if line]
