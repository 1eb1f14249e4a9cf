"""Which names a piece of Python defines, and which it expects to find."""

import ast
import builtins
from collections.abc import Iterable

from repro_runners import source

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


def undefined(text: str) -> set[str]:
    nodes = source.nodes(text)
    return used(nodes) - bound(nodes) - _ALWAYS_THERE


def defined(text: str) -> set[str]:
    return bound(source.nodes(text))
