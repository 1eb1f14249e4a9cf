"""Finds the issues that a pull request's description says it fixes, by GitHub's closing keywords."""

import re

from markdown_it import MarkdownIt

_MAX_ISSUES = 5
_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +"
    r"(?:(?P<short>[\w.-]{1,100}/[\w.-]{1,100})?#|https://[\w.:-]{1,100}/(?P<linked>[\w.-]{1,100}/[\w.-]{1,100})/issues/)"
    r"(?P<number>[1-9][0-9]{0,9})\b",
    re.I | re.ASCII,
)


def issues_closed_by(description: str, repository: str) -> tuple[int, ...]:
    """Those of `repository`. Code and a template's HTML comments do not count."""
    blocks = MarkdownIt("commonmark").parse(description)
    texts = (token.content for block in blocks for token in block.children or () if token.type == "text")
    named = (found for text in texts for found in _CLOSES.finditer(text))
    own = (one for one in named if (one["short"] or one["linked"] or repository).lower() == repository.lower())
    return tuple(dict.fromkeys(int(one["number"]) for one in own))[:_MAX_ISSUES]
