"""A print or an assert of a kernel is not in the final code."""

import itertools
from dataclasses import dataclass

from repro_runners.model import PassRun, Reading, Trial
from repro_runners.scripts.kernels import OutputStatement, output_statements
from repro_runners.trials.controls import forcing
from repro_runners.trials.runner import Run
from repro_runners.trials.watching import with_passes

from .base import Symptom, absent_if, passed

_MAX_STATEMENTS = 12


@dataclass(frozen=True)
class Loss:
    statement: OutputStatement
    dropped_by: PassRun | None = None
    last_seen_in: PassRun | None = None
    """If it goes missing between passes."""
    kept_in: Trial | None = None
    """With the switch that the statement needs, if no pass drops it."""


@dataclass(frozen=True, kw_only=True)
class LosesOutput(Symptom):
    sign = "lost-output"

    def check(self, trial: Trial, run: Run) -> Reading:
        if not passed(trial, run(trial)):
            return Reading.OTHER
        return Reading.SHOWN if self.loss(trial, run) else absent_if(bool(run(trial).steps[-1].stages))

    def statements(self, trial: Trial) -> list[OutputStatement]:
        return list(itertools.islice(output_statements(trial.script, self.toolchain), _MAX_STATEMENTS))

    def loss(self, trial: Trial, run: Run) -> Loss | None:
        """Only one that can be accounted for: a statement may also be in a kernel that is never compiled."""
        plain = run(trial).steps[-1]
        missing = (one for one in self.statements(trial) if not (one.printed_lines(plain) or one.final_lines(plain)))
        losses = (self._needs_switch(one, trial, run) or self._dropped(one, trial, run) for one in missing)
        return next(filter(None, losses), None)

    def _needs_switch(self, statement: OutputStatement, trial: Trial, run: Run) -> Loss | None:
        if (forced := statement.kind.kept_by) is None:
            return None
        on = forcing(trial, forced, self.toolchain)
        is_kept = statement.final_lines(run(on).steps[-1]) and all(
            statement.final_lines(again.steps[-1]) for again in run.runner.repeat([on], 2)[0]
        )
        return Loss(statement, kept_in=on) if is_kept else None

    def _dropped(self, statement: OutputStatement, trial: Trial, run: Run) -> Loss | None:
        watched = with_passes(trial, run, self.toolchain).steps[-1]
        # Passes nest, and run on parts of a module, so the one that counts is the last to be given the statement.
        last = next((one for one in reversed(watched.passes) if statement.lines_in(one.before)), None)
        if not watched.passed or last is None or last.after is None:
            return None
        if not statement.lines_in(last.after):
            return Loss(statement, dropped_by=last)
        is_final = any(stage.name == statement.kind.stage for stage in watched.stages)
        return Loss(statement, last_seen_in=last) if is_final and not statement.final_lines(watched) else None
