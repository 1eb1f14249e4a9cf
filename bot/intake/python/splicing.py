"""Puts one block of code into another."""

import ast

from repro_runners.scripts import source

from . import names


def top_level_names(text: str) -> set[str]:
    tree = source.parse(text)
    return {name for node in (tree.body if tree else []) if (name := _defines(node))}


def with_replacements(program: str, part: str) -> str | None:
    """`program` with its definitions swapped for those of `part`; None if `part` is more than new definitions."""
    tree, new = source.parse(program), source.parse(part)
    replaced = {_defines(node) for node in new.body} if new else set()
    old = [node for node in tree.body if _defines(node) in replaced] if tree and "" not in replaced else []
    if not old:
        return None
    lines = program.split("\n")
    for node in reversed(old):
        first = min(piece.lineno for piece in (node, *getattr(node, "decorator_list", ()))) - 1
        lines[first : node.end_lineno] = part.rstrip("\n").split("\n") if node is old[0] else []
    return "\n".join(lines)


def below_imports(program: str, part: str) -> str:
    """`program` with `part` between its opening imports and the rest."""
    tree, end = source.parse(program), 0
    for node in tree.body if tree else []:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            break
        end = node.end_lineno or end
    lines = program.split("\n")
    return "\n".join([*lines[:end], part, *lines[end:]])


def definitions_only(program: str) -> str:
    """`program` up to the first statement that uses one of its functions or classes."""
    tree, defined = source.parse(program), names.definitions(program)
    for node in tree.body if tree else []:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) and defined & names.used(ast.walk(node)):
            return "\n".join([*program.split("\n")[: node.lineno - 1], ""])
    return program


def _defines(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return ""
