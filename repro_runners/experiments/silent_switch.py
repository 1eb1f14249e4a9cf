"""Does a dump switch print nothing for the reporter's code, even with empty caches?"""

import ast
import re

from .. import source
from ..compare.output import Prints
from ..model import Cause, Evidence, Kind, Script, StepResult, code
from ..scripts.by_hand import commands
from ..scripts.switching import Switch, switches_in, turn_off
from ..toolchains import Role
from .case import Case

_MAX_SWITCHES = 8


def silent_switch(case: Case) -> Cause | None:
    if not case.may_lack_output:
        return None
    observed = [
        (script, switch)
        for script in case.steps_alone()
        for switch in switches_in(script, case.toolchain)
        if switch.role is Role.OBSERVES and not case.toolchain.is_modifier(switch.name)
    ]
    causes = (_judge(case, script, switch) for script, switch in observed[:_MAX_SWITCHES])
    return next(filter(None, causes), None)


def _judge(case: Case, script: Script, switch: Switch) -> Cause | None:
    toolchain, name = case.toolchain, code(switch)
    others = [
        other
        for other in switches_in(script, toolchain)
        if other.role is Role.OBSERVES and other != switch and not toolchain.is_modifier(other.name)
    ]
    on = case.trial.running(turn_off(script, others, toolchain))
    off = on.running(turn_off(on.script, [switch], toolchain))
    with_it, without = case.lab.repeat([on, off], 2)
    loud, quiet = with_it[0].steps[-1], without[0].steps[-1]
    # A script that compiles nothing gives a dump nothing to print.
    if not (loud.passed and quiet.passed and (loud.stages or not toolchain.config_prefix)):
        return None
    added = Prints(without, (), toolchain).gained(_unpiped(quiet), _unpiped(loud))
    wrote = len(loud.written) > len(quiet.written)
    if wrote or _is_about_script(case, script, switch, added) or _passes_filter(loud, quiet):
        case.lab.tabulate(f"with {name}", on, "writes files" if wrote else f"prints {len(added)} lines")
        return None
    if len(loud.output) > len(quiet.output) + 100 and not added:  # all of it looked like noise, timings perhaps
        return None
    case.lab.tabulate(f"with {name}", on, f"{len(added)} lines, none about the script" if added else "prints nothing")
    case.testify("silence", on.script)
    kernels = ", ".join(_functions(script))
    counts = f"{switch} adds {len(added)} lines of output and no file" + f"; none names {kernels}" * bool(added)
    compiled = ", ".join(dict.fromkeys(stage.name for stage in loud.stages))
    facts = [counts, *[f"compiled in that run: {compiled}"] * bool(compiled), *added[:4]]
    return Cause(
        kind=Kind.FLAG_SILENT,
        summary=f"{name} prints nothing for this code, even with empty caches.",
        switch=str(switch),
        evidence=(Evidence(title="With the switch, against without", text="\n".join(line[:200] for line in facts)),),
        next_step=f"Check whether the path that compiles this code reads {code(switch.name)} at all.",
        commands=commands({f"with {name}": on.script, "without": off.script}),
    )


def _is_about_script(case: Case, script: Script, switch: Switch, added: list[str]) -> bool:
    """A listing may be of the compiler's own runtime. One of the reporter's code names a function of theirs."""
    flag, names = case.toolchain.flags.get(switch.name), _functions(script)
    if not (flag and flag.names_functions and names):
        return bool(added)
    # As a word, or mangled with its length in front.
    mention = re.compile("|".join(rf"\b{name}\b|{len(name)}{name}" for name in names) + "|lambda")
    return any(map(mention.search, added))


def _passes_filter(loud: StepResult, quiet: StepResult) -> bool:
    return loud.piped != quiet.piped


def _functions(script: Script) -> list[str]:
    nodes = (node for text in script.sources for node in source.nodes(text))
    return list(dict.fromkeys(node.name for node in nodes if isinstance(node, ast.FunctionDef)))[:50]


def _unpiped(result: StepResult) -> StepResult:
    return result.model_copy(update={"piped": None})
