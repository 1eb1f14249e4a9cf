"""Edits the script that is run. What is added is plain Python, so it works without the bot too."""

import ast
import re
from collections.abc import Callable, Iterator

from repro_runners.model import Script, code
from repro_runners.toolchains import Toolchain

from . import source

_SHOWING = "__import__('sys').displayhook({})"
_ONLY_ACTS = re.compile(r"print|seed|config|assert|register|backward|\.(?:eval|train|def\w+)$")


def skipping_pass(script: Script, name: str, toolchain: Toolchain) -> Script:
    return _with_pass_code(script, name, [layer.skip for layer in toolchain.layers])


def showing_passes(script: Script, name: str, toolchain: Toolchain) -> Script:
    return _with_pass_code(script, name, [layer.show for layer in toolchain.layers])


def reparsing_before(script: Script, name: str, toolchain: Toolchain) -> Script:
    return _with_pass_code(script, name, [layer.reparse for layer in toolchain.layers])


def _with_pass_code(script: Script, name: str, snippets: list[str]) -> Script:
    return with_prelude(script, "\n".join([f"PASS = {name!r}", *filter(None, snippets)])) if any(snippets) else script


def letting_errors_out(script: Script) -> Script:
    """Many repros catch the error in order to print it, and then end well."""

    def edit(text: str) -> str:
        handlers = (node for node in source.nodes(text) if isinstance(node, ast.ExceptHandler))
        broad = (handler for handler in handlers if not handler.type or "Import" not in ast.unparse(handler.type))
        return source.replace(text, [(handler.body[0], "raise") for handler in broad])

    changed = script.rewritten(edit)
    return script if changed == script else changed.adapted("let the exception that the script catches end it")


def going_on_after(script: Script, line: int) -> Script:
    """With the error of the top-level statement at that line printed, where it would end the script."""

    def edit(text: str) -> str:
        body = tree.body if (tree := source.parse(text)) else []
        simple = (node for node in body if isinstance(node, ast.Expr | ast.Assign))
        handler = "except Exception as error:\n    print(type(error).__name__, error)"
        at = (node for node in simple if node.lineno <= line <= (node.end_lineno or 0) and not node.col_offset)
        return source.replace(text, [(node, f"try:\n    {ast.unparse(node)}\n{handler}") for node in at])

    change = f"went on after the error at line {line}, which is from a call that is not compiled"
    return _in_main_files(script, edit).adapted(change)


def echoing(script: Script) -> Script:
    """A notebook shows the value of a bare expression. A script that ends by naming a value means that one."""

    def edit(text: str) -> str:
        body = tree.body if (tree := source.parse(text)) else []
        bare = (node.value for node in body if isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant))
        shown = [one for one in bare if not (isinstance(one, ast.Call) and _ONLY_ACTS.search(source.dotted(one.func)))]
        text = source.replace(text, [(one, _SHOWING.format(ast.unparse(one))) for one in shown])
        match body[-1:]:
            case [ast.Assign(targets=[ast.Name(id=name)])] if not shown:
                return f"{text.rstrip()}\n{_SHOWING.format(name)}\n"
        return text

    changed = _in_main_files(script, edit)
    return script if changed == script else changed.adapted("showed the values that it leaves, as a notebook would")


def importing_first(script: Script, module: str) -> Script:
    """As in a notebook whose earlier cell has imported it."""
    changed = _in_main_files(script, lambda text: text if "__future__" in text else f"import {module}\n{text}")
    return changed.adapted(f"imported {code(module)} first, as an earlier cell or module may have")


def importing_submodule(script: Script, module: str) -> Script:
    return with_prelude(script, f"import {module}").adapted(f"added {code(f'import {module}')}")


def without_unused_import(script: Script, module: str) -> Script:
    """`script` itself if it uses anything that it imports from there. An import may act by itself, so it is a guess."""

    def edits(text: str) -> Iterator[source.Edit]:
        nodes = source.nodes(text)
        used = {node.id for node in nodes if isinstance(node, ast.Name)} | {"*"}
        for node in (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
            paths = [f"{getattr(node, 'module', None) or alias.name}." for alias in node.names]
            if all(path.startswith(f"{module}.") for path in paths) and used.isdisjoint(source.imported([node])):
                yield node, "pass"

    changed = script.rewritten(lambda text: source.replace(text, edits(text)))
    if changed == script:
        return script
    return changed.adapted(f"left out the unused import of {code(module)}").model_copy(update={"speculative": True})


def without_attribute(script: Script, name: str) -> Script:
    """With `x` for each `x.name`."""

    def edits(text: str) -> Iterator[source.Edit]:
        found = (node for node in source.nodes(text) if isinstance(node, ast.Attribute) and node.attr == name)
        return ((node, ast.unparse(node.value)) for node in found)

    return script.rewritten(lambda text: source.replace(text, edits(text)) if name in text else text)


def with_prelude(script: Script, prelude: str) -> Script:
    """Below the imports, and below the flags that the script sets before them."""

    def insert(text: str) -> str:
        tree, after = source.parse(text), 0
        for node in tree.body if tree else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                after = node.end_lineno or 0
            elif not isinstance(node, ast.Assign | ast.Expr):
                break
        lines = text.split("\n")
        return "\n".join([*lines[:after], prelude, *lines[after:]])

    return _in_main_files(script, insert)


def with_ending(script: Script, ending: str) -> Script:
    return _in_main_files(script, lambda text: f"{text.rstrip()}\n\n{ending}") if ending else script


def _in_main_files(script: Script, edit: Callable[[str], str]) -> Script:
    run = {word.partition("::")[0].rpartition("/")[2] for step in script.steps for word in step.argv}
    saved = (script.files, *(step.writes for step in script.steps))
    mains = {text for files in saved for name, text in files.items() if name.rpartition("/")[2] in run}
    return script.rewritten(lambda text: edit(text) if text in mains or not mains else text)


def ending_function_at(script: Script, line: str) -> Script:
    """Without the statements that follow, in its function, the one which holds `line`."""

    def edits(text: str) -> Iterator[source.Edit]:
        numbers = [number for number, typed in enumerate(text.split("\n"), 1) if typed.strip() == line]
        functions = (node for node in source.nodes(text) if isinstance(node, ast.FunctionDef))
        around = [node for node in functions if numbers and node.lineno <= numbers[-1] <= (node.end_lineno or 0)]
        if around and around[-1].lineno < numbers[-1]:
            yield from ((statement, "pass") for statement in around[-1].body if statement.lineno > numbers[-1])

    return script.rewritten(lambda text: source.replace(text, edits(text)))
