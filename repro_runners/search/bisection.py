"""Bisection over a sequence in which some items cannot be run, for a symptom that may not show every time.

A run that shows the symptom is proof. A run that does not is only evidence, whose weight depends on how often the
symptom shows, so the search keeps a probability for each boundary and each rate, and runs the item that splits it.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from repro_runners.model import Reading

DOUBT = 0.005
"""The chance of being wrong that a published boundary may have."""
_CONFIRMATIONS = 2
# Most symptoms show every time.
_RATES = {1.0: 10.0, **{tenths / 10: 1.0 for tenths in range(1, 10)}}


@dataclass(frozen=True)
class Boundary:
    good: int | None
    """The last item that surely lacks the symptom; None if none does."""
    bad: int
    """The first item that has it. Those between could not be run, or the budget ended."""


class Stop(Exception):
    """Raised by `read` to end the search with what it has."""


def find_boundary(
    weights: Sequence[float],
    read: Callable[[int], Reading],
    shown: int = 0,
    missed: int = 0,
    max_runs: int = 200,
    max_skips: int = 16,
) -> Boundary | None:
    """Where the symptom starts, in items whose last is said to have it. None if that cannot be confirmed.

    `weights[i]` is how likely it is to start at item i. `read` runs an item afresh. `shown` and `missed` count
    earlier runs of the last item.
    """
    search = _Search(weights, shown, missed)
    try:
        for _ in range(max_runs):
            if (item := search.next_item(may_explore=len(search.skipped) < max_skips)) is None:
                break
            search.note(item, read(item))
    except Stop:
        pass
    return search.boundary()


def runs_to_rule_out(shown: int, missed: int) -> int:
    """How many runs in a row must lack a symptom with that record before it counts as gone."""
    search = _Search([1.0, 1.0], shown, missed)
    for runs in range(1, 60):
        search.note(0, Reading.ABSENT)
        if runs >= _CONFIRMATIONS and search.chances()[0] <= DOUBT:
            break
    return runs


class _Search:
    def __init__(self, weights: Sequence[float], shown: int, missed: int) -> None:
        self._weights, self._earlier = weights, (shown, missed)
        self._shown, self._absent = [0] * len(weights), [0] * len(weights)
        self._first_shown = len(weights) - 1
        self.skipped: set[int] = set()

    def note(self, item: int, reading: Reading) -> None:
        if reading is Reading.SHOWN:
            self._shown[item] += 1
            self._first_shown = min(self._first_shown, item)
        elif reading is Reading.ABSENT:
            self._absent[item] += 1
        else:
            self.skipped.add(item)

    def chances(self) -> list[float]:
        """For each item up to the first that showed it, the chance that it has the symptom."""
        shown, end = self._earlier[0] + sum(self._shown), self._first_shown + 1
        misses = list(itertools.accumulate(reversed(self._absent), initial=self._earlier[1]))[:0:-1][:end]
        masses = list(itertools.accumulate(self._weights[i] * _likelihood(shown, misses[i]) for i in range(end)))
        return [mass / masses[-1] for mass in masses]

    def next_item(self, may_explore: bool) -> int | None:
        chances, bad = self.chances(), self._first_shown
        good = self._good(chances)
        open_items = [
            item
            for item in range(0 if good is None else good + 1, bad)
            if item not in self.skipped and (may_explore or self._absent[item])
        ]
        if open_items:
            shown, missed = self._record(bad - 1)
            rate = (shown + 1) / (shown + missed + 2) if missed else 1.0
            return max(reversed(open_items), key=lambda item: _information(chances[item], rate))
        given_up = bad in self.skipped or self._absent[bad] >= 2 * runs_to_rule_out(*self._record(bad))
        return bad if self._shown[bad] < _CONFIRMATIONS and not given_up else None

    def boundary(self) -> Boundary | None:
        bad = next((item for item, shown in enumerate(self._shown) if shown >= _CONFIRMATIONS), None)
        if bad is None:  # the search was cut short, and two items that showed it once bear each other out
            showing = [item for item, shown in enumerate(self._shown) if shown]
            bad = showing[1] if len(showing) > 1 else None
        return None if bad is None else Boundary(self._good(self.chances()), bad)

    def _good(self, chances: list[float]) -> int | None:
        sure = (item for item, chance in enumerate(chances) if chance <= DOUBT and self._absent[item] >= _CONFIRMATIONS)
        return max(sure, default=None)

    def _record(self, item: int) -> tuple[int, int]:
        """The runs of the items that have the symptom, less the misses of `item` itself."""
        return self._earlier[0] + sum(self._shown), self._earlier[1] + sum(self._absent[item + 1 :])


@functools.lru_cache(maxsize=1 << 14)
def _likelihood(shown: int, missed: int) -> float:
    return sum(prior * rate**shown * (1 - rate) ** missed for rate, prior in _RATES.items())


def _information(chance: float, rate: float) -> float:
    """What one run is expected to tell about an item that has the symptom with that chance."""
    return _entropy(chance * rate) - chance * _entropy(rate)


def _entropy(chance: float) -> float:
    return -sum(side * math.log(side) for side in (chance, 1 - chance) if side > 0)
