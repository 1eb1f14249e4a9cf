"""Small edits of a script, each of which takes one thing out of it or changes one value."""

import ast
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from repro_runners.model import Script, code
from repro_runners.toolchains import Toolchain

from . import source
from .kernels import kernels

TYPE_NAME = re.compile(r"(?:u?int|b?float|complex)\d{1,3}|bool_")
_MAX_NODES = 20_000


@dataclass(frozen=True)
class Mutation:
    script: Script
    old: str
    new: str
    """Empty where `old` is only left out, as `old` is where this is only added."""
    is_small: bool = False
    """Only a value, a type, an option or an operation differs, so the script still does the same kind of work."""
    label: str = ""
    """For a change that is no exchange of text."""

    def __str__(self) -> str:
        old, new = code(self.old, 80), code(self.new, 80)
        return self.label or (
            f"without {old}" if not self.new else f"with {new} for {old}" if self.old else f"with {new}"
        )


@dataclass(frozen=True)
class _Rewrite:
    node: source.Node
    text: str
    old: str
    new: str = ""
    is_small: bool = False
    label: str = ""


def mutations(script: Script, toolchain: Toolchain, reached: Collection[int], limit: int) -> list[Mutation]:
    """Of the kernels and the `reached` lines, each sort of edit in turn. The script's checks stay as they are."""
    text = script.longest_source
    inside = {getattr(node, "lineno", 0) for kernel in kernels(script, toolchain) for node in ast.walk(kernel)}
    nodes = list(itertools.islice(_outside_checks(source.parse(text)), _MAX_NODES))
    in_kernels = [node for node in nodes if node.lineno in inside]
    decorated = {one.lineno for node in nodes for one in getattr(node, "decorator_list", ())}
    in_bodies = [node for node in in_kernels if node.lineno not in decorated]
    outside = [node for node in nodes if node.lineno not in inside and node.lineno in reached]
    imported = set(source.imported(source.nodes(text)))
    sorts = [
        _spread(list(_operands(in_bodies, imported))),
        *(_spread(list(edits(in_bodies))) for edits in (_statements, _values)),
        _spread([*_options(in_kernels), *_options(outside)]),
        *(_spread(list(edits(outside))) for edits in (_values, _statements)),
    ]
    changes = (change for turn in itertools.zip_longest(*sorts) for change in turn if change)
    found: dict[str, Mutation] = {}
    for change in changes:
        if len(found) == limit:
            break
        edited = source.replace(text, [(change.node, change.text)])
        if edited != text and edited not in found and source.parse(edited):
            mutated = source.swapping(script, text, edited)
            found[edited] = Mutation(mutated, change.old, change.new, change.is_small, change.label)
    return list(found.values())


def _outside_checks(tree: ast.AST | None) -> Iterator[ast.expr | ast.stmt]:
    """Outermost first."""
    level = [tree] if tree else []
    while level := [child for node in level for child in ast.iter_child_nodes(node) if not _is_check(child)]:
        yield from (node for node in level if isinstance(node, ast.expr | ast.stmt))


def _is_check(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and node.value.func
    return isinstance(node, ast.Assert) or bool(is_call and "assert" in source.dotted(is_call))


def _spread(changes: list[_Rewrite]) -> list[_Rewrite]:
    """One from each line before a second from any."""
    counts: dict[int, Iterator[int]] = {}
    return sorted(changes, key=lambda change: next(counts.setdefault(change.node.lineno, itertools.count())))


def _operands(nodes: list[ast.expr | ast.stmt], imported: Collection[str]) -> Iterator[_Rewrite]:
    """Calls first, since they are where a script is unusual. A whole statement, or a loop's range, is no operation."""
    whole = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    whole |= {id(node.iter) for node in nodes if isinstance(node, ast.For)}
    for node in sorted(
        (node for node in nodes if id(node) not in whole), key=lambda node: not isinstance(node, ast.Call)
    ):
        match node:
            case (
                ast.BinOp(left=part)
                | ast.Compare(left=part)
                | ast.UnaryOp(operand=part)
                | ast.BoolOp(values=[part, *_])
                | ast.IfExp(body=part)
                | ast.Call(args=[part, *_])
                | ast.Call(func=ast.Attribute(value=part))
                | ast.Subscript(value=part, ctx=ast.Load())
            ) if source.dotted(part).partition(".")[0] not in imported:
                yield _Rewrite(node, f"({ast.unparse(part)})", ast.unparse(node), ast.unparse(part), is_small=True)


def _statements(nodes: list[ast.expr | ast.stmt]) -> Iterator[_Rewrite]:
    for node in nodes:
        is_store = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name | ast.Tuple)
        is_action = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
        if is_store or is_action or isinstance(node, ast.AugAssign | ast.If | ast.For | ast.While | ast.Delete):
            yield _Rewrite(node, "pass", ast.unparse(node).partition("\n")[0])
        if isinstance(node, ast.If):
            yield _Rewrite(node.test, "True", f"if {ast.unparse(node.test)}", "if True")


def _options(nodes: list[ast.expr | ast.stmt]) -> Iterator[_Rewrite]:
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        for keyword in (keyword for keyword in call.keywords if keyword.arg):
            yield _Rewrite(keyword, "**{}", ast.unparse(keyword), is_small=True)


def _values(nodes: list[ast.expr | ast.stmt]) -> Iterator[_Rewrite]:
    around = {id(child): node for node in nodes for child in _parts(node)}
    for node in nodes:
        if isinstance(node, ast.expr) and (other := _other_value(node)):
            # A bare `1` would not tell the reader which one is meant.
            whole = around.get(id(node), node)
            old = ast.unparse(whole)
            if old.count(typed := ast.unparse(node)) != 1 or len(old) > 60:
                place = f"line {node.lineno}, column {node.col_offset + 1}"
                yield _Rewrite(node, other, typed, other, True, f"with {code(other)} for the {code(typed)} at {place}")
            else:
                yield _Rewrite(node, other, old, old.replace(typed, other), is_small=True)


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child.value if isinstance(child, ast.keyword) else child


def _other_value(node: ast.expr) -> str | None:
    match node:
        case ast.Constant(value=bool()):  # mostly an option's, which is left out instead
            return None
        case ast.Constant(value=int(value) | float(value)):
            return repr(type(value)(value + 1 if value in (0, 1) else 2 * value if value < 2**16 else 2))
        case ast.Constant(value=str(name)) if TYPE_NAME.fullmatch(name):
            return repr(_other_type(name))
        case ast.Attribute(value=owner, attr=name) if TYPE_NAME.fullmatch(name):
            return f"{ast.unparse(owner)}.{_other_type(name)}"
    return None


def _other_type(name: str) -> str:
    usual = "float" if "float" in name or "complex" in name else "int"
    return f"{usual}64" if name == f"{usual}32" else f"{usual}32"
