"""Does a used cache bring the symptom on, and an empty or disabled one cure it?"""

import os.path
from collections.abc import Sequence

from ..compare.failures import failure_evidence, outcome, same_failure
from ..compare.output import Prints
from ..model import Cause, Control, Evidence, Kind, Reading, Script, Step, Trial, code
from ..scripts.by_hand import commands
from ..scripts.switching import Switch, joined, switches_in, turn_off, without
from ..search.minimise import minimise
from ..toolchains import Role
from ..trials.obstacles import hard_obstacle, incomplete_script
from .case import CONFIRMATIONS, Case
from .contrast import contrast

_FOLDERS = {"/work/": "", "/home/repro/": "~/", "/tmp/": "$TMPDIR/"}
_MAX_FILES_SEARCHED = 32


def stale_cache(case: Case) -> Cause | None:
    if _only_a_dump_would_differ(case):
        return None
    return _left_by_earlier_steps(case) or _within_one_run(case)


def _left_by_earlier_steps(case: Case) -> Cause | None:
    earlier = case.script.python_steps[:-1]
    redirected = {f"/work/{step.redirect}" for step in case.script.steps}
    left = sorted({path for index in earlier for path in case.baseline.steps[index].written} - redirected)
    if not left:
        return None
    empty, label = case.trial.from_empty(), "each run from empty caches"
    if case.read(empty) is Reading.SHOWN:
        case.lab.tabulate(label, empty, "no change")
    if not case.cures(empty):
        return _swallows_an_error(case, empty, left)
    result, evidence = contrast(case, empty, "a used cache", "empty caches")
    case.lab.tabulate(label, empty, result)
    case.testify_to_cure(Control(from_empty=True))
    stale = _stale_files(case, left)
    places = _places(stale)
    return Cause(
        kind=Kind.STALE_CACHE,
        summary=(
            f"A later run picks up what an earlier one left in {_listed(places)}. "
            "With that deleted in between, the symptom is gone."
        ),
        evidence=(*evidence, Evidence(title="Left by the earlier run", text="\n".join(map(_as_typed, stale[:10])))),
        next_step=_clear_it(places),
        commands=_by_hand(case, places),
    )


def _swallows_an_error(case: Case, empty: Trial, left: list[str]) -> Cause | None:
    """Code that was cached without a check is still used once the check is turned on."""
    raised = case.lab.run(empty).steps[-1]
    if case.failure or not raised.error or hard_obstacle(raised) or incomplete_script(raised):
        return None
    if not case.may_lack_output:
        case.remarks.append(f"From empty caches the last run {outcome(raised)}; a used cache hides that.")
        return None
    used, cleared = case.lab.repeat([case.trial, empty], CONFIRMATIONS)
    if not all(run.steps[-1].passed for run in used) or not all(same_failure(raised, run.steps[-1]) for run in cleared):
        return None
    case.testify("hidden-failure", control=Control(from_empty=True), failure=raised)
    places = _places(left)
    case.lab.tabulate("each run from empty caches", empty)
    return Cause(
        kind=Kind.STALE_CACHE,
        summary=(
            f"The last run picks up code that an earlier one left in {_listed(places)}. Without it, it "
            f"{outcome(raised)}."
        ),
        evidence=(failure_evidence(raised, "With empty caches"),),
        next_step=_clear_it(places),
        commands=_by_hand(case, places),
    )


def _listed(places: list[str]) -> str:
    return ", ".join(map(code, places))


def _clear_it(places: list[str]) -> str:
    return f"Clear it with {code('rm -rf ' + ' '.join(places))}, then check what the cache's key leaves out."


def _by_hand(case: Case, places: list[str]) -> str:
    return commands({"with a used cache": case.script, "cleared between runs": _clearing(case.script, places)})


def _only_a_dump_would_differ(case: Case) -> bool:
    """A dump that a warm cache silences is not the cause of a report about wrong values or changed code."""
    dumps = [switch for switch in switches_in(case.script, case.toolchain) if switch.role is Role.OBSERVES]
    if case.failure or case.may_lack_output or not dumps or not any(step.written for step in case.baseline.steps):
        return False
    plain = case.trial.running(turn_off(case.script, dumps, case.toolchain))
    symptom = Prints(case.lab.repeat([plain], 2)[0], (), case.toolchain, with_stderr=False)
    uncached = plain.running(turn_off(plain.script, _caching(case), case.toolchain)).from_empty()
    return symptom.read(case.lab.run(uncached)) is Reading.SHOWN


def _caching(case: Case) -> list[Switch]:
    return [s for s in switches_in(case.script, case.toolchain) if s.role is Role.CACHES and s.form == "option"]


def _stale_files(case: Case, left: list[str]) -> list[str]:
    """The fewest files whose deletion is enough. They are found by what the script wrote, so any cache will do."""
    if len(left) > _MAX_FILES_SEARCHED or case.shown_in is not None:
        return left
    return minimise(left, lambda paths: case.read(case.trial.from_empty(tuple(paths))) is Reading.ABSENT)


def _within_one_run(case: Case) -> Cause | None:
    caching = _caching(case)
    if not caching:
        return None
    off, name = case.trial.running(turn_off(case.script, caching, case.toolchain)), code(joined(caching))
    if not case.cures(off):
        if case.read(off) is Reading.SHOWN:
            case.lab.tabulate(f"without {name}", off, "no change")
        return None
    # A failure in a run that has written nothing is a refusal to cache, not a stale entry.
    written = sorted({path for step in case.baseline.steps for path in step.written})
    if not written:
        case.remarks.append(f"Trigger: it happens only with {name}.")
        return None
    result, evidence = contrast(case, off, "caching on", "caching off")
    case.lab.tabulate(f"without {name}", off, result)
    case.testify_to_cure(without(caching))
    return Cause(
        kind=Kind.STALE_CACHE,
        summary=(
            f"The cache serves the wrong entry, even when the run starts with it empty. Without {name} the symptom "
            "is gone."
        ),
        evidence=(*evidence, Evidence(title="Written by the run", text="\n".join(map(_as_typed, written[:10])))),
        next_step=f"Check what the cache's key leaves out. Clearing it does not help; dropping {name} does.",
        commands=commands({"caching on": case.script, "caching off": off.script}),
    )


def _places(paths: Sequence[str]) -> list[str]:
    """What to delete by hand. A folder, where there is one: the names in it depend on the machine."""
    places = []
    for root in _FOLDERS:
        if inside := [path for path in paths if path.startswith(root)]:
            parts = os.path.commonpath(inside).removeprefix(root).split("/")
            depth = 2 if parts[0].startswith(".") else 1
            places += [root + "/".join(parts[:depth])] if parts[0] else inside[:3]
    return [_as_typed(place) for place in places]


def _as_typed(path: str) -> str:
    return next((typed + path.removeprefix(root) for root, typed in _FOLDERS.items() if path.startswith(root)), path)


def _clearing(script: Script, places: list[str]) -> Script:
    clear = Step(argv=("rm", "-rf", "--", *places))
    later = script.python_steps[1:]
    return script.with_steps(
        s for i, step in enumerate(script.steps) for s in ((clear, step) if i in later else (step,))
    )
