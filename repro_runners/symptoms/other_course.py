"""The compiled script says or does something where its reference says or does another thing."""

from dataclasses import dataclass

from repro_runners.matching.output import spaced, untimed
from repro_runners.model import Reading, StepResult, Trial
from repro_runners.trials.runner import Run

from .base import Symptom, absent_if

_MAX_LINES = 400


def course_of(step: StepResult) -> list[str]:
    """What it prints, and then how it ends. An error is known by the statement, as a compiler wraps its words."""
    statement = step.statement.source if step.statement else ""
    ending = "(runs to its end)" if step.passed else f"(raises at {statement})" if step.error else f"({step.ending})"
    return [spaced(line) for line in (*untimed(step.stdout)[:_MAX_LINES], ending) if line.strip()]


def has_line_like(course: list[str], start: str) -> bool:
    return any(f"{line} ".startswith(f"{start} ") for line in course)


@dataclass(frozen=True, kw_only=True)
class TakesOtherCourse(Symptom):
    sign = "other-course"

    quotes: tuple[tuple[str, ...], ...]
    """The compiled run's line and the reference's, each up to the first word in which they differ."""

    def check(self, trial: Trial, run: Run) -> Reading:
        ((ours,), (theirs,)), course = self.quotes, course_of(run(trial).steps[-1])
        return Reading.SHOWN if has_line_like(course, ours) else absent_if(has_line_like(course, theirs))
