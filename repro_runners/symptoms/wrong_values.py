"""Printed values that are wrong whatever the report says: they change with something that should not matter."""

from dataclasses import dataclass

from repro_runners.matching.output import SteadyOutput, untimed
from repro_runners.matching.values import TOLERANCE, differing_lines, has_other_values, tolerance_for
from repro_runners.model import Observation, Reading, Script, Trial
from repro_runners.scripts.randomness import draws_numbers
from repro_runners.scripts.rewriting import with_prelude
from repro_runners.scripts.switching import observers_in, turn_off
from repro_runners.toolchains import ForcedSwitch
from repro_runners.trials.controls import forcing, reference_for
from repro_runners.trials.runner import Run

from .base import TEST_PASSES, Symptom, TestRun, passed

HEAP_FILLS = (ForcedSwitch("MALLOC_PERTURB_", "85"), ForcedSwitch("MALLOC_PERTURB_", "170"))


@dataclass(frozen=True, kw_only=True)
class ValuesDiffer(Symptom):
    """Between the two trials that `trials` gives."""

    def check(self, trial: Trial, run: Run) -> Reading:
        pairs = self.differences(trial, run)
        return Reading.OTHER if pairs is None else Reading.SHOWN if pairs else Reading.ABSENT

    def differences(self, trial: Trial, run: Run) -> list[tuple[str, str]] | None:
        """The lines that disagree, in pairs. None if the runs print nothing that can be compared."""
        one, other = self.trials(trial)
        if not self._prints_values(trial, run(one), run(other)):
            return None
        pairs = differing_lines(_printed(run(one)), _printed(run(other)), self.tolerance(trial))
        if not pairs:
            return pairs
        first, second = (SteadyOutput(run.twice(side), self.toolchain, with_stderr=False) for side in (one, other))
        return [pair for pair in pairs if not first.is_noise(pair[0]) and not second.is_noise(pair[1])] or None

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        one, other = (run(side.script) for side in self.trials(Trial(script=script)))
        return [f"done = {one}", f"control = {other}", TEST_PASSES, "assert done.stdout == control.stdout"]

    def tolerance(self, trial: Trial) -> float:
        return tolerance_for(" ".join([*trial.script.sources, self.toolchain.references.usual_float]))

    def _undumped(self, trial: Trial) -> Trial:
        script = turn_off(trial.script, observers_in(trial.script, self.toolchain), self.toolchain)
        seeding = self.toolchain.references.same_randomness
        return trial.running(with_prelude(script, seeding) if seeding and draws_numbers(script) else script)

    def _prints_values(self, trial: Trial, *observations: Observation) -> bool:
        has_run = not any(step.skipped_launch for one in observations for step in one.steps)
        return has_run and passed(trial, *observations) and all(map(_printed, observations))


@dataclass(frozen=True, kw_only=True)
class DisagreesWithReference(ValuesDiffer):
    sign = "reference"

    def trials(self, trial: Trial) -> list[Trial]:
        plain, reference = self._undumped(trial), reference_for(trial.script, self.toolchain)
        return [plain, forcing(plain, reference.switch, self.toolchain) if reference else plain]

    def differences(self, trial: Trial, run: Run) -> list[tuple[str, str]] | None:
        pairs = super().differences(trial, run)
        if self.toolchain.references.interpreter or not pairs:
            return pairs
        # The compiler is still at work in these references, and the script may print what that makes.
        return [pair for pair in pairs if has_other_values(*pair, self.tolerance(trial))] or None


@dataclass(frozen=True, kw_only=True)
class ReadsUnwrittenMemory(ValuesDiffer):
    """The values follow the byte that fresh heap memory is filled with."""

    sign = "unwritten-memory"

    def trials(self, trial: Trial) -> list[Trial]:
        return [forcing(self._undumped(trial), fill, self.toolchain) for fill in HEAP_FILLS]


@dataclass(frozen=True, kw_only=True)
class Varies(ValuesDiffer):
    """The values on several threads are not those that one thread gives each time."""

    sign = "varies"

    def trials(self, trial: Trial) -> list[Trial]:
        plain, forced = self._undumped(trial), self.toolchain.references.one_thread
        return [plain, forcing(plain, forced, self.toolchain) if forced else plain]

    def differences(self, trial: Trial, run: Run) -> list[tuple[str, str]] | None:
        parallel, serial = self.trials(trial)
        if not self._prints_values(trial, run(parallel), run(serial)):
            return None
        pairs = differing_lines(
            sorted(_printed(run(parallel))), sorted(_printed(run(serial))), max(self.tolerance(trial), TOLERANCE)
        )
        if not pairs:
            return pairs
        steady = SteadyOutput(run.twice(serial), self.toolchain, with_stderr=False)
        return [pair for pair in pairs if not steady.is_noise(pair[1])] or None


def _printed(observation: Observation) -> list[str]:
    return [line for step in observation.steps for line in untimed(step.stdout)]
