"""Is a print or an assert of the source missing from the final code, and what dropped it?"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .. import source
from ..compare.divergence import Differ
from ..model import Cause, Complaint, Evidence, Kind, PassRun, Script, StepResult, code
from ..scripts.by_hand import commands
from ..scripts.rewriting import showing_passes
from ..scripts.switching import turn_knob
from ..toolchains import Output, Toolchain
from .case import Case
from .watching import with_passes

_MAX_STATEMENTS = 12
_TYPE_NAME = re.compile(r"(?:u?int|b?float)\d*|bool|void|handle")


@dataclass(frozen=True)
class _Statement:
    text: str
    kind: Output
    message: str
    """What it would print; empty for an assert."""
    marker: re.Pattern[str]
    """What stands for it in IR: its message if that is kept as text, else the operation."""

    def lines_in(self, text: str | None) -> list[str]:
        found = ((line, self.marker.search(line)) for line in (text or "").split("\n"))
        return [line[max(0, at.start() - 80) : at.end() + 160].strip() for line, at in found if at]

    def final_lines(self, result: StepResult) -> list[str]:
        return [line for stage in result.stages for line in self.lines_in(stage.text)]


def lost_output(case: Case) -> Cause | None:
    script = case.steps_alone()[-1]
    statements = list(_statements(script, case.toolchain))[:_MAX_STATEMENTS] if case.may_lack_output else []
    if not statements:
        return None
    trial = case.trial.running(script)
    plain, watched = case.lab.run(trial).steps[-1], with_passes(case, trial).steps[-1]
    passes = watched.passes if watched.passed else ()
    surviving: list[str] = []
    for statement in statements:
        printed = [line[:300] for line in plain.stdout.split("\n") if statement.message and statement.message in line]
        if kept := printed or statement.final_lines(plain):
            surviving += [*_last_seen(statement, passes)[:1], *printed[:1]] or kept[:1]
        elif cause := _kept_by_switch(case, script, statement) or _dropped_by_pass(case, script, statement, passes):
            case.testify("lost-output", script)
            return cause
        else:
            surviving += _last_seen(statement, passes)[:1]
    return _survives(case, list(dict.fromkeys(surviving)), plain) if surviving else None


def _statements(script: Script, toolchain: Toolchain) -> Iterator[_Statement]:
    nodes = (node for text in script.sources for node in source.nodes(text))
    kernels = [
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef)
        and any(re.search(toolchain.kernel_decorators, ast.unparse(decorator)) for decorator in node.decorator_list)
    ]
    for node in (node for kernel in kernels for node in ast.walk(kernel)):
        if not isinstance(node, ast.Call | ast.Assert | ast.Raise):
            continue
        name = source.dotted(node.func) if isinstance(node, ast.Call) else type(node).__name__.lower()
        if kind := next((kind for kind in toolchain.outputs if re.fullmatch(kind.written, name)), None):
            message = _message(node)
            marker = kind.in_ir or re.escape(message or name.rpartition(".")[2])
            yield _Statement(ast.unparse(node), kind, "" if kind.is_assert else message, re.compile(marker))


def _message(statement: ast.Call | ast.Assert | ast.Raise) -> str:
    """Its longest line of text, other than the name of a type."""
    lines = (line.strip() for node in ast.walk(statement) for line in (source.literal(node) or "").split("\n"))
    return max((line for line in lines if not _TYPE_NAME.fullmatch(line)), key=len, default="")


def _last_seen(statement: _Statement, passes: Sequence[PassRun]) -> list[str]:
    return next((lines for run in reversed(passes) if (lines := statement.lines_in(run.after))), [])


def _kept_by_switch(case: Case, script: Script, statement: _Statement) -> Cause | None:
    knob = statement.kind.kept_by
    if knob is None:
        return None
    on = case.trial.running(turn_knob(script, knob, case.toolchain))
    if not (lines := statement.final_lines(case.lab.run(on).steps[-1])):
        return None
    if not all(statement.final_lines(run.steps[-1]) for run in case.lab.repeat([on], 2)[0]):
        return None
    case.lab.tabulate(f"with {code(knob)}", on, "the check is compiled in")
    return Cause(
        kind=Kind.OUTPUT_ELIMINATED,
        summary=f"{code(statement.text, 80)} is not in the compiled code. It is left out unless {code(knob)} is set.",
        switch=str(knob),
        evidence=(Evidence(title=f"Only with {code(knob)} does the IR have", text="\n".join(lines[:3])),),
        next_step=f"The reporter can set {code(knob)}.",
        commands=commands({"as reported": case.showing_ir(script), f"with {knob}": case.showing_ir(on.script)}),
    )


def _dropped_by_pass(case: Case, script: Script, statement: _Statement, passes: Sequence[PassRun]) -> Cause | None:
    # Passes nest, and run on parts of a module, so the one that counts is the last to be given the statement.
    last = next((run for run in reversed(passes) if statement.lines_in(run.before)), None)
    if last is None or last.after is None or statement.lines_in(last.after):
        return None
    name = code(last.name)
    change = Differ(case.toolchain).diff(name, last.before or "", last.after, near=statement.marker)
    return Cause(
        kind=Kind.OUTPUT_ELIMINATED,
        summary=f"The pass {name} removes {code(statement.text, 80)}, so it is not in the final code.",
        pass_name=last.name,
        evidence=(change.evidence("the IR before (-) and after (+)"),) if change else (),
        next_step=statement.kind.advice or f"Check why {name} takes it for dead code.",
        commands=commands({"the IR around the pass": showing_passes(script, last.name, case.toolchain)}),
    )


def _survives(case: Case, lines: list[str], plain: StepResult) -> Cause | None:
    evidence = Evidence(title="Still there after the last pass", text="\n".join(lines[:8]))
    case.ruled_out = "No pass removes the script's prints or asserts.", evidence
    if not case.complains_of(Complaint.REBUILT) or plain.skipped_launch:
        return None
    return Cause(
        kind=Kind.STALE_CACHE,
        basis="inferred",
        summary=(
            "The report tells of editing and building again, so a library from before the edit may still be loaded."
        ),
        evidence=(evidence,),
        next_step=f"Clear {case.toolchain.cache_places}, and build again.",
        commands=commands({"as reported": case.script}),
    )
