"""Adds the call that a report makes only in a traceback, or in a sentence such as "`f(0)` fails"."""

import ast
import itertools
from collections.abc import Iterator, Sequence

from bot.intake.claims import roles
from bot.intake.markup import clauses, prose
from bot.intake.markup.segments import Form, Segment
from bot.intake.mending import parseable
from bot.intake.mending.imports import usual_imports
from bot.intake.python import names
from repro_runners.model import Script, code
from repro_runners.scripts import source
from repro_runners.toolchains import Toolchain

_MAX_CALLS = 2
_MAX_SPANS = 200


def with_prose_calls(scripts: Sequence[Script], segments: Sequence[Segment], toolchain: Toolchain) -> list[Script]:
    """A guess goes first only where the script never uses the function, so cannot show the fault as it stands."""
    script = scripts[0]
    main = script.steps[script.python_steps[-1]].argv[-1]
    if len(script.python_steps) > 1 or main not in script.files or not main.endswith(".py"):
        return list(scripts)
    typed = script.files[main]
    text = parseable(typed)
    tree = source.parse(text)
    if tree is None:
        return list(scripts)
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    known, used = names.defined(text) | usual_imports(toolchain).keys(), names.used(ast.walk(tree))
    first: dict[str, Script] = {}
    last: dict[str, Script] = {}
    for span in itertools.islice(_spans(segments), _MAX_SPANS):
        function = _called(span, functions)
        if function and span not in text and names.undefined(span) <= known and _has_values(span, tree):
            gives = any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))
            line = f"print({span})" if gives and not span.startswith("print(") else span
            guess = script.model_copy(
                update={"files": script.files | {main: f"{typed}\n{line}\n"}, "speculative": True}
            )
            (last if function.name in used else first)[span] = guess.adapted(
                f"added {code(line)}, from the report's text"
            )
            if len(first) + len(last) == _MAX_CALLS:
                break
    return [*first.values(), *scripts, *last.values()]


def _spans(segments: Sequence[Segment]) -> Iterator[str]:
    """A traceback's first call, and code in sentences, but for what is said to work or is only wished for."""
    for segment, heading in roles.sections(segments):
        if segment.form is Form.OUTPUT:
            yield from (line.strip() for above, line in itertools.pairwise(segment.lines) if above.endswith("<module>"))
        for line in segment.lines if segment.form is Form.PROSE and not roles.is_wishful(heading) else ():
            for start, end, span in prose.code_spans(line):
                before, after = clauses.around(line, start, end)
                if "(" in span and "#" not in span and not clauses.says_all_is_well(f"{before} {after}"):
                    yield span


def _called(span: str, functions: dict[str, ast.FunctionDef]) -> ast.FunctionDef | None:
    """The script's function that the span calls. `f()` and `f(...)` are often just its name."""
    tree = source.parse(span)
    match tree.body if tree else []:
        case [ast.Expr(value=ast.Call() as outer)] if "..." not in span:
            calls = (node for node in ast.walk(outer) if isinstance(node, ast.Call))
        case _:
            return None
    for call in calls:
        callee = call.func.value if isinstance(call.func, ast.Subscript) else call.func
        if isinstance(callee, ast.Name) and (function := functions.get(callee.id)):
            needed = len(function.args.args) - len(function.args.defaults)
            return function if len(call.args) + len(call.keywords) >= needed else None
    return None


def _has_values(span: str, tree: ast.Module) -> bool:
    """In `f(x)`, `x` may be only the name of a parameter."""
    inner = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    outer = {node.name for node in inner}
    outer |= names.bound(part for node in tree.body if node not in inner for part in ast.walk(node))
    return not names.undefined(span) & (names.bound(ast.walk(tree)) - outer)
