"""Does a script whose values differ from its reference's lean on Python state that compiled code does not follow?"""

import ast
from collections.abc import Iterator

from repro_runners.experiments.result import NOTHING, ExperimentResult
from repro_runners.experiments.subject import Subject
from repro_runners.model import code
from repro_runners.scripts.kernels import kernels
from repro_runners.scripts.outside_state import later_changes, outside_changes
from repro_runners.symptoms import DisagreesWithReference


def frozen_state(subject: Subject) -> ExperimentResult:
    """It is read from the script, so it is only suspected."""
    if not isinstance(subject.symptom, DisagreesWithReference) or not (found := next(_leanings(subject), None)):
        return NOTHING
    return ExperimentResult(remarks=(f"Suspected, not measured: {found}",))


def _leanings(subject: Subject) -> Iterator[str]:
    traits = subject.toolchain.kernels
    for kernel in kernels(subject.script, subject.toolchain):
        name = code(kernel.name)
        for statement in outside_changes(kernel) if traits.is_traced else ():
            yield f"{_quoted(statement)} in {name} is a side effect in Python, which runs only while {name} is traced."
        for statement in later_changes(kernel, subject.script.longest_source) if traits.freezes_globals else ():
            yield f"{_quoted(statement)} changes a global of {name}, whose compiled code keeps the earlier value."


def _quoted(statement: ast.stmt) -> str:
    return code(ast.unparse(statement), 80)
