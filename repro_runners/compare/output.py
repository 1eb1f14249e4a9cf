"""A symptom is a test on observations."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Protocol

from ..model import Observation, Reading, StepResult
from ..toolchains import Toolchain
from .divergence import Differ
from .failures import same_failure
from .quotes import find_quote

_NUMBER = re.compile(r"-?\d[\d.]*(?:e[-+]?\d+)?")
# Two runs may agree on a rounded time by chance, and a cache's own log and counters differ by design.
_NEVER_STEADY = re.compile(
    r"\d ?(?:[mnuµ]?s|secs?|seconds)\b|\b(?:time|took|elapsed)\b|\d\d:\d\d:\d\d|^\[cache\]|cache[_ ](?:hit|miss)", re.I
)


class Symptom(Protocol):
    def read(self, observation: Observation) -> Reading: ...


@dataclass(frozen=True)
class Fails:
    """The last step fails, crashes or hangs as `failure` did."""

    failure: StepResult

    def read(self, observation: Observation) -> Reading:
        last = observation.steps[-1]
        return Reading.ABSENT if last.passed else Reading.SHOWN if same_failure(self.failure, last) else Reading.OTHER


@dataclass(frozen=True)
class Quote:
    lines: tuple[str, ...]
    step: int | None = None

    def find(self, observation: Observation, toolchain: Toolchain) -> list[str] | None:
        if self.step is not None:
            return find_quote(self.lines, observation.steps[self.step].shown, toolchain)
        printed = "\n".join(text for step in observation.steps for text in (step.output, step.piped or ""))
        return find_quote(self.lines, printed, toolchain)


def is_in(lines: tuple[str, ...], observation: Observation, toolchain: Toolchain) -> bool:
    """Whether a run prints these lines, or compiles to them."""
    if Quote(lines).find(observation, toolchain):
        return True
    compiled = "\n".join(stage.text for step in observation.steps for stage in step.stages)
    return find_quote(lines, compiled, toolchain) is not None


def places_written(result: StepResult) -> set[str]:
    """The files that a step wrote, cut to two levels below the working, home or temp folder."""
    return {"/".join(path.split("/")[: 5 if path.startswith("/home/") else 4]) for path in result.written}


class Prints:
    """The steps print what they did in the baseline. What differs between two baselines is noise."""

    def __init__(
        self,
        baselines: Sequence[Observation],
        quotes: Sequence[Quote],
        toolchain: Toolchain,
        with_stderr: bool = True,
        dump_places: Set[str] = frozenset(),
    ) -> None:
        self._with_stderr, self._dump_places = with_stderr, dump_places
        self._baseline, self._quotes, self._toolchain = baselines[0], quotes, toolchain
        self._differ = Differ(toolchain)
        runs = [{(i, line) for i, step in enumerate(run.steps) for line in self._lines(step)} for run in baselines]
        self._noisy = {_NUMBER.sub("#", line) for _, line in set.union(*runs) - set.intersection(*runs)}

    def read(self, observation: Observation) -> Reading:
        pairs = list(zip(self._baseline.steps, observation.steps, strict=True))
        if any(before.passed and not now.passed for before, now in pairs):
            return Reading.OTHER
        gained = any(self.gained(before, now) for before, now in pairs)
        lost = any(self.gained(now, before) for before, now in pairs)
        if not (gained or lost):
            return Reading.SHOWN
        still_quoted = self._quotes and all(quote.find(observation, self._toolchain) for quote in self._quotes)
        return Reading.SHOWN if still_quoted and lost else Reading.ABSENT

    def gained(self, before: StepResult, now: StepResult) -> list[str]:
        """The steady lines that `now` prints and `before` did not."""
        known = set(self._lines(before))
        return [
            printed
            for printed, line in zip(self._text(now).split("\n"), self._lines(now), strict=True)
            if line.strip() and line not in known and not self._is_noise(line)
        ]

    def _lines(self, result: StepResult) -> list[str]:
        return self._differ.quiet(self._text(result)).split("\n")

    def _text(self, result: StepResult) -> str:
        printed = result.shown if self._with_stderr or result.piped is not None else result.stdout
        dumped = sorted(places_written(result) & self._dump_places)
        return "\n".join([*(f"(writes {place.removeprefix('/work/')})" for place in dumped), printed])

    @staticmethod
    def untimed(text: str) -> list[str]:
        return [line for line in text.split("\n") if line and not _NEVER_STEADY.search(line)]

    def _is_noise(self, line: str) -> bool:
        return bool(_NEVER_STEADY.search(line)) or _NUMBER.sub("#", line) in self._noisy
