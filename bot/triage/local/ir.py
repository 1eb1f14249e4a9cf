"""Picks IR out of a run, and sets two runs' IR side by side."""

import difflib
from collections.abc import Sequence

from bot.triage.inputs import BadInput
from repro_runners.jobs.by_hand import RunByHand
from repro_runners.matching.divergence import Differ
from repro_runners.model import Stage


def ir_of(run: RunByHand, after: str | None) -> list[Stage]:
    """With no `after`, all that the compiler hands on. A pass that runs several times gives its IR each time."""
    result = run.result
    passes = [one for one in result.passes if one.after is not None and not one.is_nested]
    known = [*(Stage(name=one.name, text=one.after or "") for one in passes), *result.stages]
    if not known:
        raise BadInput(f"With {run.title}, the script compiled nothing.")
    if after is None:
        return list(result.stages)
    if chosen := [one for one in known if one.name == after] or [
        one for one in known if _short(one.name) == _short(after)
    ]:
        return chosen
    is_open = any(one.name == after and not one.finished for one in result.passes)
    names = "\n".join(f"  {name}" for name in dict.fromkeys(one.name for one in known))
    raise BadInput(f"With {run.title}, {after!r} {'did not finish' if is_open else 'did not run'}. These did:\n{names}")


def listing(stages: Sequence[Stage]) -> str:
    """One piece of IR stands bare, so that it can be saved and given to a tool."""
    headings = len(stages) > 1
    return "".join(f"==== {stage.name} ====\n" * headings + stage.text.rstrip("\n") + "\n" for stage in stages)


def diff(old: RunByHand, new: RunByHand, after: str | None) -> str:
    """Without the addresses and ids that differ between equal runs."""
    quiet = Differ(new.toolchain).quiet
    before, later = (quiet(listing(ir_of(run, after))).splitlines(keepends=True) for run in (old, new))
    return "".join(difflib.unified_diff(before, later, old.title, new.title))


def _short(name: str) -> str:
    return name.rpartition(".")[2].lower()
