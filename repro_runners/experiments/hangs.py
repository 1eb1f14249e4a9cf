"""How soon is a script that hangs already stuck? Its experiments need not each wait out the whole limit."""

import itertools
from dataclasses import replace

from repro_runners.model import StepResult
from repro_runners.trials.runner import BudgetSpent

from .result import NOTHING, ExperimentResult
from .subject import Subject

_FIRST_SHARE = 1 / 16
_MARGIN = 2
"""A control that is cured needs time to end."""


def with_shorter_limit(subject: Subject) -> tuple[Subject, ExperimentResult]:
    """The hang itself stays that of the runs with the whole limit."""
    hung = [run.steps[-1] for run in subject.runner.made(subject.trial)]
    if subject.shown_in is not None or any(result.ending != "timeout" for result in hung):
        return subject, NOTHING
    shared = [places[0] for places in itertools.takewhile(_are_one, zip(*map(_places, hung), strict=False))]
    seconds = subject.trial.seconds * _FIRST_SHARE
    while shared and 2 * _MARGIN * seconds <= subject.trial.seconds:
        try:
            *earlier, early = subject.run(subject.trial.model_copy(update={"seconds": seconds})).steps
        except BudgetSpent:
            break
        if all(one.passed for one in earlier) and early.ending == "timeout" and _places(early)[: len(shared)] == shared:
            limit = round(_MARGIN * seconds, 1)
            remark = f"Its stack is the same after {seconds:.1f} s, so the later trials were stopped at {limit:g} s."
            trial = subject.trial.model_copy(update={"seconds": limit})
            return replace(subject, trial=trial), ExperimentResult(remarks=(remark,))
        seconds *= 2
    return subject, NOTHING


def _places(result: StepResult) -> list[str]:
    """Its end is one of them: a call that compiles and then runs is one line, and the compiling is deeper."""
    return [*(f"{frame.site} {frame.function}" for frame in result.stack), "end"] if result.stack else []


def _are_one(places: tuple[str, ...]) -> bool:
    return len(set(places)) == 1
