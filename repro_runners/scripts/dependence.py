"""What one line of a script depends on, told without any name that the script makes up."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from . import source

_SCOPES = (ast.FunctionDef, ast.ClassDef)
_Bindings = dict[str, list[ast.AST]]


def own_names(text: str) -> set[str]:
    nodes = list(source.nodes(text))
    return {
        *(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)),
        *(node.arg for node in nodes if isinstance(node, ast.arg)),
        *(node.name for node in nodes if isinstance(node, _SCOPES)),
    }


def used_for(text: str, line: int | None = None) -> set[str]:
    """The libraries' names and the operators in that line and whatever defines the names that it reads, or in all."""
    tree = source.parse(text)
    if tree is None:
        return set()
    own, (waiting, bindings) = own_names(text), _at(tree, line) if line else ([tree], {})
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    imported = {alias.asname or alias.name: alias.name for node in imports for alias in node.names}
    used: set[str] = set()
    while waiting:
        local = _bindings(part) if isinstance(part := waiting.pop(), _SCOPES) else {}
        for node in ast.walk(part):
            match node:
                case ast.Name(id=name) if name in imported:
                    used.add(imported[name])
                case ast.Name(id=name) if name not in local:
                    waiting += bindings.pop(name, ())
                case ast.Attribute(attr=name) if name not in own:
                    used.add(name)
                case ast.operator() | ast.cmpop():
                    used.add(type(node).__name__)
    return used


def _at(tree: ast.Module, line: int) -> tuple[list[ast.AST], _Bindings]:
    """The innermost statement on that line, and the definitions that it can see."""
    around = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    bindings = _bindings(tree)
    for scope in around[:-1]:
        bindings |= _bindings(scope) if isinstance(scope, ast.FunctionDef) else {}
    return list(around[-1:]), bindings


def _bindings(scope: ast.AST) -> _Bindings:
    found: _Bindings = defaultdict(list)
    for node in _within(scope):
        match node:
            case ast.arg(arg=name):
                found[name] = []
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name].append(node)
            case ast.Assign(targets=targets, value=value):
                for name in (one.id for target in targets for one in ast.walk(target) if isinstance(one, ast.Name)):
                    found[name].append(value)
    return dict(found)


def _within(scope: ast.AST) -> Iterator[ast.AST]:
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        yield (node := waiting.pop())
        waiting += [] if isinstance(node, _SCOPES) else ast.iter_child_nodes(node)
