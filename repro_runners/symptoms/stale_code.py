"""A used cache spares the last step all compiling, though from empty caches it compiles to other code."""

from dataclasses import dataclass

from repro_runners.matching.divergence import Differ, Divergence
from repro_runners.model import Reading, Trial
from repro_runners.trials.runner import Run

from .base import Symptom, absent_if, passed


@dataclass(frozen=True, kw_only=True)
class ServesOldCode(Symptom):
    """It needs no values, so it shows with no GPU."""

    sign = "old-code"

    def check(self, trial: Trial, run: Run) -> Reading:
        used, empty = run(trial), run(self.control_of(trial))
        if not passed(trial, used, empty) or not empty.steps[-1].stages:
            return Reading.OTHER
        return Reading.SHOWN if self.divergence(trial, run) else absent_if(bool(used.steps[-1].stages))

    def divergence(self, trial: Trial, run: Run) -> Divergence | None:
        """Between the code that the earlier steps left, and the code that the last step should have got."""
        used, control = run(trial), self.control_of(trial)
        if used.steps[-1].stages:
            return None
        differ, kept = Differ(self.toolchain), [stage for step in used.steps[:-1] for stage in step.stages]
        fresh = run(control).steps[-1].stages
        if differ.first_divergence(kept, fresh, set()) is None:
            return None
        noisy = differ.unsteady_stages(*(one.steps[-1].stages for one in run.twice(control)))
        return differ.first_divergence(kept, fresh, noisy)
