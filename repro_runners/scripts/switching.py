"""Finds the switches that a script sets, and writes the script with some turned on or off."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from repro_runners.model import Control, Script
from repro_runners.toolchains import ForcedSwitch, Role, Toolchain

from . import source
from .rewriting import with_prelude, without_attribute

_ITEMS = {",": re.compile(r"(?:[^,(]|\([^)]*+\))++"), " ": re.compile(r"""(?:[^\s"']|"[^"]*+"|'[^']*+')++""")}
_OFF = ("", "0", "False", "None")


@dataclass(frozen=True)
class Switch:
    name: str
    value: str
    role: Role
    form: Literal["variable", "option", "instrument"] = "variable"
    separator: str = ""

    @property
    def is_item(self) -> bool:
        """One of a list in the same variable."""
        return bool(self.separator)

    def __str__(self) -> str:
        return self.name if self.form == "instrument" else f"{self.name}={self.value}"


def joined(switches: Iterable[Switch]) -> str:
    return " ".join(f"{name}={value}".rstrip("=") for name, value in _as_variables(switches).items())


def without(switches: Iterable[Switch]) -> Control:
    return Control(without=tuple(map(str, switches)))


def _as_variables(switches: Iterable[Switch]) -> dict[str, str]:
    values: dict[str, str] = {}
    for switch in switches:
        earlier = values[switch.name] + (switch.separator or ",") if switch.name in values else ""
        values[switch.name] = earlier + switch.value
    return values


def as_switches(variables: Mapping[str, str], toolchain: Toolchain) -> list[Switch]:
    """The toolchain's own among `variables`; a flag that is known to be off by default is not set by a 0."""
    switches = []
    for name, value in variables.items():
        role = toolchain.switches.role_of(name)
        may_default_to_on = role is Role.TUNES or name not in toolchain.switches.flags
        if role and (value not in _OFF or (may_default_to_on and value)):
            separator = toolchain.switches.flags[name].separator if name in toolchain.switches.flags else ""
            switches += [
                Switch(name, item, toolchain.switches.role_of(name, item) or role, separator=separator)
                for item in (_ITEMS[separator].findall(value) if separator else [value])
            ]
    return switches


def sweep(toolchain: Toolchain) -> list[Switch]:
    """The observing flags that are tried unasked."""
    flags = {
        name: flag.on for name, flag in toolchain.switches.flags.items() if flag.role is Role.OBSERVES and flag.in_sweep
    }
    return as_switches(flags, toolchain)


def switches_in(script: Script, toolchain: Toolchain) -> list[Switch]:
    from_shell = [switch for step in script.steps if step.is_python for switch in as_switches(step.env, toolchain)]
    from_code = [switch for text in script.sources for switch, _ in _in_source(text, toolchain)]
    return list(dict.fromkeys(from_shell + from_code))


def turn_on(script: Script, switches: Iterable[Switch]) -> Script:
    """Sets variables for every Python step."""
    added = list(switches)

    def with_them(env: dict[str, str]) -> dict[str, str]:
        lists = {switch.name: switch.separator for switch in added if switch.is_item}
        return env | {
            name: env[name] + lists[name] + value if name in lists.keys() & env.keys() else value
            for name, value in _as_variables(added).items()
        }

    return script.with_steps(
        step.model_copy(update={"env": with_them(step.env)}) if step.is_python else step for step in script.steps
    )


def force(script: Script, forced: ForcedSwitch, toolchain: Toolchain) -> Script:
    """`script` itself where the switch has nothing to act on."""
    if forced.unwrapping:
        script = without_attribute(script, forced.unwrapping)
    if forced.calls is None:
        own = [switch for switch in switches_in(script, toolchain) if switch.name == forced.name]
        return turn_on(turn_off(script, own, toolchain), [Switch(forced.name, forced.value, Role.TUNES)])
    if forced.prelude and not any(edit for text in script.sources for edit in _setting(text, forced)):
        return with_prelude(script, forced.prelude)
    return script.rewritten(lambda text: source.replace(text, _setting(text, forced)))


def force_beside(script: Script, forced: ForcedSwitch, toolchain: Toolchain) -> Script:
    """As `force`, but a variable that is a list keeps the script's own items."""
    items = [switch for switch in as_switches({forced.name: forced.value}, toolchain) if switch.is_item]
    own = [switch for switch in switches_in(script, toolchain) if switch.name == forced.name]
    if not items:
        return force(script, forced, toolchain)
    return turn_on(turn_off(script, own, toolchain), dict.fromkeys([*own, *items]))


def _setting(text: str, forced: ForcedSwitch) -> Iterator[source.Edit]:
    """Edits that give a keyword argument to each call, or bare decorator, that takes it."""

    def takes_it(node: ast.expr) -> bool:
        return bool(re.search(forced.calls or "", ast.unparse(node)))

    for node in source.nodes(text):
        if isinstance(node, ast.FunctionDef):
            bare = (decorator for decorator in node.decorator_list if not isinstance(decorator, ast.Call))
            yield from ((decorator, f"{ast.unparse(decorator)}({forced})") for decorator in bare if takes_it(decorator))
        elif isinstance(node, ast.Call) and takes_it(node.func):
            if given := next((keyword for keyword in node.keywords if keyword.arg == forced.name), None):
                yield given.value, forced.value
            elif forced.position is not None and len(node.args) > forced.position:
                yield node.args[forced.position], forced.value
            else:
                arguments = [*map(ast.unparse, (*node.args, *node.keywords)), str(forced)]
                yield node, f"{ast.unparse(node.func)}({', '.join(arguments)})"


def turn_off(script: Script, switches: Collection[Switch], toolchain: Toolchain) -> Script:
    def left_of(variables: Mapping[str, str]) -> dict[str, str]:
        own = as_switches(variables, toolchain)
        touched = {switch.name for switch in own if switch in switches}
        kept = _as_variables(switch for switch in own if switch.name in touched and switch not in switches)
        return {name: kept.get(name, value) for name, value in variables.items() if name in kept or name not in touched}

    def edits(text: str) -> Iterator[source.Edit]:
        constants = source.constants(source.nodes(text))
        for switch, (node, off) in _in_source(text, toolchain):
            if switch in switches:
                left = left_of(_variables_set(node, constants, toolchain))
                yield node, f"__import__('os').environ.update({left})" if left else off

    steps = (step.model_copy(update={"env": left_of(step.env)}) for step in script.steps)
    return script.with_steps(steps).rewritten(lambda text: source.replace(text, edits(text)))


def _in_source(text: str, toolchain: Toolchain) -> Iterator[tuple[Switch, source.Edit]]:
    """Each switch in the code, with the edit that turns it off."""
    nodes = source.nodes(text)
    constants = source.constants(nodes)
    for node in nodes:
        if isinstance(node, ast.Assign | ast.Expr):
            variables = _variables_set(node, constants, toolchain)
            yield from ((switch, (node, "pass")) for switch in as_switches(variables, toolchain))
        elif isinstance(node, ast.Call) and _is_call_of(node, toolchain.switches.logging_call):
            for log in node.keywords:
                if log.arg and (value := ast.unparse(log.value)) not in _OFF:
                    yield Switch(log.arg, value, Role.OBSERVES, "option"), (log.value, "None")
        elif isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
            if node.arg is None or node.arg not in toolchain.switches.keywords:
                continue
            option, value = toolchain.switches.keywords[node.arg], repr(node.value.value)
            if value != option.default:
                yield Switch(node.arg, value, option.role, "option"), (node.value, option.default)
        elif isinstance(node, ast.keyword) and node.arg == toolchain.switches.instruments_keyword:
            for item in node.value.elts if isinstance(node.value, ast.List | ast.Tuple) else ():
                name = _class_of(item, text)
                # A script's own instrument may skip passes, so only the compiler's are known to observe.
                role = Role.OBSERVES if name in toolchain.switches.instruments else Role.DEBUGS
                yield Switch(name, "", role, "instrument"), (item, "*()")


def _is_call_of(call: ast.Call, function: str | None) -> bool:
    return function is not None and bool(re.search(function, source.dotted(call.func)))


def _class_of(item: ast.expr, text: str) -> str:
    """The class that an expression calls, directly or through a variable."""
    assigned = (node for node in source.nodes(text) if isinstance(node, ast.Assign))
    made = next((node.value for node in assigned if source.dotted(node.targets[0]) == source.dotted(item) != ""), item)
    return source.dotted(made.func if isinstance(made, ast.Call) else item).rpartition(".")[2]


def _variables_set(statement: ast.AST, constants: Mapping[str, ast.Constant], toolchain: Toolchain) -> dict[str, str]:
    switches, is_config = toolchain.switches, True
    match statement:
        case ast.Assign(targets=[ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))], value=given):
            name, is_config = name if source.dotted(owner).endswith("environ") else "", False
        case ast.Assign(targets=[ast.Attribute(value=owner, attr=name)], value=given) if switches.config_prefix:
            name = f"{switches.config_prefix}{name}" if source.dotted(owner).endswith("config") else ""
        case ast.Expr(value=ast.Call(args=[ast.Constant(value=str(name)), given]) as call):
            is_config = _is_call_of(call, switches.config_call)
            name = name.upper() if is_config else name if _is_call_of(call, r"(?:environ\.setdefault|putenv)$") else ""
        case _:
            return {}
    known = constants.get(given.id) if isinstance(given, ast.Name) else given
    if not (name and isinstance(known, ast.Constant)):
        return {}
    return {name: "1" if known.value is True and is_config else str(known.value)}


def observers_in(script: Script, toolchain: Toolchain) -> list[Switch]:
    return [switch for switch in switches_in(script, toolchain) if switch.role is Role.OBSERVES]


def set_after_import(script: Script, toolchain: Toolchain) -> list[Switch]:
    """The variables that the script sets for itself once it has imported the compiler."""
    late = []
    for text in script.sources:
        imports = (node for node in source.nodes(text) if isinstance(node, ast.Import | ast.ImportFrom))
        first = min(
            (node.lineno for node in imports if re.search(toolchain.in_reports.code_signs, ast.unparse(node))),
            default=0,
        )
        settings = ((switch, node) for switch, (node, _) in _in_source(text, toolchain) if switch.form == "variable")
        late += [switch for switch, node in settings if 0 < first < node.lineno and "config" not in ast.unparse(node)]
    return list(dict.fromkeys(late))
