"""Makes a Python file smaller on its syntax tree, while a test still holds. Names and values stay as written."""

import ast
import builtins
import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from repro_runners.scripts import source

from .minimise import minimise

_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_WRAPPERS = ast.If | ast.For | ast.While | ast.With | ast.Try


class Shrinker:
    """`best` is always a text that has passed the test, so the test may end the work by raising."""

    def __init__(self, text: str, holds: Callable[[str], bool]) -> None:
        self.best, self._holds = text, holds
        self._tree = source.parse(text) or ast.Module([], [])
        self._may_be_unbound = _unbound(self._tree) | set(dir(builtins))
        self._tried: dict[str, bool] = {}

    def shrink(self) -> str:
        if not self._tree.body:
            return self.best
        self._keep_roots()
        while True:
            before = _written(self._tree)
            self._drop_parts()
            self._unwrap()
            if _written(self._tree) == before:
                return self.best

    def _keep_roots(self) -> None:
        """Most of a long script is unrelated. A statement is tried with all that it needs, so few tries fail."""
        body = self._tree.body
        kept = minimise(body, lambda roots: self._holds_with(self._tree, "body", _with_needs(roots, body)))
        self._adopt(self._tree, "body", _with_needs(kept, body))

    def _drop_parts(self) -> None:
        for node in self._nodes():
            for field in _droppable(node):
                self._drop_from(node, field)

    def _drop_from(self, node: ast.AST, field: str) -> None:
        parts = getattr(node, field)
        if not parts or [type(part) for part in parts] == [ast.Pass]:
            return
        if field != "names" and self._adopt(node, field, [ast.Pass()] if field == "body" else []):
            return
        self._adopt(node, field, minimise(parts, lambda kept: self._holds_with(node, field, kept)))

    def _unwrap(self) -> None:
        for node in self._nodes():
            body = getattr(node, "body", None)
            for wrapper in [part for part in body if isinstance(part, _WRAPPERS)] if isinstance(body, list) else ():
                body = getattr(node, "body")  # noqa: B009
                at = body.index(wrapper)
                for inner in filter(None, (wrapper.body, getattr(wrapper, "orelse", None))):
                    if self._adopt(node, "body", [*body[:at], *inner, *body[at + 1 :]]):
                        break

    def _nodes(self) -> Iterator[ast.AST]:
        """Outermost first. A node's children are listed after its turn, so what was dropped is not visited."""
        waiting: list[ast.AST] = [self._tree]
        while waiting:
            node = waiting.pop(0)
            yield node
            waiting += ast.iter_child_nodes(node)

    def _adopt(self, node: ast.AST, field: str, parts: list[Any]) -> bool:
        if holds := self._holds_with(node, field, parts):
            setattr(node, field, parts)
        return holds

    def _holds_with(self, node: ast.AST, field: str, parts: list[Any]) -> bool:
        with _replaced(node, field, parts):
            text, is_whole = _written(self._tree), _unbound(self._tree) <= self._may_be_unbound
        if text not in self._tried:
            self._tried[text] = is_whole and source.parse(text) is not None and self._holds(text)
            if self._tried[text] and len(text) < len(self.best):
                self.best = text
        return self._tried[text]


@contextlib.contextmanager
def _replaced(node: ast.AST, field: str, parts: list[Any]) -> Iterator[None]:
    original = getattr(node, field)
    setattr(node, field, parts)
    try:
        yield
    finally:
        setattr(node, field, original)


def _droppable(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return ["names"]
    fields = ("body", "orelse", "finalbody", "decorator_list", "keywords")
    return [field for field in fields if isinstance(getattr(node, field, None), list)]


def _with_needs(roots: list[ast.stmt], body: list[ast.stmt]) -> list[ast.stmt]:
    """`roots`, and the statements of `body` that bind the names they use."""
    kept, needed = set(map(id, roots)), set[str]()
    binds = {id(statement): _top_bindings(statement) for statement in body}
    while (wanted := {name for part in body if id(part) in kept for name in _free(part)}) != needed:
        needed = wanted
        kept |= {key for key, names in binds.items() if names & needed or "*" in names}
    return [statement for statement in body if id(statement) in kept]


def _top_bindings(statement: ast.stmt) -> set[str]:
    return {statement.name} if isinstance(statement, _DEFINITIONS) else _bound(statement)


def _free(statement: ast.stmt) -> set[str]:
    return _unbound(statement) if isinstance(statement, _DEFINITIONS | ast.For) else _used(statement)


def _unbound(tree: ast.AST) -> set[str]:
    return _used(tree) - _bound(tree)


def _used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, _DEFINITIONS | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def _written(tree: ast.Module) -> str:
    """As `ast.unparse` has it, but with texts of several lines kept so, and a blank line after a definition."""
    parts = []
    for statement in tree.body:
        text = ast.unparse(statement)
        parts.append(f"\n{text}\n" if isinstance(statement, _DEFINITIONS) else text)
    text = "\n".join(parts).replace("\n\n\n", "\n\n").strip("\n") + "\n"
    strings = (node for node in source.nodes(text) if isinstance(node, ast.Assign))
    return source.replace(text, [(node.value, source.quoted(value)) for node in strings if (value := _lines(node))])


def _lines(assignment: ast.Assign) -> str | None:
    value = source.literal(assignment.value)
    return value if value and value.count("\n") > 1 else None
