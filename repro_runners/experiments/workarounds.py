"""Which of the switches that a maintainer tries first makes it go away? That is a workaround, and no cause."""

from repro_runners.matching.failures import is_own_check
from repro_runners.matching.output import untimed
from repro_runners.matching.values import differing_lines
from repro_runners.model import Reading, Script, Trial, code
from repro_runners.scripts.switching import force_beside, switches_in, turn_off
from repro_runners.symptoms import DisagreesWithReference, Prints
from repro_runners.toolchains import Role
from repro_runners.trials.controls import reference_for

from .result import NOTHING, ExperimentResult, LabelledTrial
from .script_errors.at_run_time import is_about_values
from .subject import Subject
from .tiers import may_take_last_tier

_MAX_WORKAROUNDS = 2


def workarounds(subject: Subject) -> ExperimentResult:
    if not subject.failure and not is_about_values(subject):
        return NOTHING
    changes: dict[str, Script] = {}
    for switch in switches_in(subject.script, subject.toolchain):
        if switch.role in (Role.TUNES, Role.DEBUGS) and (subject.failure or switch.role is Role.TUNES):
            changes[f"without {code(switch)}"] = turn_off(subject.script, [switch], subject.toolchain)
    # More optimisation may only drop what a small script leaves unused, and a real program would use.
    optimising = set()
    for forced in subject.toolchain.switches.workarounds if may_take_last_tier(subject) else ():
        if f"without {code(forced)}" in changes:
            continue
        changes[label := f"with {code(forced)}"] = force_beside(subject.script, forced, subject.toolchain)
        optimising |= {label} if forced.value == "True" else set()
    labels = {
        script.model_dump_json(): label for label, script in reversed(changes.items()) if script != subject.script
    }
    trials = {label: subject.trial.running(changes[label]) for label in changes if label in labels.values()}
    readings = dict(zip(trials, subject.read_all(list(trials.values())), strict=True))
    # Without a launch, the values are those that the script started with.
    if not subject.failure or is_own_check(subject.failure):
        readings = {
            label: one for label, one in readings.items() if not subject.run(trials[label]).steps[-1].skipped_launch
        }
    if isinstance(subject.symptom, Prints):
        readings |= {label: Reading.SHOWN for label in readings if _only_respells(subject, trials[label])}
    helping = [label for label, reading in readings.items() if reading is Reading.ABSENT][:_MAX_WORKAROUNDS]
    helping = [label for label in helping if subject.cures(trials[label])]
    effects = {label: effect_of(subject, trials[label]) for label in helping}
    entries = [
        LabelledTrial(label, trial, effects.get(label), is_in_table=label in helping) for label, trial in trials.items()
    ]
    if unmoved := [label for label, reading in readings.items() if reading is Reading.SHOWN][:4]:
        hangs = subject.failure is not None and subject.failure.ending == "timeout"
        result = f"still running after {subject.trial.seconds:g} s" if hangs else "no change"
        entries.append(LabelledTrial("; ".join(unmoved), None, result, len(unmoved)))
    return ExperimentResult(
        entries=tuple(entries),
        remarks=tuple(
            f"{'It' if label in optimising else 'Workaround: it'} {effect} {label}."
            for label, effect in effects.items()
        ),
        triggers=tuple(label.partition(" ")[2].strip("`") for label in helping),
    )


def _only_respells(subject: Subject, changed: Trial) -> bool:
    """A wider type prints its name and more digits, which takes a quote away and cures nothing."""
    before, after = (untimed(subject.run(trial).steps[-1].stdout) for trial in (subject.trial, changed))
    return before != after and differing_lines(before, after) == []


def effect_of(subject: Subject, cured: Trial) -> str:
    if subject.failure:
        return "compiles" if subject.run(cured).steps[-1].skipped_launch else "passes"
    if isinstance(subject.symptom, DisagreesWithReference) and (
        reference := reference_for(cured.script, subject.toolchain)
    ):
        return f"prints the same as {reference.name}"
    return "stops printing that"
