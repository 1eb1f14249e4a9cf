"""Mends what is left of a larger program in a script that was cut out of it."""

import ast

from bot.intake.python import names
from repro_runners.model import code
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain

from .imports import usual_imports


def follow_rename(text: str, toolchain: Toolchain) -> tuple[str, tuple[str, ...]]:
    """One compiled function that nothing calls, and one name that is called with its arguments and never defined."""
    unknown, tree = _unknown(text, toolchain), source.parse(text)
    if tree is None or len(unknown) != 1:
        return text, ()
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    idle = [node for node in functions if node.decorator_list and node.name not in names.mentioned(text)]
    outside = [inner for node in tree.body if node not in functions for inner in ast.walk(node)]
    calls = [node for node in outside if isinstance(node, ast.Call) and source.dotted(_callee(node)) in unknown]
    if len(idle) != 1 or not calls or any(len(call.args) != len(idle[0].args.args) for call in calls):
        return text, ()
    (old,), new = unknown, idle[0].name
    mended = source.replace(text, [(_callee(call), new) for call in calls])
    return (text, ()) if old in names.undefined(mended) else (mended, (f"called {code(new)} for {code(old)}",))


def drop_strays(text: str, toolchain: Toolchain) -> tuple[str, tuple[str, ...]]:
    """A line that hands nothing of the script to a name that it never defines.

    It is a call into another module, such as `plt.show()`, or the value that a prompt showed for the line above.
    """
    unknown, tree = _unknown(text, toolchain), source.parse(text)
    body = tree.body if tree and unknown else []
    strays = [
        node
        for above, node in zip([None, *body], body, strict=False)
        if isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and (isinstance(node.value.func, ast.Attribute) or (isinstance(above, ast.Expr) and _is_repr(node.value)))
        and (used := names.used(ast.walk(node)))
        and used <= unknown
    ]
    mended = source.replace(text, [(node, "pass") for node in strays]) if strays else text
    if _unknown(mended, toolchain):  # more is missing, so the name is a part of the repro
        return text, ()
    return mended, tuple(f"left out {code(ast.unparse(node), 80)}" for node in strays)


def _is_repr(call: ast.Call) -> bool:
    return bool(call.args) and source.dotted(call.func)[:1].isupper()


def _unknown(text: str, toolchain: Toolchain) -> frozenset[str]:
    return frozenset() if "import *" in text else names.undefined(text) - usual_imports(toolchain).keys()


def _callee(call: ast.Call) -> ast.expr:
    """Of a launch too."""
    return call.func.value if isinstance(call.func, ast.Subscript) else call.func
