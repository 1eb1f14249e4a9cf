"""Reads and edits a stranger's Python by its syntax tree, without running it."""

import ast
import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from repro_runners.model import Script

Node = ast.expr | ast.stmt | ast.keyword
Edit = tuple[Node, str]


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def nodes(source: str) -> list[ast.AST]:
    tree = parse(source)
    return list(ast.walk(tree)) if tree else []


def dotted(node: ast.AST) -> str:
    """`a.b.c` for that expression; what is no plain name at its start is left out."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def literal(node: ast.AST | None) -> str | None:
    """The value of a string constant."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def constants(nodes: Sequence[ast.AST]) -> dict[str, ast.Constant]:
    """The names that are given a constant, and never anything else."""
    stored = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    stored.update(node.arg for node in nodes if isinstance(node, ast.arg))
    found = {}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant() as value) if stored[name] == 1:
                found[name] = value
    return found


def imported_by(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with what it stands for."""
    if isinstance(node, ast.ImportFrom):
        yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)
    elif isinstance(node, ast.Import):
        for alias in node.names:
            root = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (root, root)


def imported(nodes: Iterable[ast.AST]) -> dict[str, str]:
    return {name: path for node in nodes for name, path in imported_by(node)}


def modules_used(source: str) -> set[str]:
    """Every dotted name that is imported or spelled out, with each of its parents."""
    names = set()
    for node in nodes(source):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    used = {prefix for name in names for prefix in itertools.accumulate(name.split(".")[:8], "{}.{}".format)}
    spelled = (dotted(node) for node in nodes(source) if isinstance(node, ast.Attribute))
    return used | {name for name in spelled if name.partition(".")[0] in used}


def modules_needed(scripts: Sequence[Script]) -> frozenset[str]:
    run_as_module = {step.argv[2] for step in scripts[0].steps if step.argv[1:2] == ("-m",) and step.argv[2:]}
    return frozenset(run_as_module.union(*(modules_used(text) for script in scripts for text in script.sources)))


def replace(source: str, edits: Iterable[Edit]) -> str:
    """Swaps nodes for new text and keeps all else as typed. Of two edits that overlap, the outer wins."""
    raw = source.encode()
    starts = [0, *itertools.accumulate(map(len, raw.splitlines(keepends=True)))]
    spans = []
    for node, text in edits:
        assert node.end_lineno is not None and node.end_col_offset is not None
        spans.append(
            (starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset, text)
        )
    parts, done = [], 0
    for start, end, text in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [raw[done:start], text.encode()]
            done = end
    return b"".join([*parts, raw[done:]]).decode()


def swapping(script: Script, old: str, new: str) -> Script:
    """With one version of one file exchanged."""
    return script.rewritten(lambda text: new if text == old else text)


def quoted(text: str) -> str:
    """A literal for `text` that keeps its lines, where one can be written."""
    for literal in (f'"""\\\n{text}"""', f"'''\\\n{text}'''", f"r'''{text}'''"):
        tree = parse(literal)
        match tree.body if tree else None:
            case [ast.Expr(value=ast.Constant(value=value))] if value == text:
                return literal
    return repr(text)
