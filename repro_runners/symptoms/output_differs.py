"""The run prints something other than its control does."""

from dataclasses import dataclass

from repro_runners.matching.output import SteadyOutput, places_written
from repro_runners.model import Reading, Script, Trial
from repro_runners.scripts.switching import observers_in, turn_off
from repro_runners.trials.runner import Run

from .base import TEST_PASSES, Symptom, TestRun, absent_if, passed
from .prints import Prints


@dataclass(frozen=True, kw_only=True)
class OutputDiffers(Symptom):
    sign = "output"

    quotes: tuple[tuple[str, ...], ...] = ()
    """What the report quotes of the trial's output."""

    def check(self, trial: Trial, run: Run) -> Reading:
        control = self.control_of(trial)
        if control == trial or not passed(trial, run(trial), run(control)):
            return Reading.OTHER
        quotes = Prints(toolchain=self.toolchain, quotes=self.quotes)
        is_quoted = bool(self.quotes) and quotes.check(trial, run) is Reading.SHOWN
        if any(self.difference(trial, run)):
            return Reading.SHOWN if is_quoted or not self.quotes else Reading.OTHER
        return absent_if(not is_quoted)  # else both are wrong, and it is the control that has stopped working

    def difference(self, trial: Trial, run: Run) -> tuple[list[str], list[str]]:
        """The lines that only the trial prints, and those that only its control does."""
        # Warnings come with compiling, so they go quiet on any warm cache. Dumps may share their stream, though.
        with_stderr = bool(observers_in(trial.script, self.toolchain))
        output = SteadyOutput(run.twice(trial), self.toolchain, with_stderr, self._dump_places(trial, run))
        ours, control = run(trial), run(self.control_of(trial))
        return output.only_in(ours, control), output.only_in(control, ours)

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        control = self.control_of(Trial(script=script))
        alone = control.script.alone(len(script.steps) - 1) if control.cache == "empty" else control.script
        return [f"done = {run(script)}", f"control = {run(alone)}", TEST_PASSES, "assert done.stdout == control.stdout"]

    def _dump_places(self, trial: Trial, run: Run) -> set[str]:
        """Where the switches write files, so that a dump to disk that goes quiet is noticed too."""
        steps, dumps = trial.script.python_steps, observers_in(trial.script, self.toolchain)
        if not dumps or len(steps) < 2 or not any(step.written for step in run(trial).steps):
            return set()
        last = trial.script.alone(steps[-1])
        on, off = run.runner.run_all([trial.running(last), trial.running(turn_off(last, dumps, self.toolchain))])
        return places_written(on.steps[-1]) - places_written(off.steps[-1])
