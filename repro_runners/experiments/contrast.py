"""Shows how a control differs from the baseline."""

from ..compare.failures import failure_evidence
from ..compare.output import Prints
from ..model import Evidence, Trial
from .case import Case

_LINES = 4


def contrast(case: Case, control: Trial, with_it: str, without: str) -> tuple[str, tuple[Evidence, ...]]:
    """The control's result in a few words, and the evidence."""
    cured = case.lab.run(control)
    if case.failure:
        printed = cured.steps[-1].shown.splitlines()[-_LINES:]
        passing = (Evidence(title=f"With {without} it passes", text="\n".join(printed)),) if printed else ()
        return "passes", (failure_evidence(case.failure, f"With {with_it}"), *passing)
    assert isinstance(case.symptom, Prints)
    lines: list[str] = []
    for before, now in zip(case.baseline.steps, cured.steps, strict=True):
        lines += [f"-{line[:400]}" for line in case.symptom.gained(now, before)[:_LINES]]
        lines += [f"+{line[:400]}" for line in case.symptom.gained(before, now)[:_LINES]]
    title = f"Output with {with_it} (-) and with {without} (+)"
    return "other output", (Evidence(title=title, text="\n".join(lines[: 3 * _LINES]), is_diff=True),)
