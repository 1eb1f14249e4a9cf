"""Compares what two runs print, leaving out what differs between equal runs."""

import re
from collections.abc import Sequence, Set

from repro_runners.model import Observation, StepResult
from repro_runners.toolchains import Toolchain, in_any

from .divergence import Differ

_NUMBER = re.compile(r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){2,14}\b|-?\d[\d.]*(?:e[-+]?\d+)?")
_COUNTED = re.compile(r"[^\W_]{24,}|\d+(?:_\d+)*")
# Two runs may agree on a rounded time by chance, and a cache's own log and counters differ by design.
_NEVER_STEADY = re.compile(
    r"\d ?(?:[mnuµ]?s|secs?|seconds)\b|\b(?:time|took|elapsed)\b|\d\d:\d\d:\d\d|cache[_ ](?:hit|miss)|"
    + in_any(lambda toolchain: toolchain.caches.log_line),
    re.I,
)


def spaced(text: str) -> str:
    return " ".join(text.split())


def untimed(text: str) -> list[str]:
    return [line for line in text.split("\n") if line and not _NEVER_STEADY.search(line)]


def places_written(result: StepResult) -> set[str]:
    """The files that a step wrote, by their names and two levels of folders, without times, counters and hashes."""
    places = set()
    for path in result.written:
        parts, depth = path.split("/"), 5 if path.startswith("/home/") else 4
        places.add(_COUNTED.sub("#", "/".join([*parts[:depth], "…", parts[-1]] if len(parts) > depth + 1 else parts)))
    return places


class SteadyOutput:
    """What a trial prints each time. What differs between its `baselines` is noise."""

    def __init__(
        self,
        baselines: Sequence[Observation],
        toolchain: Toolchain,
        with_stderr: bool = True,
        dump_places: Set[str] = frozenset(),
    ) -> None:
        self._with_stderr, self._dump_places = with_stderr, dump_places
        self._differ = Differ(toolchain)
        runs = [{(i, line) for i, step in enumerate(run.steps) for line in self._lines(step)} for run in baselines]
        self._noisy = {_NUMBER.sub("#", line) for _, line in set.union(*runs) - set.intersection(*runs)}

    def only_in(self, one: Observation, other: Observation) -> list[str]:
        return [line for mine, theirs in zip(one.steps, other.steps, strict=True) for line in self.gained(theirs, mine)]

    def gained(self, before: StepResult, now: StepResult) -> list[str]:
        """The steady lines that `now` prints and `before` did not."""
        known = set(self._lines(before))
        return [
            printed
            for printed, line in zip(self._text(now).split("\n"), self._lines(now), strict=True)
            if line.strip() and line not in known and not self.is_noise(line)
        ]

    def is_noise(self, line: str) -> bool:
        return bool(_NEVER_STEADY.search(line)) or _NUMBER.sub("#", line) in self._noisy

    def _lines(self, result: StepResult) -> list[str]:
        return self._differ.quiet(self._text(result)).split("\n")

    def _text(self, result: StepResult) -> str:
        printed = result.shown if self._with_stderr or result.piped is not None else result.stdout
        dumped = sorted(places_written(result) & self._dump_places)
        return "\n".join([*(f"(writes {place.removeprefix('/work/')})" for place in dumped), printed])
