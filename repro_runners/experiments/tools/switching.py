"""Finds the switches that a script sets, and writes the script with some turned on or off."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from ... import source
from ...model import Script
from ...toolchains import Knob, Role, Toolchain
from .rewriting import with_prelude

_OFF = ("", "0", "False", "None")


@dataclass(frozen=True)
class Switch:
    name: str
    value: str
    role: Role
    form: Literal["variable", "option", "instrument"] = "variable"

    def __str__(self) -> str:
        return self.name if self.form == "instrument" else f"{self.name}={self.value}"


def joined(switches: Iterable[Switch]) -> str:
    return " ".join(map(str, switches))


def as_switches(variables: Mapping[str, str], toolchain: Toolchain) -> list[Switch]:
    """The toolchain's own among `variables`; an observing flag that is set to nothing is not set."""
    roles = ((name, value, toolchain.role_of(name)) for name, value in variables.items())
    return [
        Switch(name, value, role) for name, value, role in roles if role and (role is Role.TUNES or value not in _OFF)
    ]


def sweep(toolchain: Toolchain) -> list[Switch]:
    """The observing flags that are tried unasked."""
    flags = toolchain.flags.items()
    return [Switch(name, flag.on, flag.role) for name, flag in flags if flag.role is Role.OBSERVES and flag.in_sweep]


def switches_in(script: Script, toolchain: Toolchain) -> list[Switch]:
    from_shell = [switch for step in script.steps if step.is_python for switch in as_switches(step.env, toolchain)]
    from_code = [switch for text in script.sources for switch, _ in _in_source(text, toolchain)]
    return list(dict.fromkeys(from_shell + from_code))


def turn_on(script: Script, switches: Iterable[Switch]) -> Script:
    """Sets variables for every Python step."""
    variables = {switch.name: switch.value for switch in switches}
    return script.with_steps(
        step.model_copy(update={"env": step.env | variables}) if step.is_python else step for step in script.steps
    )


def turn_knob(script: Script, knob: Knob, toolchain: Toolchain) -> Script:
    """`script` itself where the knob has nothing to act on."""
    if knob.calls is None:
        own = [switch for switch in switches_in(script, toolchain) if switch.name == knob.name]
        return turn_on(turn_off(script, own, toolchain), [Switch(knob.name, knob.value, Role.TUNES)])
    if knob.prelude and not any(edit for text in script.sources for edit in _setting(text, knob)):
        return with_prelude(script, knob.prelude)
    return script.rewritten(lambda text: source.replace(text, _setting(text, knob)))


def _setting(text: str, knob: Knob) -> Iterator[source.Edit]:
    """Edits that give a keyword argument to each call, or bare decorator, that takes it."""

    def takes_it(node: ast.expr) -> bool:
        return bool(re.search(knob.calls or "", ast.unparse(node)))

    for node in source.nodes(text):
        if isinstance(node, ast.FunctionDef):
            bare = (decorator for decorator in node.decorator_list if not isinstance(decorator, ast.Call))
            yield from ((decorator, f"{ast.unparse(decorator)}({knob})") for decorator in bare if takes_it(decorator))
        elif isinstance(node, ast.Call) and takes_it(node.func):
            if given := next((keyword for keyword in node.keywords if keyword.arg == knob.name), None):
                yield given.value, knob.value
            elif knob.position is not None and len(node.args) > knob.position:
                yield node.args[knob.position], knob.value
            else:
                arguments = [*map(ast.unparse, (*node.args, *node.keywords)), str(knob)]
                yield node, f"{ast.unparse(node.func)}({', '.join(arguments)})"


def turn_off(script: Script, switches: Collection[Switch], toolchain: Toolchain) -> Script:
    def edit(text: str) -> str:
        return source.replace(text, (off for switch, off in _in_source(text, toolchain) if switch in switches))

    settings = {(switch.name, switch.value) for switch in switches}
    steps = (
        step.model_copy(
            update={"env": {name: value for name, value in step.env.items() if (name, value) not in settings}}
        )
        for step in script.steps
    )
    return script.with_steps(steps).rewritten(edit)


def _in_source(text: str, toolchain: Toolchain) -> Iterator[tuple[Switch, source.Edit]]:
    """Each switch in the code, with the edit that turns it off."""
    for node in source.nodes(text):
        if isinstance(node, ast.Assign | ast.Expr):
            yield from ((switch, (node, "pass")) for switch in as_switches(_variables_set(node, toolchain), toolchain))
        elif isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
            if node.arg is None or node.arg not in toolchain.options:
                continue
            option, value = toolchain.options[node.arg], repr(node.value.value)
            if value != option.default:
                yield Switch(node.arg, value, option.role, "option"), (node.value, option.default)
        elif isinstance(node, ast.List):
            for item in node.elts:
                name = source.dotted(item.func).rpartition(".")[2] if isinstance(item, ast.Call) else ""
                if name in toolchain.instruments:
                    yield Switch(name, "", Role.OBSERVES, "instrument"), (item, "*()")


def _variables_set(statement: ast.Assign | ast.Expr, toolchain: Toolchain) -> dict[str, str]:
    match statement:
        case ast.Assign(
            targets=[ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))], value=ast.Constant(value=value)
        ):
            return {name: str(value)} if source.dotted(owner).endswith("environ") else {}
        case ast.Assign(targets=[ast.Attribute(value=owner, attr=name)], value=ast.Constant(value=value)):
            is_config = toolchain.config_prefix and source.dotted(owner).endswith("config")
            return {f"{toolchain.config_prefix}{name}": "1" if value is True else str(value)} if is_config else {}
        case ast.Expr(value=ast.Call(func=function, args=[ast.Constant(value=str(name)), ast.Constant(value=value)])):
            return {name: str(value)} if source.dotted(function).endswith(("environ.setdefault", "putenv")) else {}
    return {}
