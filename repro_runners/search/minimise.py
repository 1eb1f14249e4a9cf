"""Delta debugging: the smallest part of a set that is enough."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def minimise(items: Sequence[T], enough: Callable[[list[T]], bool]) -> list[T]:
    """A subset for which `enough` holds and from which no one item can go. It must hold for all of `items`."""
    kept, parts = list(items), 2
    while len(kept) > 1:
        size = -(-len(kept) // parts)
        starts = range(0, len(kept), size)
        pieces = [kept[start : start + size] for start in starts]
        rests = [kept[:start] + kept[start + size :] for start in starts] if len(pieces) > 2 else []
        if piece := next(filter(enough, pieces), None):
            kept, parts = piece, 2
        elif rest := next(filter(enough, rests), None):
            kept, parts = rest, max(parts - 1, 2)
        elif size == 1:
            break
        else:
            parts *= 2
    return kept
