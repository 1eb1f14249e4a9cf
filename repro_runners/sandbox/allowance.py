"""Bounds the runner's memory for what came out of jails. Each text is held once, however many trials gave it."""

import ctypes
import functools
import gc
import re
import sys
import weakref
from collections import Counter, deque
from dataclasses import dataclass, field

from .limits import MB

_FOR_A_JAIL = 64 * MB
# Room for two full jails and then some, so that floods in other investigations leave an ordinary one its share.
_FOR_THE_PROCESS = 144 * MB
_MAX_DECODED = 32 * MB
_M_MMAP_THRESHOLD = -3
# Experiments split texts into lines, each of which becomes an object.
_LINE_BYTES = 64
_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_FOUR_BYTE_CHARACTER = re.compile(rb"[\xf0-\xf4]|\\u[dD]")

# A finalizer may run in any thread at any time, so it only queues; the one reader at a time settles.
_dropped: deque["Reservation"] = deque()


class Exhausted(Exception):
    pass


@dataclass
class _Account:
    limit: int
    used: int = 0


_process = _Account(_FOR_THE_PROCESS)


@dataclass
class Allowance:
    account: _Account = field(default_factory=lambda: _Account(_FOR_A_JAIL))
    texts: dict[str, str] = field(default_factory=dict)
    holders: Counter[str] = field(default_factory=Counter)

    def claim(self) -> "Reservation":
        _give_freed_buffers_back()
        _settle()
        return Reservation(self)


class Reservation:
    """What one step's result takes from an allowance. Not for several threads at once."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._texts: set[str] = set()
        self._spent = 0

    def spend(self, size: int) -> None:
        self._take(size)
        self._spent += size

    def expect(self, raw: bytes) -> None:
        """Refuses to decode what would swell too much: one emoji makes every character of a text four bytes."""
        if 4 * len(raw) > _MAX_DECODED and _FOUR_BYTE_CHARACTER.search(raw):
            raise Exhausted

    def keep(self, text: str) -> str:
        allowance = self._allowance
        if text not in allowance.texts:
            self._take(_cost(text))
        text = allowance.texts.setdefault(text, text)
        if text not in self._texts:
            self._texts.add(text)
            allowance.holders[text] += 1
        return text

    def hold_for(self, result: object) -> None:
        weakref.finalize(result, _dropped.append, self)

    def release(self) -> None:
        allowance, freed = self._allowance, self._spent
        for text in self._texts:
            allowance.holders[text] -= 1
            if not allowance.holders[text]:
                del allowance.holders[text], allowance.texts[text]
                freed += _cost(text)
        for account in (allowance.account, _process):
            account.used -= freed

    def _take(self, size: int) -> None:
        accounts = (self._allowance.account, _process)
        if any(account.used + size > account.limit for account in accounts):
            gc.collect()  # a finished investigation's observations may wait in a cycle
            _settle()
            if any(account.used + size > account.limit for account in accounts):
                raise Exhausted
        for account in accounts:
            account.used += size


def _settle() -> None:
    while _dropped:
        _dropped.popleft().release()


def _cost(text: str) -> int:
    return sys.getsizeof(text) + _LINE_BYTES * sum(map(text.count, _LINE_BREAKS))


@functools.cache
def _give_freed_buffers_back() -> None:
    """Left to itself, glibc raises this threshold as large buffers are freed, and then keeps them for each thread."""
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, MB)
