"""Does the pass that fails only trip over something that an earlier one made?"""

import re

from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import failure_evidence
from repro_runners.matching.statements import around, has_name, names_in_error
from repro_runners.model import Cause, Evidence, Kind, PassRun, StepResult, code

from .showing import before_and_after, showing_by_hand

_MAX_NAMES = 5
_QUOTED = re.compile(r"'([^'\s]{4,200})'")
_ASSIGNED = re.compile(r"(?m)^ *([^\s:]{3,200})(?:: [^=\n]{1,200})? = ")
_PUNCTUATION = re.compile(r"[\W_]")


def made_earlier(subject: Subject, failure: StepResult, result: StepResult, running: PassRun | None) -> Cause | None:
    """The pass that fails may only trip over a variable that an earlier one made up."""
    said = failure.error.message[:4000] if failure.error else ""
    finished = [run for run in result.passes if run.finished and run.before and not run.is_pipeline]
    for quoted in _QUOTED.findall(said)[:_MAX_NAMES]:
        if any(quoted.partition(".")[0] in text for text in subject.script.sources):
            continue
        maker = next((run for run in finished if _variable_like(quoted, run.after)), None)
        if (
            running
            and maker
            and (name := _variable_like(quoted, maker.after))
            and not _variable_like(quoted, maker.before)
        ):
            return Cause(
                kind=Kind.PASS_FAILURE,
                summary=f"The failure in {code(running.name)} is about the variable {code(name)}, which first appears "
                f"after the pass {code(maker.name)}.",
                pass_name=maker.name,
                evidence=(failure_evidence(failure), _first_use(name, maker), *before_and_after(subject, maker)),
                next_step=f"Look at how {code(maker.name)} makes that variable.",
                commands=showing_by_hand(subject, maker),
            )
    return None


def _first_use(name: str, maker: PassRun) -> Evidence:
    lines = (maker.after or "").split("\n")
    index = next(index for index, line in enumerate(lines) if name in line)
    return Evidence(title=f"That variable, after {code(maker.name)}", text=around(lines, index), is_ir=True)


def _variable_like(quoted: str, ir: str | None) -> str | None:
    """A message may give a name with its punctuation mangled, and a letter put in front."""
    wanted = _PUNCTUATION.sub("", quoted)
    return next(
        (name for name in _ASSIGNED.findall(ir or "") if _PUNCTUATION.sub("", name) in (wanted, wanted[1:])), None
    )


def brought_in_earlier(subject: Subject, failure: StepResult, result: StepResult) -> str | None:
    """The latest pass to bring in something that the error names."""
    names = [name for name in names_in_error(failure) if not any(name in text for text in subject.script.sources)]
    finished = [run for run in result.passes if run.finished and run.before and not run.is_pipeline]
    makers = {}
    for name in (name for name in names if finished and has_name(finished[-1].after, name)):
        lacking = (index for index in reversed(range(len(finished))) if not has_name(finished[index].before, name))
        if (index := next(lacking, None)) is not None and has_name(finished[index].after, name):
            makers[index] = name
    if not makers:
        return None
    name, maker = makers[max(makers)], finished[max(makers)]
    return f"The error names {code(name)}, which the earlier pass {code(maker.name)} brings into the IR."
