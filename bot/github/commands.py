"""Finds the `/repro` command in a comment, passing over quotes and code."""

import re
from collections.abc import Iterator
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rapidfuzz.distance import OSA

from bot.intake import Overrides
from bot.intake.arguments import HELP, Extra, IrWanted, Mistyped, read_arguments, read_extras, split_ir
from bot.report.escaping import sentence
from repro_runners.model import Frozen

_QUOTING_TAG = re.compile(r"<(/?)(?:blockquote|code|pre|kbd|samp|tt|q)(?=[\s>])", re.IGNORECASE)


class ReproCommand(Frozen):
    action: Literal["run", "cancel", "help", "mistyped"] = "run"
    reply: str = ""
    """The Markdown to answer `help` or a mistyped command with."""
    overrides: Overrides = Overrides()
    extras: frozenset[Extra] = frozenset()
    about: int | None = None
    """The issue that a command on a pull request names."""
    ir: IrWanted | None = None


def find_command(comment: str) -> ReproCommand | None:
    """The first line of the commenter's own prose that starts with `/repro`, or with a slip of it."""
    if "/r" not in comment.lower():
        return None
    blocks = MarkdownIt("commonmark").enable("table").parse(comment)
    for line in _prose_lines(blocks):
        if line[0].type == "text" and line[0].content.startswith("/"):
            name, *words = "".join(token.content for token in line).split()
            if name.lower() == "/repro":
                return _command(words, blocks)
            if _is_slip(name.lower()):
                return ReproCommand(action="mistyped", reply=sentence(f"I don't know `{name}`. Did you mean `/repro`?"))
    return None


def _is_slip(word: str) -> bool:
    """A word with another letter in it, such as `/retro`, may be another bot's command."""
    return OSA.distance(word, "/repro") == 1 and set(word[1:]) <= set("repro")


def _command(words: list[str], blocks: list[Token]) -> ReproCommand:
    if [word.lower() for word in words] == ["help"]:
        return ReproCommand(action="help", reply=HELP)
    if [word.lower() for word in words] == ["cancel"]:
        return ReproCommand(action="cancel")
    fences = [f"{b.markup}{b.info}\n{b.content}{b.markup}" for b in blocks if b.type == "fence" and b.level == 0]
    try:
        ir, words = split_ir(words)
        overrides, (extras, about) = read_arguments(words, "\n\n".join(fences) or None), read_extras(words)
        return ReproCommand(overrides=overrides, extras=extras, about=about, ir=ir)
    except Mistyped as hint:
        return _mistyped(str(hint))


def _mistyped(hint: str) -> ReproCommand:
    return ReproCommand(
        action="mistyped", reply=sentence(f"`/repro` was not run. {hint} `/repro help` lists what it takes.")
    )


def _prose_lines(blocks: list[Token]) -> Iterator[list[Token]]:
    """The lines of top-level paragraphs, less those that start inside an HTML quote or code element."""
    open_tags = 0
    in_paragraph = False
    for block in blocks:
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
