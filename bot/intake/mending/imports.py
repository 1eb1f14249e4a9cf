"""Adds the imports that a snippet leaves out."""

import ast

from bot.intake.python import names
from repro_runners.model import code
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain

_STANDARD = ("ctypes", "functools", "itertools", "math", "operator", "os", "re", "sys", "tempfile", "time", "typing")
_COMMON = {
    **{module: f"import {module}" for module in (*_STANDARD, "numpy", "pytest")},
    "np": "import numpy as np",
    "display": "from builtins import print as display",
    "partial": "from functools import partial",
}


def usual_imports(toolchain: Toolchain) -> dict[str, str]:
    return _COMMON | dict(toolchain.mending.usual_names)


def add_imports(text: str, toolchain: Toolchain) -> tuple[str, tuple[str, ...]]:
    usual, tree = usual_imports(toolchain), source.parse(text)
    lines = sorted(
        {usual[name] for name in names.undefined(text) if name in usual}, key=lambda line: (line[0] == "f", line)
    )
    if tree and any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        lines = [line for line in lines if line.startswith("import ")]  # the star may bring any other name
    if not lines or not tree:
        return text, ()
    # The compiler reads its flags at import, so its imports go below the script's own `os.environ` lines.
    early = [line for line in lines if line.removeprefix("import ") in _STANDARD]
    top = max((node.end_lineno or 0 for node in tree.body if getattr(node, "module", "") == "__future__"), default=0)
    preamble = top
    for node in tree.body:
        if isinstance(node, ast.Assign) and names.used(ast.walk(node)) == {"os"}:
            preamble = node.end_lineno or 0
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            break
    old = text.split("\n")
    new = [*old[:top], *early, *old[top:preamble], *(line for line in lines if line not in early), *old[preamble:]]
    return "\n".join(new), tuple(f"added {code(line)}" for line in lines)
