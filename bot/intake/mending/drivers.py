"""Gives a kernel or a module that nothing calls a line that compiles it."""

import ast
import re

from bot.intake.python import names
from repro_runners.model import code
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain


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
    lines = [line for node in idle if (line := _driver(node, toolchain))][:8]
    if not lines:
        return text, ()
    return "\n".join([text.rstrip(), "", *lines, ""]), tuple(f"added {code(line)} to compile it" for line in lines)


def _driver(definition: ast.FunctionDef | ast.ClassDef, toolchain: Toolchain) -> str | None:
    try:
        return toolchain.mending.driver(definition)
    except ValueError:  # a decorator with an integer too long to print
        return None
