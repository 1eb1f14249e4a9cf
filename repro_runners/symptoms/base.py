"""What every sort of symptom can do."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from repro_runners.model import Control, Observation, Reading, Script, Sign, Trial, Witness
from repro_runners.toolchains import Toolchain
from repro_runners.trials.controls import controlled
from repro_runners.trials.runner import Run

TestRun = Callable[[Script], str]
"""Gives the Python expression with which a regression test runs a script. Its value is a CompletedProcess."""
TEST_PASSES = "assert done.returncode == 0, done.stderr"


@dataclass(frozen=True, kw_only=True)
class Symptom(ABC):
    """A fault, as a question that can be put to any trial: is it shown, is it absent, or is this something else?

    Say that a script raises `KeyError: 'x'`. Then `Fails(failure=...).check(trial, run)` is SHOWN for a trial that
    raises that too, ABSENT for one that passes, and OTHER for one that stops at an `ImportError`, which says nothing.
    Diagnosis varies the trial's switches, history its build and reduction its script. All ask this one question.

    A sort's own fields are named as in `Witness`, which stores them.
    """

    sign: ClassVar[Sign]

    toolchain: Toolchain
    control: Control | None = None
    """The change that takes the symptom away."""
    is_elsewhere: bool = False
    """It is looked for in another build or script than it was found in. Code moves, so it then matches loosely."""

    @abstractmethod
    def check(self, trial: Trial, run: Run) -> Reading:
        """Runs `trial`, and any control that it needs beside it."""

    def trials(self, trial: Trial) -> list[Trial]:
        """Those that `check` always runs, so that they can be run side by side and repeated together."""
        return [trial, self.control_of(trial)] if self.control else [trial]

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        """The body of a test that fails while the symptom is there; empty if only the probe can see it."""
        return []

    def control_of(self, trial: Trial) -> Trial:
        return controlled(trial, self.control, self.toolchain) if self.control else trial

    def stored(self) -> dict[str, Any]:
        """Its part of a Witness."""
        return {"sign": self.sign} | {name: getattr(self, name) for name in self.stored_fields()}

    @classmethod
    def stored_fields(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.name in Witness.model_fields]


def absent_if(is_sure: bool) -> Reading:
    return Reading.ABSENT if is_sure else Reading.OTHER


def passed(trial: Trial, *observations: Observation) -> bool:
    return all(one.steps[index].passed for one in observations for index in trial.script.python_steps)
