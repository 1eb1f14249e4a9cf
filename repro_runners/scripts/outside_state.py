"""Finds where a compiled function meets Python's own state, which it sees only while it is compiled."""

import ast
from collections.abc import Iterator

from . import source

_CHANGING_METHODS = ("append", "extend", "insert", "pop", "update")


def outside_changes(function: ast.FunctionDef) -> Iterator[ast.stmt]:
    """Its statements that change something which is neither its argument nor its own."""
    own = _own_names(function)
    for statement in (node for node in ast.walk(function) if isinstance(node, ast.stmt)):
        if _changed_by(statement) - own:
            yield statement


def later_changes(function: ast.FunctionDef, text: str) -> Iterator[ast.stmt]:
    """The top-level statements that change a global of the function's between two of its uses."""
    read = {node.id for part in function.body for node in ast.walk(part) if isinstance(node, ast.Name)}
    body = [node for node in getattr(source.parse(text), "body", ()) if not isinstance(node, ast.FunctionDef)]
    uses = [
        index for index, node in enumerate(body) if any(source.dotted(one) == function.name for one in ast.walk(node))
    ]
    between = body[uses[0] + 1 : uses[-1]] if uses else []
    return (node for node in between if _changed_by(node) & (read - _own_names(function)))


def _own_names(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    declared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    return (stored - declared) | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _changed_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Assign(targets=targets):
            return {name for target in targets if (name := _root(target))}
        case ast.AugAssign(target=target):
            return {_root(target)} - {""}
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method))):
            return {name} if method in _CHANGING_METHODS else set()
    return set()


def _root(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""
