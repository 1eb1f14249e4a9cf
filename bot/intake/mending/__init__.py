"""Mends a script as far as its text allows, and lists each change."""

from collections.abc import Callable
from functools import partial

from bot.intake.markup.text import unescape, unmark
from bot.intake.python import names
from repro_runners.model import Script
from repro_runners.scripts import source
from repro_runners.scripts.substituting import substituted
from repro_runners.toolchains import Toolchain

from .characters import character_repairs
from .drivers import add_driver
from .effort import Effort, Readings, current_effort
from .imports import add_imports
from .indentation import indentation_readings
from .leftovers import drop_strays, follow_rename

_MAX_READINGS = 3


def mend(script: Script, toolchain: Toolchain) -> list[Script]:
    """The likeliest readings first. The sandbox decides between them."""
    count = max((len(_readings(text)) for text in script.sources), default=1)
    return [_reading(script, toolchain, rank) for rank in range(count)]


def parseable(text: str) -> str:
    """The likeliest reading, or `text` itself if none parses."""
    return _readings(text)[0][0]


def _reading(script: Script, toolchain: Toolchain, rank: int) -> Script:
    def read(text: str) -> tuple[str, tuple[str, ...]]:
        readings = _readings(text)
        return readings[min(rank, len(readings) - 1)]

    script = typed = substituted(_changed(script, read), toolchain.mending.always)
    for repair in (follow_rename, drop_strays):
        script = _changed(script, partial(repair, toolchain=toolchain))
    driven = _changed(script, lambda text: add_driver(text, _other_files(script, text), toolchain))
    # A failure of a guess of ours must not pass for the reporter's.
    guessed = script.speculative or rank > 0 or script != typed
    guessed = guessed or (driven != script and toolchain.mending.driver_guesses)
    return _changed(driven, lambda text: add_imports(text, toolchain)).model_copy(update={"speculative": guessed})


def _other_files(script: Script, text: str) -> str:
    """Another version of the same file is no caller of this one's kernels."""
    saved = [item for files in (script.files, *(step.writes for step in script.steps)) for item in files.items()]
    own = {name for name, version in saved if version == text}
    return "\n".join(version for name, version in saved if name not in own and name.endswith(".py"))


def _changed(script: Script, repair: Callable[[str], tuple[str, tuple[str, ...]]]) -> Script:
    repairs = {text: repair(text) for text in script.sources}
    changes = (change for _, listed in repairs.values() for change in listed)
    return script.rewritten(lambda text: repairs[text][0]).adapted(*changes)


def _readings(text: str) -> Readings:
    effort = current_effort()
    if text not in effort.readings:
        effort.readings[text] = _find_readings(text, effort)
    return effort.readings[text]


def _find_readings(text: str, effort: Effort) -> Readings:
    if effort.is_spent or (names.parses(text) and not _is_damaged(text)):
        return [(text, ())]
    candidates = [(text, ()), *character_repairs(text)]
    if parsing := [candidate for candidate in candidates if source.parse(candidate[0])]:
        return [next((candidate for candidate in parsing if not _is_damaged(candidate[0])), parsing[0])]
    for repaired, changes in candidates:
        readings = indentation_readings(repaired, _MAX_READINGS, effort)
        if readings and not (_is_damaged(readings[0]) and unmark(unescape(repaired)) != repaired):
            return [(reading, (*changes, "restored the indentation")) for reading in readings]
    return [(text, ())]


def _is_damaged(text: str) -> bool:
    """`a &lt; b` and `if name == "main":` parse, and leave a name undefined."""
    return not names.undefined(text).isdisjoint(("lt", "gt", "amp", "name"))
