"""Gives a kernel or a module that nothing calls a line that compiles it."""

import ast
import re

from repro_runners import source
from repro_runners.model import code
from repro_runners.toolchains import Toolchain

from .. import names


def add_driver(text: str, all_files: str, toolchain: Toolchain) -> tuple[str, tuple[str, ...]]:
    tree = source.parse(text)
    if tree is None:
        return text, ()
    mentioned = names.used(ast.walk(tree))
    elsewhere = all_files.replace(text, "")
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    idle = [
        node for node in definitions if node.name not in mentioned and not re.search(rf"\b{node.name}\b", elsewhere)
    ]
    # Where the script does use a kernel, one that it leaves alone is there for comparison.
    if any(node not in idle and toolchain.driver(node) for node in definitions):
        return text, ()
    lines = [line for node in idle if (line := toolchain.driver(node))][:8]
    if not lines:
        return text, ()
    return "\n".join([text.rstrip(), "", *lines, ""]), tuple(f"added {code(line)} to compile it" for line in lines)
