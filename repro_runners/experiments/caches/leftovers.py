"""Which of the files that an earlier run left matter, and are they a cache or the script's own output?"""

import os.path
import re
from collections.abc import Callable, Sequence

from repro_runners.experiments.subject import Setup, Subject
from repro_runners.model import Cause, Evidence, Kind, Script, Step, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.search.minimise import minimise
from repro_runners.toolchains import ForcedSwitch

from .key import baked_in

_FOLDERS = {"/work/": "", "/home/repro/": "~/", "/tmp/": "$TMPDIR/"}
_COMPILED_CODE = re.compile(r"\.(?:so|o|a|tar|ll|bc|ptx|cubin|fatbin|pyc)$")
_MAX_FILES_SEARCHED = 32


def left_by_earlier_steps(setup: Setup) -> list[str]:
    redirected = {f"/work/{step.redirect}" for step in setup.script.steps}
    earlier = (setup.baseline.steps[index] for index in setup.script.python_steps[:-1])
    return sorted({path for step in earlier for path in step.written} - redirected)


def leftover_cause(
    setup: Subject,
    evidence: tuple[Evidence, ...],
    is_cured: Callable[[Trial], bool],
    effect: str = "With that deleted in between, the symptom is gone.",
) -> Cause:
    """For a symptom that is known to go once every leftover is deleted."""
    left = left_by_earlier_steps(setup)
    kept_code = [path for path in left if re.search(setup.toolchain.caches.files, path) or _COMPILED_CODE.search(path)]

    def is_enough(paths: Sequence[str]) -> bool:
        return is_cured(setup.trial.from_empty(tuple(paths)))

    is_cache = bool(kept_code) and (kept_code == left or is_enough(kept_code))
    stale = kept_code if is_cache else left
    if not is_cache and 1 < len(left) <= _MAX_FILES_SEARCHED and is_enough(left):
        stale = minimise(left, is_enough)
    is_cache = is_cache or _compiles_less(setup) or not set(stale).isdisjoint(kept_code)
    places = _places(stale)
    listed, removal = ", ".join(map(code, places)), code("rm -rf " + " ".join(places))
    key = baked_in(setup) if is_cache else None
    hint = (
        f" The cache's key lacks {key.what}: with that alike in both runs, a used cache does no harm."
        if key
        else _where_to_look(setup.script)
    )
    bypass = _bypass(setup, is_cured) if is_cache else None
    listed = code(as_typed(stale[0])) if bypass and len(stale) == 1 else listed
    return Cause(
        switch=key.variable if key else None,
        kind=Kind.STALE_CACHE if is_cache else Kind.SCRIPT_ERROR,
        summary=f"A later run picks up what an earlier one left in {listed}. {effect}"
        + (" That is no cache of the compiler's." if not is_cache else ""),
        evidence=(*evidence, Evidence(title="Left by the earlier run", text="\n".join(map(as_typed, stale[:10])))),
        next_step=f"Clear it with {removal}{f', or set {code(bypass)}, which cures it too' if bypass else ''}."
        + (hint if is_cache else ""),
        commands=commands({"with what is left": setup.script, "cleared between runs": _clearing(setup.script, places)}),
    )


def _bypass(subject: Subject, is_cured: Callable[[Trial], bool]) -> ForcedSwitch | None:
    """The compiler's own way to compile again, if that is seen to work."""
    forced = subject.toolchain.caches.bypass
    return forced if forced and is_cured(subject.forcing(forced)) else None


def as_typed(path: str) -> str:
    return next((typed + path.removeprefix(root) for root, typed in _FOLDERS.items() if path.startswith(root)), path)


def _where_to_look(script: Script) -> str:
    """A key can lack only what differs between the runs."""
    first = script.steps[script.python_steps[0]]
    between = script.steps[script.python_steps[0] + 1 : script.python_steps[-1] + 1]
    if all((step.argv, step.env) == (first.argv, first.env) and not step.writes for step in between):
        return " The runs are alike, so start with how an entry is saved and loaded."
    return " The runs differ, so check whether the cache's key covers the difference."


def _compiles_less(setup: Setup) -> bool:
    """Whatever its files are called, a cache is what spares the compiler work."""
    used, empty = setup.baseline.steps[-1], setup.run(setup.trial.from_empty()).steps[-1]
    return used.passed and len(used.stages) < len(empty.stages)


def _places(paths: Sequence[str]) -> list[str]:
    """What to delete by hand. A folder, where there is one: the names in it depend on the machine."""
    places = []
    for root in _FOLDERS:
        if inside := [path for path in paths if path.startswith(root)]:
            parts = os.path.commonpath(inside).removeprefix(root).split("/")
            depth = 2 if parts[0].startswith(".") else 1
            places += [root + "/".join(parts[:depth])] if parts[0] else inside[:3]
    return [as_typed(place) for place in places]


def _clearing(script: Script, places: list[str]) -> Script:
    clear = Step(argv=("rm", "-rf", "--", *places))
    later = script.python_steps[1:]
    return script.with_steps(
        s for i, step in enumerate(script.steps) for s in ((clear, step) if i in later else (step,))
    )
