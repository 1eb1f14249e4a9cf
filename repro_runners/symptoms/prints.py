"""The run prints what the report quotes, or compiles to it."""

from dataclasses import dataclass

from repro_runners.matching.quotes import find_in_run
from repro_runners.model import Reading, Script, Trial
from repro_runners.trials.runner import Run

from .base import TEST_PASSES, Symptom, TestRun, absent_if, passed


@dataclass(frozen=True, kw_only=True)
class Prints(Symptom):
    sign = "quote"

    quotes: tuple[tuple[str, ...], ...]

    def check(self, trial: Trial, run: Run) -> Reading:
        observation = run(trial)
        if not passed(trial, observation):
            return Reading.OTHER
        found = [find_in_run(lines, observation, self.toolchain) for lines in self.quotes]
        said_something = any(step.output or step.stages for step in observation.steps)
        return Reading.SHOWN if all(found) else absent_if(said_something and not any(found))

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        lines = [line.strip() for block in self.quotes for line in block if line.strip()][:8]
        check = f"assert not all(line in done.stdout + done.stderr for line in {lines!r})"
        return [f"done = {run(script)}", TEST_PASSES, check]
