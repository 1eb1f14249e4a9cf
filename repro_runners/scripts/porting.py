"""Ports a script to a later release with the toolchain's table of renames, on the syntax tree."""

import ast
from collections.abc import Iterator, Sequence

from packaging.version import Version

from repro_runners.model import Script, code
from repro_runners.toolchains import Toolchain
from repro_runners.toolchains.renames import Renames

from . import source

_ROUNDS = 8
_PortEdit = tuple[source.Node, str, str | None]


def port(script: Script, toolchain: Toolchain, version: Version) -> Script:
    """`script` itself if it needs nothing."""
    tables = [
        table
        for table in toolchain.mending.renames
        if table.since <= version and not (table.until and table.until <= version)
    ]
    notes: list[str] = []

    def ported(text: str) -> str:
        for _ in range(_ROUNDS):  # an edit inside another has to wait for the next round
            changes = _Porter(text, tables).changes()
            if not changes:
                break
            notes.extend(f"ported: {note}" for _, _, note in changes if note)
            text = source.replace(text, [(node, new) for node, new, _ in changes])
        return text

    result = script.rewritten(ported) if tables else script
    return result.adapted(*notes).model_copy(update={"speculative": True}) if notes else script


class _Porter:
    def __init__(self, text: str, tables: Sequence[Renames]) -> None:
        self._nodes, self._tables = source.nodes(text), tables
        self._paths = {old: new for table in tables for old, new in table.paths.items()}
        self._root = next(iter(self._paths), "").partition(".")[0]
        self._imported = source.imported(self._nodes)

    def changes(self) -> list[_PortEdit]:
        changes = list(self._changes())
        spelled_out = any(
            isinstance(node, ast.Attribute) and text.startswith(f"{self._root}.") for node, text, _ in changes
        )
        # A name that is now spelled from the package's root needs that imported first.
        return [self._root_import()] if spelled_out and self._root not in self._imported else changes

    def _changes(self) -> Iterator[_PortEdit]:
        inner = {id(node.value) for node in self._nodes if isinstance(node, ast.Attribute)}
        for node in self._nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from self._import(node)
            elif isinstance(node, ast.Attribute) and id(node) not in inner:
                yield from self._path(node)
            for table in self._tables:
                yield from _by_name(node, table)
                for rule in table.rules:
                    yield from rule(node, self._resolve)

    def _resolve(self, node: ast.AST) -> str:
        root, dot, rest = source.dotted(node).partition(".")
        return self._renamed(self._imported[root] + dot + rest) if root in self._imported else ""

    def _renamed(self, path: str) -> str:
        for _ in range(_ROUNDS):
            old = max((old for old in self._paths if f"{path}.".startswith(f"{old}.")), key=len, default=None)
            if old is None:
                break
            path = self._paths[old] + path.removeprefix(old)
        return path

    def _path(self, node: ast.Attribute) -> Iterator[_PortEdit]:
        written, new = source.dotted(node), self._resolve(node)
        if not new:
            return
        root = written.partition(".")[0]
        bound_to = self._renamed(self._imported[root])
        text = root + new.removeprefix(bound_to) if new.startswith(f"{bound_to}.") else new
        if text != written:
            yield node, text, f"{code(written)} → {code(text)}"

    def _import(self, node: ast.Import | ast.ImportFrom) -> Iterator[_PortEdit]:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        old = [prefix + alias.name for alias in node.names]
        new = [self._renamed(path) for path in old]
        if new == old:
            return
        lines = []
        for alias, path in zip(node.names, new, strict=True):
            module, _, name = path.rpartition(".")
            bound = alias.asname or (alias.name if prefix else None)
            renaming = f" as {bound}" if bound not in (None, name) else ""
            lines.append(f"from {module} import {name}{renaming}" if bound and module else f"import {path}{renaming}")
        moved = ", ".join(
            f"{code(before)} → {code(after)}" for before, after in zip(old, new, strict=True) if before != after
        )
        yield node, "; ".join(lines), moved

    def _root_import(self) -> _PortEdit:
        paths = ((node, path) for node in self._nodes for _, path in source.imported_by(node))
        first = next(node for node, path in paths if path.startswith(self._root))
        assert isinstance(first, ast.stmt)
        return first, f"import {self._root}; {ast.unparse(first)}", None


def _by_name(node: ast.AST, table: Renames) -> Iterator[_PortEdit]:
    if isinstance(node, ast.Attribute) and (new := table.attributes.get(node.attr)):
        yield node, ast.unparse(ast.Attribute(node.value, new)), f"{code(node.attr)} → {code(new)}"
    elif isinstance(node, ast.keyword) and (new := table.keywords.get(node.arg or "")):
        yield node, f"{new}={ast.unparse(node.value)}", f"{code(node.arg)} → {code(new)}"
