"""Looks for a witness's own symptom. Whatever else goes wrong is neither that symptom nor its absence."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz

from ..compare.divergence import Differ, Divergence
from ..compare.failures import failure_evidence, is_own_check, raised_in, same_in_other_build
from ..compare.output import Prints, is_in
from ..diagnosis.baseline import Baseline
from ..experiments.case import unsteady_stages
from ..experiments.line_info import code_divergence
from ..experiments.lost_output import lost_output
from ..experiments.silent_switch import silent_switch
from ..model import Control, Observation, Reading, Script, Sighting, StepResult, Trial, Witness
from ..scripts.rewriting import skipping_pass
from ..scripts.switching import switches_in, turn_off
from ..toolchains import Role, Toolchain
from ..trials.obstacles import Obstacle, hard_obstacle, lacks_a_package
from ..trials.runner import TrialRunner

_LIKE = 70


def controlled(trial: Trial, control: Control, toolchain: Toolchain) -> Trial:
    switches = [switch for switch in switches_in(trial.script, toolchain) if str(switch) in control.without]
    script = turn_off(trial.script, switches, toolchain)
    trial = trial.running(skipping_pass(script, control.skipping, toolchain) if control.skipping else script)
    return trial.from_empty() if control.from_empty else trial


def trial_of(witness: Witness, script: Script) -> Trial:
    repro = witness.repro
    return Trial(script=script, attachments=repro.attachments, architecture=repro.architecture, seconds=witness.seconds)


@dataclass(frozen=True)
class Look:
    witness: Witness
    toolchain: Toolchain
    lab: TrialRunner

    def at(self, script: Script) -> Sighting:
        trial = trial_of(self.witness, script)
        reading = self._read(trial)
        failed = next((step for step in self.lab.run(trial).steps[::-1] if not step.passed), None)
        instead = failure_evidence(failed, "What happens instead") if failed and reading is Reading.OTHER else None
        is_ours = failed is not None and bool(hard_obstacle(failed) or lacks_a_package(failed))
        return Sighting(reading=reading, failure=instead, is_the_builds=bool(instead) and not is_ours)

    def _read(self, trial: Trial) -> Reading:
        witness = self.witness
        control = controlled(trial, witness.control, self.toolchain) if witness.control else None
        if witness.sign == "failure":
            reading = self._failure(trial, control)
            return reading if reading is not Reading.ABSENT else _absent_if(_is_prepared(trial, self.lab.run(trial)))
        run, *controls = self.lab.run_all([trial, *filter(None, [control])])
        if witness.sign == "hidden-failure":
            if not self._fails_so(controls[0].steps[-1]):
                return Reading.OTHER
            return (
                Reading.SHOWN
                if _passed(trial, run)
                else _absent_if(_is_prepared(trial, run) and self._fails_so(run.steps[-1]))
            )
        if not all(_passed(trial, observation) for observation in (run, *controls)):
            return Reading.OTHER
        if control is None:
            return self._quote(run) if witness.sign == "quote" else self._experiment(trial.script)
        if control == trial:
            return Reading.OTHER
        return self._output(trial, control) if witness.sign == "output" else self._ir(trial, control)

    def _fails_so(self, result: StepResult) -> bool:
        return self.witness.failure is not None and same_in_other_build(self.witness.failure, result)

    def _failure(self, trial: Trial, control: Trial | None) -> Reading:
        last = self.lab.run(trial).steps[-1]
        if self._fails_so(last):
            cured = control is None or self._got_past(self.lab.run(control).steps[-1])
            return Reading.SHOWN if cured else Reading.OTHER
        return _absent_if(self._got_past(last) or self._has_found_words(last))

    def _got_past(self, result: StepResult) -> bool:
        """With no GPU, a script that gets past the fault may still fail its own check of a kernel's values."""
        failure = self.witness.failure
        if result.passed or failure is None:
            return result.passed
        later = _top_line(result) > _top_line(failure) > 0
        return later and result.skipped_launch and is_own_check(result)

    def _has_found_words(self, result: StepResult) -> bool:
        """The mend for an error with no text is often just a text."""
        failure = self.witness.failure
        if not (failure and failure.error and result.error) or failure.error.message.strip() or is_own_check(failure):
            return False
        return bool(result.error.message.strip()) and raised_in(result) == raised_in(failure)

    def _quote(self, run: Observation) -> Reading:
        found = [is_in(lines, run, self.toolchain) for lines in self.witness.quotes]
        said_something = any(step.output or step.stages for step in run.steps)
        return Reading.SHOWN if all(found) else _absent_if(said_something and not any(found))

    def _output(self, trial: Trial, control: Trial) -> Reading:
        runs, other = self.lab.repeat([trial], 2)[0], self.lab.run(control)
        dumps = any(switch.role is Role.OBSERVES for switch in switches_in(trial.script, self.toolchain))
        differs = Prints(runs, (), self.toolchain, with_stderr=dumps).read(other) is Reading.ABSENT
        quoted = bool(self.witness.quotes) and self._quote(runs[0]) is Reading.SHOWN
        if differs:
            return Reading.SHOWN if quoted or not self.witness.quotes else Reading.OTHER
        return _absent_if(not quoted)  # else both are wrong, and it is the control that has stopped working

    def _ir(self, trial: Trial, control: Trial) -> Reading:
        on, off = self.lab.run_all([trial, control])
        differ, stage = Differ(self.toolchain), self.witness.stage
        old, new = ([item for item in run.steps[-1].stages if item.name == stage] for run in (off, on))
        if not (old and new):
            return Reading.OTHER
        if self.witness.sign == "line-info":
            divergence = code_divergence(self.toolchain, off, on)
        else:
            divergence = differ.first_divergence(old, new, set())
        if divergence is None:
            return Reading.ABSENT
        if self._is_like(divergence):
            return Reading.OTHER if stage in unsteady_stages(self.lab, self.toolchain, control) else Reading.SHOWN
        # Another difference, which may be ours in other words. Line information is allowed some, so there it is not.
        added = set(_changed(differ.shape(self.witness.hunk), "+"))
        lines = {line.strip() for item in new for line in differ.shape(item.text).split("\n")}
        return _absent_if(self.witness.sign == "line-info" and bool(added) and added.isdisjoint(lines))

    def _is_like(self, divergence: Divergence) -> bool:
        ours, theirs = (
            re.sub(r"\d+", "", " ".join([*_changed(hunk, "-")[:1], *_changed(hunk, "+")[:1]]))
            for hunk in (self.witness.hunk, divergence.hunk)
        )
        return fuzz.ratio(ours, theirs) >= _LIKE

    def _experiment(self, script: Script) -> Reading:
        """For a symptom that is an absence, only the experiment that found it can tell."""
        case = Baseline(self.lab, self.toolchain, self.witness.repro).establish(script, self.witness.seconds)
        if isinstance(case, Obstacle) or case.failure:
            return Reading.OTHER
        cause = (silent_switch if self.witness.sign == "silence" else lost_output)(case)
        if cause and cause.basis == "measured":
            return Reading.SHOWN
        return _absent_if(any(step.stages for step in case.baseline.steps))


def _absent_if(is_sure: bool) -> Reading:
    return Reading.ABSENT if is_sure else Reading.OTHER


def _is_prepared(trial: Trial, run: Observation) -> bool:
    """If an earlier step failed, the last one never met what that should have left."""
    return all(run.steps[index].passed for index in trial.script.python_steps[:-1])


def _passed(trial: Trial, run: Observation) -> bool:
    return all(run.steps[index].passed for index in trial.script.python_steps)


def _changed(hunk: str, mark: str) -> list[str]:
    return [line[1:].strip() for line in hunk.split("\n") if line.startswith(mark)]


def _top_line(result: StepResult) -> int:
    frames = result.error.frames if result.error else result.stack
    return next((frame.line for frame in frames if frame.in_script), 0)
