"""How a compiler's Python API has changed, as data."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from packaging.version import Version

Resolve = Callable[[ast.AST], str]
"""The full dotted name of an expression, through the script's imports; empty if it has none."""
Rule = Callable[[ast.AST, Resolve], Iterator[tuple[ast.expr | ast.keyword, str, str]]]
"""For a node: what to replace, with what, and a description of the change."""


@dataclass(frozen=True)
class Renames:
    since: Version
    until: Version | None = None
    """For the names that the bot's own mending writes, which an older build lacks."""
    paths: Mapping[str, str] = field(default_factory=dict)
    """Dotted names. The longest prefix wins, and the result is renamed again."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """Methods and fields, whatever they are looked up on."""
    keywords: Mapping[str, str] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
