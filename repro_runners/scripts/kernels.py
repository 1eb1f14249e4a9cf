"""Reads the functions that a script hands to the compiler."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from repro_runners.model import Script, StepResult
from repro_runners.toolchains import Output, Toolchain, in_any

from . import source

_TYPE_NAME = re.compile(r"(?:u?int|b?float)\d*|bool|void|handle")
_LAST_WORD = re.compile(r"\b\w+$")
_BREAKS_A_MESSAGE = re.compile(r"\n|\{[^{}]{0,40}\}")
_PARALLEL_LOOP = re.compile(rf"(?:^|\.)(?:{in_any(lambda toolchain: toolchain.kernels.parallel_loop)})$")


@dataclass(frozen=True)
class OutputStatement:
    """A print or an assert in a kernel."""

    text: str
    kind: Output
    message: str
    """What it would print; empty for an assert."""
    marker: re.Pattern[str]
    """What stands for it in IR: its message if that is kept as text, else the operation."""
    is_unconditional: bool

    def lines_in(self, text: str | None) -> list[str]:
        found = ((line, self.marker.search(line)) for line in (text or "").split("\n"))
        return [line[max(0, at.start() - 80) : at.end() + 160].strip() for line, at in found if at]

    def final_lines(self, result: StepResult) -> list[str]:
        stages = (stage for stage in result.stages if self.kind.stage in (None, stage.name))
        return [line for stage in stages for line in self.lines_in(stage.text)]

    def printed_lines(self, result: StepResult) -> list[str]:
        return [line[:300] for line in result.stdout.split("\n") if self.message and self.message in line]


def function_names(script: Script) -> list[str]:
    return list(dict.fromkeys(node.name for node in _nodes(script) if isinstance(node, ast.FunctionDef)))


def kernels(script: Script, toolchain: Toolchain) -> list[ast.FunctionDef]:
    """Those that are decorated, and those that are passed to the decorator by hand."""
    nodes, compiles = _nodes(script), re.compile(toolchain.kernels.decorators).search
    calls = (node for node in nodes if isinstance(node, ast.Call) and compiles(ast.unparse(node.func)))
    passed = {source.dotted(argument) for call in calls for argument in call.args}
    return [
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef)
        and (node.name in passed or any(compiles(ast.unparse(decorator)) for decorator in node.decorator_list))
    ]


def output_statements(script: Script, toolchain: Toolchain) -> Iterator[OutputStatement]:
    owners = {node: kernel for kernel in kernels(script, toolchain) for node in ast.walk(kernel)}
    guarded = {id(inner) for node in owners if isinstance(node, ast.If | ast.Try) for inner in ast.walk(node)}
    for node, kernel in owners.items():
        if not isinstance(node, ast.Call | ast.Assert | ast.Raise):
            continue
        name = source.dotted(node.func) if isinstance(node, ast.Call) else type(node).__name__.lower()
        if kind := next((kind for kind in toolchain.kernels.outputs if re.fullmatch(kind.written, name)), None):
            message = _message(node)
            marker = re.escape(message or name.rpartition(".")[2])
            if kind.in_ir:
                marker = kind.in_ir.replace("LINE", str(node.lineno)).replace("KERNEL", _names_of(kernel))
            printed = "" if kind.is_assert else message
            yield OutputStatement(ast.unparse(node), kind, printed, re.compile(marker), id(node) not in guarded)


def _names_of(kernel: ast.FunctionDef) -> str:
    """A pattern for its own name, and for any that a decorator registers it under."""
    given = (source.literal(node) or "" for decorator in kernel.decorator_list for node in ast.walk(decorator))
    return f"(?:{'|'.join([kernel.name, *(name for text in given for name in _LAST_WORD.findall(text[-200:]))])})"


def checks_itself(script: Script, toolchain: Toolchain) -> bool:
    """Whether it asserts something outside its kernels."""
    inside = {node.lineno for k in kernels(script, toolchain) for node in ast.walk(k) if isinstance(node, ast.stmt)}
    return any(
        node.lineno not in inside and (isinstance(node, ast.Assert) or "assert" in source.dotted(node.func))
        for node in _nodes(script)
        if isinstance(node, ast.Assert | ast.Call)
    )


def only_decorates(script: Script, toolchain: Toolchain) -> bool:
    """Whether the script uses no more of the compiler than its decorators, so that without them it is plain Python."""
    nodes = _nodes(script)
    bound = {name for name, path in source.imported(nodes).items() if path.partition(".")[0] == toolchain.module}
    decorators = (decorator for node in nodes for decorator in getattr(node, "decorator_list", ()))
    skipped = {id(node) for decorator in decorators for node in ast.walk(decorator)}
    skipped |= {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    used = {source.dotted(n) for n in nodes if isinstance(n, ast.Name | ast.Attribute) and id(n) not in skipped}
    theirs = (name for name in used if name.partition(".")[0] in bound)
    return "*" not in bound and all(
        re.search(r"(?:^|\.)n?jit$", name) or _PARALLEL_LOOP.search(name) for name in theirs
    )


def shared_element(script: Script) -> str | None:
    """An element that a parallel loop touches by another index than its own, in an array that the loop writes."""
    for loop in (node for node in _nodes(script) if isinstance(node, ast.For) and isinstance(node.iter, ast.Call)):
        if not _PARALLEL_LOOP.search(source.dotted(getattr(loop.iter, "func", loop))):
            continue
        inside = list(ast.walk(loop))
        private = {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        elements = [node for node in inside if isinstance(node, ast.Subscript)]
        written = {source.dotted(node.value) for node in elements if isinstance(node.ctx, ast.Store)} - private - {""}
        for element in (node for node in elements if source.dotted(node.value) in written):
            indices = element.slice.elts if isinstance(element.slice, ast.Tuple) else [element.slice]
            if source.dotted(loop.target) not in map(source.dotted, indices):
                return ast.unparse(element)
    return None


def _nodes(script: Script) -> list[ast.AST]:
    return [node for text in script.sources for node in source.nodes(text)]


def _message(statement: ast.Call | ast.Assert | ast.Raise) -> str:
    """Its longest piece of fixed text, other than the name of a type."""
    lines = (
        line.strip() for node in ast.walk(statement) for line in _BREAKS_A_MESSAGE.split(source.literal(node) or "")
    )
    return max((line for line in lines if not _TYPE_NAME.fullmatch(line)), key=len, default="")
