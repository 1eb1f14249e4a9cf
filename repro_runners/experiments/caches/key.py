"""What differs between the run that fills a cache and the run that uses it? That is what the key may lack."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from repro_runners.experiments.subject import Subject
from repro_runners.model import Reading, Script, code
from repro_runners.scripts import source

_MAX_DIFFERENCES = 6


@dataclass(frozen=True)
class Difference:
    what: str
    levelled: Script
    """With the earlier runs made like the last in this one thing."""
    variable: str | None = None


def baked_in(subject: Subject) -> Difference | None:
    """The one difference without which the last run, on a used cache, ends as it does on an empty one."""
    fresh = subject.run(subject.trial.from_empty()).steps[-1]
    for difference in [*_variables(subject.script), *_edits(subject.script)][:_MAX_DIFFERENCES]:
        trial = subject.trial.running(difference.levelled)
        readings = subject.readings(trial, 2) if subject.read(trial) is not Reading.SHOWN else [Reading.SHOWN]
        if Reading.SHOWN not in readings and subject.run(trial).steps[-1].ending == fresh.ending:
            return difference
    return None


def _variables(script: Script) -> Iterator[Difference]:
    *earlier, last = script.python_steps
    wanted = script.steps[last].env
    for name in dict.fromkeys(name for index in (*earlier, last) for name in script.steps[index].env):
        if any(script.steps[index].env.get(name) != wanted.get(name) for index in earlier):
            steps = (
                step.setting(name, wanted.get(name)) if at in earlier else step for at, step in enumerate(script.steps)
            )
            yield Difference(f"the variable {code(name)}", script.with_steps(steps), name)


def _edits(script: Script) -> Iterator[Difference]:
    """Each top-level statement that a later version of a file changes."""
    versions: dict[str, list[str]] = {}
    for files in (script.files, *(step.writes for step in script.steps)):
        for name, text in files.items():
            versions.setdefault(name, []).append(text)
    for name, (*earlier, new) in versions.items():
        trees = [source.parse(text) for text in (*earlier[-1:], new)] if name.endswith(".py") else []
        if len(trees) != 2 or not (trees[0] and trees[1]):
            continue
        later = {_bound(statement): statement for statement in trees[1].body}
        for statement in (one for one in trees[0].body if _bound(one) and _bound(one) in later):
            if ast.dump(statement) != ast.dump(changed := later[_bound(statement)]):
                levelled = ast.unparse(ast.Module([changed if one is statement else one for one in trees[0].body], []))
                yield Difference(
                    f"{_named(statement, changed)} in {code(name)}", source.swapping(script, earlier[-1], levelled)
                )


def _bound(statement: ast.stmt) -> str:
    return source.dotted(statement.targets[0]) if isinstance(statement, ast.Assign) else getattr(statement, "name", "")


def _named(old: ast.stmt, new: ast.stmt) -> str:
    if isinstance(old, ast.Assign):
        return f"the global {code(_bound(old))}"
    decorators = (
        [node for one in getattr(side, "decorator_list", ()) for node in ast.walk(one)] for side in (old, new)
    )
    before, after = ({ast.unparse(node) for node in nodes if isinstance(node, ast.keyword)} for nodes in decorators)
    options = {option.partition("=")[0] for option in before ^ after}
    return (
        f"the option {code(options.pop())} of {code(_bound(old))}"
        if len(options) == 1
        else f"the code of {code(_bound(old))}"
    )
