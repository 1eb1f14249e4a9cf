"""After which pass does the same script's IR first differ between two builds?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from repro_runners.matching.divergence import Differ, Divergence
from repro_runners.matching.statements import statements_of
from repro_runners.model import PassRun, code
from repro_runners.toolchains import Toolchain


def first_differing_pass(
    old: Sequence[PassRun], new: Sequence[PassRun], toolchain: Toolchain
) -> tuple[str, Divergence] | None:
    """None if the IR differs before any pass: then it is the front end or the printer that has changed."""
    noise = (*toolchain.ir.noise, toolchain.ir.temporaries, r"/python\d\.\d+/")
    across = replace(toolchain, ir=replace(toolchain.ir, noise=noise))
    differ, earlier, last = Differ(across), _numbered(old), None
    sides: tuple[str | None, str | None]
    for (name, count), run in _numbered(new).items():
        other = earlier.get((name, count))
        if other is None:  # a new pass, which counts if it changes something
            sides = (run.before, run.after) if last is not None else (None, None)
        elif differ.spans(statements_of(other.before or ""), statements_of(run.before or "")):
            return None
        else:
            sides, last = (other.after, run.after), run
        if sides[0] and sides[1]:
            found = differ.diff(f"The IR after {code(name)}", statements_of(sides[0]), statements_of(sides[1]))
            if found:
                return name, found
    return None


def _numbered(passes: Sequence[PassRun]) -> dict[tuple[str, int], PassRun]:
    """A pass may run several times."""
    seen: Counter[str] = Counter()
    numbered = {}
    for run in (run for run in passes if not (run.is_pipeline or run.is_nested)):
        seen[run.name] += 1
        numbered[run.name, seen[run.name]] = run
    return numbered
