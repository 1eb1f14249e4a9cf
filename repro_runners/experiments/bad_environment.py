"""Does it fail with the reporter's dependency versions, and pass with those of the release's own day?"""

from collections.abc import Mapping
from dataclasses import replace

from repro_runners.environments import Unresolvable
from repro_runners.matching.failures import failure_evidence, how_it_ended
from repro_runners.model import Cause, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.search.minimise import minimise

from .result import NOTHING, ExperimentResult, LabelledTrial
from .subject import CONFIRMATIONS, Subject


def bad_environment(subject: Subject) -> ExperimentResult:
    if subject.failure is None or not subject.pins or subject.shown_in is not None:
        return NOTHING
    try:
        with subject.runner_with({}) as (runner, of_the_day):
            odd = [name for name, version in subject.pins.items() if of_the_day.get(name) != version]
            there = replace(subject, runner=runner)
            if not odd or there.read(subject.trial) is not Reading.ABSENT:
                return NOTHING
            controls = set(there.readings(subject.trial, CONFIRMATIONS))
    except Unresolvable:
        return NOTHING
    if controls != {Reading.ABSENT} or not subject.is_steady():
        return NOTHING
    culprits = minimise(odd, lambda names: _shows(subject, {name: subject.pins[name] for name in names}))
    theirs = " ".join(f"{name}=={subject.pins[name]}" for name in culprits)
    ours = " ".join(f"{name}=={of_the_day[name]}" for name in culprits if name in of_the_day)
    mend = f"uv pip install {ours}"
    cause = Cause(
        kind=Kind.BAD_ENVIRONMENT,
        summary=(
            f"With {code(theirs)} the script {how_it_ended(subject.failure)}. "
            f"With {code(ours)}, as of the release's own day, it passes."
        ),
        evidence=(failure_evidence(subject.failure, f"With {code(theirs)}"),),
        next_step=f"The reporter can install {code(ours)}; the release may need a tighter bound.",
        commands="\n".join(
            [commands({f"with {theirs}": subject.script}), mend, commands({f"with {ours}": subject.script})]
        ),
    )
    return ExperimentResult(
        cause=cause, entries=(LabelledTrial(f"with {code(ours)}", result="passes", runs=CONFIRMATIONS),)
    )


def _shows(subject: Subject, pins: Mapping[str, str]) -> bool:
    try:
        with subject.runner_with(pins) as (runner, _):
            return replace(subject, runner=runner).read(subject.trial) is Reading.SHOWN
    except Unresolvable:
        return False
