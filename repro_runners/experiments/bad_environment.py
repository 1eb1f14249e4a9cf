"""Does it fail with the reporter's dependency versions, and pass with those of the release's own day?"""

from collections.abc import Mapping

from ..compare.failures import failure_evidence, outcome
from ..environments import Unresolvable
from ..model import Cause, Kind, Reading, code
from ..scripts.by_hand import commands
from ..search.minimise import minimise
from .case import CONFIRMATIONS, Case


def bad_environment(case: Case) -> Cause | None:
    if case.failure is None or not case.pins or case.shown_in is not None:
        return None
    try:
        with case.lab_with({}) as (lab, of_the_day):
            odd = [name for name, version in case.pins.items() if of_the_day.get(name) != version]
            if not odd or case.symptom.read(lab.run(case.trial)) is not Reading.ABSENT:
                return None
            controls = {case.symptom.read(run) for run in lab.repeat([case.trial], CONFIRMATIONS)[0]}
    except Unresolvable:
        return None
    if controls != {Reading.ABSENT} or not case.is_steady():
        return None
    culprits = minimise(odd, lambda names: _shows(case, {name: case.pins[name] for name in names}))
    theirs = " ".join(f"{name}=={case.pins[name]}" for name in culprits)
    ours = " ".join(f"{name}=={of_the_day[name]}" for name in culprits if name in of_the_day)
    case.lab.add_row(f"with {code(ours)}", "passes", CONFIRMATIONS)
    mend = f"uv pip install {ours}"
    return Cause(
        kind=Kind.BAD_ENVIRONMENT,
        summary=(
            f"With {code(theirs)} the script {outcome(case.failure)}. "
            f"With {code(ours)}, as of the release's own day, it passes."
        ),
        evidence=(failure_evidence(case.failure, f"With {code(theirs)}"),),
        next_step=f"The reporter can install {code(ours)}; the release may need a tighter bound.",
        commands="\n".join([commands({f"with {theirs}": case.script}), mend, commands({f"with {ours}": case.script})]),
    )


def _shows(case: Case, pins: Mapping[str, str]) -> bool:
    try:
        with case.lab_with(pins) as (lab, _):
            return case.symptom.read(lab.run(case.trial)) is Reading.SHOWN
    except Unresolvable:
        return False
