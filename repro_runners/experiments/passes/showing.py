"""Shows a pass in a comment: what it is given, what it changes, and how to see that by hand."""

from repro_runners.experiments.subject import Subject
from repro_runners.matching.divergence import Differ
from repro_runners.matching.statements import body_of, statement_of
from repro_runners.model import Evidence, PassRun, StepResult, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.rewriting import showing_passes
from repro_runners.toolchains import Toolchain
from repro_runners.trials.watching import logging_passes


def before_and_after(subject: Subject, run: PassRun) -> list[Evidence]:
    change = Differ(subject.toolchain).diff(code(run.name), run.before or "", run.after or "")
    return [change.evidence("the IR before (-) and after (+)")] if change else []


def given_to(run: PassRun, failure: StepResult, toolchain: Toolchain) -> list[Evidence]:
    statement, name = statement_of(failure, run.before or "", toolchain), code(run.name)
    texts = {
        f"What the error names, in the IR given to {name}": statement,
        f"The IR given to {name}": body_of(run.before or ""),
    }
    return [Evidence(title=title, text=text, is_ir=True) for title, text in texts.items() if text]


def showing_by_hand(subject: Subject, run: PassRun) -> str:
    shown = logging_passes(showing_passes(subject.script, run.name, subject.toolchain), subject.toolchain)
    return commands({"as reported, with the passes shown": shown})
