"""The last step raises, crashes or hangs in a certain way; or it would, but for a cache."""

from dataclasses import dataclass
from typing import Any

from repro_runners.matching.failures import (
    identifying_parts,
    is_own_check,
    raised_in,
    same_failure,
    same_in_other_build,
)
from repro_runners.model import Observation, Reading, Script, StepResult, Trial
from repro_runners.trials.runner import Run

from .base import TEST_PASSES, Symptom, TestRun, absent_if, passed


@dataclass(frozen=True, kw_only=True)
class _AboutFailure(Symptom):
    failure: StepResult

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"failure": identifying_parts(self.failure)}

    def is_same(self, result: StepResult) -> bool:
        return (same_in_other_build if self.is_elsewhere else same_failure)(self.failure, result)


@dataclass(frozen=True, kw_only=True)
class Fails(_AboutFailure):
    sign = "failure"

    def trials(self, trial: Trial) -> list[Trial]:
        return [trial]

    def check(self, trial: Trial, run: Run) -> Reading:
        observation = run(trial)
        last = observation.steps[-1]
        if self.is_same(last):
            is_cured = self.control is None or self._got_past(run(self.control_of(trial)).steps[-1])
            return Reading.SHOWN if is_cured else Reading.OTHER
        if not self.is_elsewhere:
            return absent_if(last.passed)
        return absent_if(
            (self._got_past(last) or self._error_gained_a_message(last)) and _is_prepared(trial, observation)
        )

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        return [f"done = {run(script)}", TEST_PASSES]

    def _got_past(self, result: StepResult) -> bool:
        """With no GPU, a script that gets past the fault may still fail its own check of a kernel's values."""
        later = _top_line(result) > _top_line(self.failure) > 0
        return result.passed or (later and result.skipped_launch and is_own_check(result))

    def _error_gained_a_message(self, result: StepResult) -> bool:
        """The mend for an error with no text is often just a text."""
        failure = self.failure
        if not (failure.error and result.error) or failure.error.message.strip() or is_own_check(failure):
            return False
        return bool(result.error.message.strip()) and raised_in(result) == raised_in(failure)


@dataclass(frozen=True, kw_only=True)
class HidesFailure(_AboutFailure):
    """The trial passes, and its control fails as it should have."""

    sign = "hidden-failure"

    def check(self, trial: Trial, run: Run) -> Reading:
        observation = run(trial)
        if not self.is_same(run(self.control_of(trial)).steps[-1]):
            return Reading.OTHER
        if passed(trial, observation):
            return Reading.SHOWN
        return absent_if(_is_prepared(trial, observation) and self.is_same(observation.steps[-1]))

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        return [f"done = {run(script)}", "assert done.returncode != 0"]


def _is_prepared(trial: Trial, observation: Observation) -> bool:
    """If an earlier step failed, the last one never met what that should have left."""
    return all(observation.steps[index].passed for index in trial.script.python_steps[:-1])


def _top_line(result: StepResult) -> int:
    return result.statement.line if result.statement else 0
