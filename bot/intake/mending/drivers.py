"""Gives a kernel or a module that nothing calls a line that compiles it."""

import ast
import re

from bot.intake.python import names
from repro_runners.model import code
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain

_DEFINITIONS = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef | ast.Assign


def add_driver(text: str, other_files: str, toolchain: Toolchain) -> tuple[str, tuple[str, ...]]:
    tree = source.parse(text)
    if tree is None:
        return text, ()
    mentioned = names.used(ast.walk(tree)) | set(re.findall(r"\w+", other_files))
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    idle = [node for node in definitions if node.name not in mentioned]
    # Where the script does use a kernel, one that it leaves alone is there for comparison.
    if any(node.name in mentioned and _driver(node, toolchain) for node in definitions):
        return text, ()
    lines = [line for node in idle if (line := _driver(node, toolchain))][:8] or _main_call(tree, idle)
    if not lines:
        return text, ()
    return "\n".join([text.rstrip(), "", *lines, ""]), tuple(f"added {code(line)} to compile it" for line in lines)


def _main_call(tree: ast.Module, idle: list[ast.FunctionDef | ast.ClassDef]) -> list[str]:
    """For a script that calls nothing, and has one function that wants nothing. pytest calls its own."""
    only_defines = all(isinstance(node, _DEFINITIONS) for node in tree.body)
    match idle:
        case [ast.FunctionDef(name=name, args=ast.arguments(args=[]))] if only_defines and not name.startswith("test"):
            return [f"{name}()"]
    return []


def _driver(definition: ast.FunctionDef | ast.ClassDef, toolchain: Toolchain) -> str | None:
    try:
        return toolchain.mending.driver(definition)
    except ValueError:  # a decorator with an integer too long to print
        return None
