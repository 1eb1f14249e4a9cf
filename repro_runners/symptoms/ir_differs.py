"""The compiled code differs from that of a control, which lacks a switch that should not change it."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

from rapidfuzz import fuzz

from repro_runners.matching.divergence import Differ, Divergence, noise_pattern
from repro_runners.model import Observation, Reading, Script, Sign, Stage, Trial
from repro_runners.scripts.rewriting import with_ending
from repro_runners.trials.controls import unsteady_stages
from repro_runners.trials.runner import Run

from .base import TEST_PASSES, Symptom, TestRun, absent_if, passed

_LIKE = 70
_MARK = "=== IR ==="


@dataclass(frozen=True, kw_only=True)
class IrDiffers(Symptom):
    sign: ClassVar[Sign] = "ir"

    stage: str = ""
    hunk: str = ""
    """Until a difference has been found both are empty, and any difference counts."""

    def check(self, trial: Trial, run: Run) -> Reading:
        control = self.control_of(trial)
        on, off = run(trial), run(control)
        if control == trial or not passed(trial, on, off) or not (self._stages(on) and self._stages(off)):
            return Reading.OTHER
        divergence = self.divergence(trial, run)
        if divergence is None:  # a difference in a stage that varies anyway shows nothing either way
            return absent_if(self._compare(off, on, set()) is None)
        return Reading.SHOWN if not self.hunk or self._is_like(divergence) else self._with_other_difference(on)

    def divergence(self, trial: Trial, run: Run) -> Divergence | None:
        control = self.control_of(trial)
        on, off = run(trial), run(control)
        # Finding the unsteady stages costs a fresh process, so it waits until there is a difference to explain.
        if self._compare(off, on, set()) is None:
            return None
        return self._compare(off, on, unsteady_stages(control, run, self.toolchain))

    def test_lines(self, script: Script, run: TestRun) -> list[str]:
        if not self.toolchain.ir.show:
            return []
        script = with_ending(script, f"print({_MARK!r})\n{self.toolchain.ir.show}")
        checks = self._test_checks(script, run)
        return [f"done = {run(script)}", TEST_PASSES, *checks] if checks else []

    def _test_checks(self, script: Script, run: TestRun) -> list[str]:
        return [
            f"control = {run(self.control_of(Trial(script=script)).script)}",
            f"addresses = {noise_pattern(self.toolchain)!r}",
            f"ir, expected = (re.sub(addresses, '', one.stdout.split({_MARK!r})[1]) for one in (done, control))",
            "assert ir == expected",
        ]

    def _stages(self, observation: Observation) -> list[Stage]:
        return [stage for stage in observation.steps[-1].stages if self.stage in ("", stage.name)]

    def _compare(self, off: Observation, on: Observation, unsteady: set[str]) -> Divergence | None:
        return Differ(self.toolchain).first_divergence(self._stages(off), self._stages(on), unsteady)

    def _with_other_difference(self, on: Observation) -> Reading:
        """It may be ours in other words."""
        return Reading.OTHER

    def _is_like(self, divergence: Divergence) -> bool:
        ours, theirs = (
            re.sub(r"\d+", "", " ".join([*changed_lines(hunk, "-")[:1], *changed_lines(hunk, "+")[:1]]))
            for hunk in (self.hunk, divergence.hunk)
        )
        return fuzz.ratio(ours, theirs) >= _LIKE


@dataclass(frozen=True, kw_only=True)
class LineInfoChangesCode(IrDiffers):
    """The same for a switch that adds line information, which is left out of the comparison."""

    sign = "line-info"

    def _compare(self, off: Observation, on: Observation, unsteady: set[str]) -> Divergence | None:
        differ, last = Differ(self.toolchain), on.steps[-1].stages[-1].name
        old, new = self._bare(off, last), self._bare(on, last)
        # Line information may reorder declarations, which changes nothing.
        if last in unsteady or Counter(differ.shape(old).split("\n")) == Counter(differ.shape(new).split("\n")):
            return None
        return differ.diff(last, old, new)

    def _bare(self, observation: Observation, stage_name: str) -> str:
        texts = dict.fromkeys(stage.text for stage in observation.steps[-1].stages if stage.name == stage_name)
        lines = (line for text in texts for line in re.sub(self.toolchain.ir.annotations, "", text).split("\n"))
        return "\n".join(line for line in lines if line.strip())

    def _with_other_difference(self, on: Observation) -> Reading:
        """Line information is allowed some, so it is enough that none of our added lines is left."""
        differ = Differ(self.toolchain)
        added = set(changed_lines(differ.shape(self.hunk), "+"))
        lines = {line.strip() for stage in self._stages(on) for line in differ.shape(stage.text).split("\n")}
        return absent_if(bool(added) and added.isdisjoint(lines))

    def _test_checks(self, script: Script, run: TestRun) -> list[str]:
        return [f"assert {line!r} not in done.stdout.split({_MARK!r})[1]" for line in changed_lines(self.hunk, "+")[:1]]


def changed_lines(hunk: str, mark: str) -> list[str]:
    return [line[1:].strip() for line in hunk.split("\n") if line.startswith(mark)]
