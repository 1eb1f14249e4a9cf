"""The other ways to run a script that its report mentions. No wording is looked for: each is simply run."""

import ast
import itertools
import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from repro_runners.model import Script
from repro_runners.toolchains import ForcedSwitch, Toolchain

from . import source
from .mutations import TYPE_NAME, Mutation
from .switching import force_beside

_SPAN = re.compile(r"(?<!`)`([^`\n]{3,200})`(?!`)")
_VARIABLE = re.compile(r"(?<![\w$-])([A-Z][A-Z0-9]{0,30}_[A-Z0-9_]{1,60})=([\w.,-]{0,80}\w)")
_SETTING = re.compile(r"([A-Za-z_]\w{0,60}) ?= ?([^=].*)")
_COMMENTED = re.compile(r"( *)# ?(\S.{2,200})")
_NO_SENTENCE = re.compile(r"[^\w\s.,]|^import \w+\.\w|^from \S+ import ")
_TYPES = re.compile(rf"(?<![A-Za-z0-9])(?:{TYPE_NAME.pattern})\b")
_ALIKE = 60
_MAX_OF_A_SORT = 3


def alternatives(script: Script, report: str, toolchain: Toolchain) -> list[Mutation]:
    text = script.longest_source
    spans = [span for span in dict.fromkeys(_SPAN.findall(report)[:200]) if span not in text]
    sorts = (_calls(text, spans), _settings(text, spans), _commented_out(text), _types(text, report))
    edits = (edit for sort in sorts for edit in itertools.islice(sort, _MAX_OF_A_SORT))
    found = [
        Mutation(source.swapping(script, text, edited), old, new) for edited, old, new in edits if source.parse(edited)
    ]
    return [*found, *itertools.islice(_variables(script, report, toolchain), _MAX_OF_A_SORT)]


_Edited = tuple[str, str, str]
"""The new text, what went and what came."""


def _calls(text: str, spans: list[str]) -> Iterator[_Edited]:
    """Another call of a function that the script calls."""
    calls = [node for node in source.nodes(text) if isinstance(node, ast.Call)]
    for span in spans:
        match getattr(source.parse(span), "body", None):
            case [ast.Expr(value=ast.Call(func=function, args=[_, *_]))] if "..." not in span:
                same = [call for call in calls if ast.dump(call.func) == ast.dump(function)]
                if last := max(same, key=lambda call: call.lineno, default=None):
                    yield source.replace(text, [(last, span)]), ast.unparse(last), span


def _settings(text: str, spans: list[str]) -> Iterator[_Edited]:
    """Another value for one of the script's keywords or variables."""
    nodes = source.nodes(text)
    given = [(node.arg, node.value) for node in nodes if isinstance(node, ast.keyword)]
    given += [(source.dotted(node.targets[0]), node.value) for node in nodes if isinstance(node, ast.Assign)]
    for name, value in (found.groups() for found in map(_SETTING.fullmatch, spans) if found):
        if old := [node for known, node in given if known == name and ast.unparse(node) != value]:
            yield (
                source.replace(text, [(node, value) for node in old]),
                f"{name}={ast.unparse(old[0])}",
                f"{name}={value}",
            )


def _commented_out(text: str) -> Iterator[_Edited]:
    """It takes the place of a line like it next to it, if there is one."""
    lines = text.split("\n")
    for index, line in enumerate(lines[:2000]):
        found = _COMMENTED.fullmatch(line.rstrip())
        statement = found[2].partition("  #")[0].strip() if found else ""
        if not (found and _NO_SENTENCE.search(statement) and source.nodes(statement.removeprefix("@"))[1:]):
            continue
        near = [at for at in (index - 1, index + 1) if 0 <= at < len(lines) and lines[at].strip()[:1] not in ("", "#")]
        twin = max(near, key=lambda at: fuzz.ratio(lines[at].strip(), statement), default=None)
        is_import = statement.startswith(("import ", "from "))  # the one beside it is still needed
        if twin is not None and not is_import and fuzz.ratio(old := lines[twin].strip(), statement) >= _ALIKE:
            yield "\n".join([*lines[:twin], lines[twin].replace(old, statement), *lines[twin + 1 :]]), old, statement
        else:
            yield "\n".join([*lines[:index], found[1] + statement, *lines[index + 1 :]]), "", statement


def _types(text: str, report: str) -> Iterator[_Edited]:
    """A type that only the report's sentences name, for the script's type that is most like it."""
    sentences = "\n".join(
        line for line in report.split("\n") if len(re.findall(r"(?<= )[a-z]{2,12}(?= )", line[:1000])) >= 3
    )
    own = list(dict.fromkeys(_TYPES.findall(text)))
    for name in dict.fromkeys(_TYPES.findall(sentences)):
        if own and name not in own:
            old = max(own, key=lambda known: (known in sentences, fuzz.ratio(known, name)))
            yield re.sub(rf"(?<![A-Za-z0-9]){old}\b", name, text), old, name


def _variables(script: Script, report: str, toolchain: Toolchain) -> Iterator[Mutation]:
    """One that is named and not set is set. One that is set, and is not the compiler's, is left out."""
    references, is_set = (
        toolchain.references,
        {name: value for step in script.steps for name, value in step.env.items()},
    )
    elsewhere = {
        one.name for one in (references.interpreter, references.simulator, *toolchain.switches.workarounds) if one
    }
    for name, value in dict.fromkeys(_VARIABLE.findall(report)):
        is_tried = name in elsewhere and not getattr(toolchain.switches.flags.get(name), "separator", "")
        if is_set.get(name) != value and not is_tried and not any(name in text for text in script.sources):
            yield Mutation(force_beside(script, ForcedSwitch(name, value), toolchain), "", f"{name}={value}")
    for name in (name for name in is_set if toolchain.switches.role_of(name) is None):
        steps = (step.setting(name, None) for step in script.steps)
        yield Mutation(script.with_steps(steps), f"{name}={is_set[name]}", "")
