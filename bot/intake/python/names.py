"""Which names a piece of Python defines, and which it expects to find."""

import ast
import builtins
import functools
from collections.abc import Iterable
from typing import NamedTuple

from repro_runners.scripts import source

_ALWAYS_THERE = {*dir(builtins), "__file__"}


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
    return names


def used(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def undefined(text: str) -> frozenset[str]:
    return _survey(text).undefined


def defined(text: str) -> frozenset[str]:
    return _survey(text).defined


def definitions(text: str) -> frozenset[str]:
    """Its top-level functions and classes."""
    return _survey(text).definitions


def only_defined(text: str) -> frozenset[str]:
    """The global names of a block that only imports, assigns and defines. One that runs something has none."""
    return _survey(text).only_defined


def modules(text: str) -> frozenset[str]:
    """What it imports, with each parent."""
    return _survey(text).modules


def members_used(text: str) -> dict[str, set[str]]:
    """What it takes from each module that it imports."""
    nodes = source.nodes(text)
    plain = {alias.asname or alias.name: alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    members: dict[str, set[str]] = {}
    for node in nodes:
        match node:
            case ast.ImportFrom(module=str(module)):
                members.setdefault(module, set()).update(alias.name for alias in node.names)
            case ast.Attribute(value=ast.Name(id=name)) if name in plain:
                members.setdefault(plain[name], set()).add(node.attr)
    return members


class _Survey(NamedTuple):
    defined: frozenset[str]
    undefined: frozenset[str]
    definitions: frozenset[str]
    modules: frozenset[str]
    only_defined: frozenset[str]


@functools.lru_cache(maxsize=512)
def _survey(text: str) -> _Survey:
    """Each block is asked about many times, and parsing is the cost."""
    tree = source.parse(text) or ast.Module([], [])
    nodes = list(ast.walk(tree))
    known = frozenset(bound(nodes))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names}
    return _Survey(
        defined=known,
        undefined=frozenset(used(nodes) - known - _ALWAYS_THERE),
        definitions=frozenset(node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)),
        modules=frozenset(".".join(name.split(".")[:length]) for name in imported for length in range(1, 5)),
        only_defined=_only_defined(tree),
    )


def _only_defined(tree: ast.Module) -> frozenset[str]:
    found = set()
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found.add(node.name)
        elif isinstance(node, ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign):
            found |= bound(ast.walk(node))
        else:
            return frozenset()
    return frozenset(found)
