"""A stranger's text, as the page shows it."""

import re
from collections.abc import Mapping

from markupsafe import Markup, escape

from bot.report import escaping

_SIDES = re.compile(r": (?:the IR )?(.{1,200}?) \(-\),? and (.{1,200}?) \(\+\)( the switch)?")


def visible(text: str) -> str:
    """Line for line, and with nothing unseen put in, since readers copy it and run it."""
    return escaping.printable(text.replace("\r\n", "\n").replace("\r", "␍")).replace("<!\u2060--", "<!--")


def as_output(text: str) -> str:
    """Each state of a progress bar gets a line."""
    return visible(text.replace("\r\n", "\n").replace("\r", "\n"))


def inert(value: object) -> object:
    return visible(value) if type(value) is str else value


def sentence(text: str, links: Mapping[str, str] | None = None) -> Markup:
    """Backticks mark code. Code that is a key of `links` leads to that place in the page."""

    def as_code(part: str) -> Markup:
        shown = Markup("<code>{}</code>").format(part)
        return Markup('<a href="#{}">{}</a>').format(links[part], shown) if links and part in links else shown

    parts = enumerate(visible(text).split("`"))
    return Markup().join(as_code(part) if index % 2 else escape(part) for index, part in parts)


def sides(title: str) -> tuple[str, str]:
    """The headings of a diff's sides, from a title such as "LLVM IR: without (-) and with (+) the switch"."""
    if not (found := _SIDES.search(title[:1000].replace("`", ""))):
        return "First", "Second"
    old, new = (f"{side[0].upper()}{side[1:]}{found[3] or ''}" for side in (found[1], found[2]))
    return old, new
