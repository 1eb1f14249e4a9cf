"""Which operations compute a value that the script shows, and which of them first makes a NaN or an infinity?"""

import math
import re
from collections.abc import Sequence

from repro_runners.matching.failures import is_own_check
from repro_runners.matching.output import untimed
from repro_runners.matching.values import has_value, values_in
from repro_runners.model import Cause, Claim, Evidence, Operation, StepResult, Watch, code
from repro_runners.toolchains import ForcedSwitch

from .result import NOTHING, ExperimentResult
from .subject import Setup

_SHOWN, _MAX_LINES = 7, 200
_TYPE = re.compile(r"\w\[")
_NOT_FINITE = {"nan": "NaN", "inf": "infinity"}


def with_operations(setup: Setup, cause: Cause) -> Cause:
    if not (found := step_by_step(setup)).evidence:
        return cause
    summary = cause.summary.replace(", and no further experiment explains it", "")
    update = {"summary": summary, "next_step": found.preface, "evidence": (*cause.evidence, *found.evidence)}
    return cause.model_copy(update=update)


def step_by_step(setup: Setup) -> ExperimentResult:
    """It counts only if the script shows the same that way."""
    forced, plain = setup.toolchain.references.stepwise, setup.baseline.steps[-1]
    if forced is None or not (plain.passed or is_own_check(plain)) or not (shown := _values_shown(plain)):
        return NOTHING
    stepwise = setup.run(setup.forcing(forced).watching(Watch(operations=True))).steps[-1]
    if stepwise.ending != plain.ending or _lines_shown(stepwise) != _lines_shown(plain):
        return NOTHING
    operations = stepwise.operations
    used = {index for operation in operations for index in operation.inputs}
    ends = [index for index, one in enumerate(operations) if index not in used and _is_shown(one, shown)]
    for word, name in _NOT_FINITE.items():
        makers = (_maker(operations, end, word) for end in ends)
        if (maker := next((index for index in makers if index is not None), None)) is not None:
            made = operations[maker]
            where = f", at {code(made.frame.site)}" if made.frame else ""
            return _found(f"The {name} that it shows is first made by {code(made)}{where}.", operations, maker, forced)
    few = [end for end in ends if not _TYPE.search(str(operations[end]))]
    if (end := _meant({end: values_in(operations[end].result) for end in few}, plain, setup.claim)) is None:
        return NOTHING
    result = operations[end].result
    while same := [one for one in operations[end].inputs if 0 <= one < end and operations[one].result == result]:
        end = same[-1]  # the later operations only hand the value on
    sentence = f"The {code(result)} that it shows comes from the operations below."
    return _found(sentence, operations, end, forced)


def _meant(results: dict[int, list[float]], plain: StepResult, claim: Claim) -> int | None:
    """A script often shows a good case too, and mostly before the bad one. The first quote is the best guide."""
    lines = [line for block in claim.outputs[:1] for line in block if line not in claim.expected]
    for wanted in (lines, _lines_shown(plain)):
        shown = [values_in(line) for line in wanted[:_MAX_LINES]]
        if whole := [end for end, values in results.items() if any(_are_alike(values, line) for line in shown)]:
            return whole[-1]
    return next(iter(results)) if len(results) == 1 else None


def _are_alike(ones: list[float], others: list[float]) -> bool:
    return len(ones) == len(others) and all(has_value([one], other) for one, other in zip(ones, others, strict=True))


def _found(sentence: str, operations: Sequence[Operation], end: int, forced: ForcedSwitch) -> ExperimentResult:
    needed = {end}
    for index in range(end, -1, -1):
        needed.update(earlier for earlier in operations[index].inputs if index in needed and 0 <= earlier < index)
    listed = (operations[index] for index in sorted(needed)[-_SHOWN:])
    text = "\n".join(f"{one}  # {one.frame.site}" if one.frame else str(one) for one in listed)
    title = f"The last operations that lead to it, with {code(forced)}"
    return ExperimentResult(preface=sentence, evidence=(Evidence(title=title, text=text, is_ir=True),))


def _maker(operations: Sequence[Operation], index: int, word: str) -> int | None:
    """None if the script or the library gives that value as a constant."""
    has_it = re.compile(rf"(?<![a-z_]){word}j?\b").search
    while has_it(operations[index].result):
        if not has_it(operations[index].call.partition("(")[2]):
            return index
        carriers = [one for one in operations[index].inputs if 0 <= one < index and has_it(operations[one].result)]
        if not carriers:
            break
        index = carriers[-1]
    return None


def _lines_shown(step: StepResult) -> list[str]:
    return untimed("\n".join([step.stdout, step.error.message if step.error else ""]))[:_MAX_LINES]


def _values_shown(step: StepResult) -> list[float]:
    return [value for line in _lines_shown(step) for value in values_in(line)]


def _is_shown(operation: Operation, shown: Sequence[float]) -> bool:
    """A large array's text is its type, or one element that is not finite."""
    text, is_large, _ = operation.result.partition(" in ")
    values = [] if _TYPE.search(text) else values_in(text)
    return bool(values) and all(has_value(shown, one) and not (is_large and math.isfinite(one)) for one in values)
