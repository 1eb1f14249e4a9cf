"""Do the controls that the report mentions take the symptom away, and how does their IR differ?"""

from repro_runners.matching.divergence import Differ
from repro_runners.matching.statements import statements_of
from repro_runners.model import Evidence, Reading, Trial, code
from repro_runners.scripts.alternatives import alternatives
from repro_runners.symptoms import DisagreesWithReference
from repro_runners.trials.watching import with_passes

from .result import NOTHING, ExperimentResult, LabelledTrial
from .subject import Subject
from .workarounds import effect_of

_MAX_TRIED, _MAX_TOLD = 6, 2


def own_controls(subject: Subject) -> ExperimentResult:
    """Any change takes a quoted output away, so this needs a failure or a reference."""
    if not (subject.failure or isinstance(subject.symptom, DisagreesWithReference)):
        return NOTHING
    found = alternatives(subject.script, subject.claim.text, subject.toolchain)[:_MAX_TRIED]
    trials = {str(one): subject.trial.running(one.script) for one in found if one.script != subject.script}
    readings = dict(zip(trials, subject.read_all(list(trials.values())), strict=True))
    compiled = [label for label, trial in trials.items() if subject.run(trial).steps[-1].used_compiler]
    curing = [label for label in compiled if readings[label] is Reading.ABSENT][:_MAX_TOLD]
    effects = {label: effect_of(subject, trials[label]) for label in curing if subject.cures(trials[label])}
    unmoved = {label: "no change" for label, reading in readings.items() if reading is Reading.SHOWN}
    return ExperimentResult(
        entries=tuple(LabelledTrial(label, trials[label], result) for label, result in (effects | unmoved).items()),
        remarks=tuple(f"A control from the report: it {effect} {label}." for label, effect in effects.items()),
        evidence=tuple(item for label in list(effects)[:1] for item in ir_beside(subject, trials[label], label)),
        neighbours=tuple(trials[label].script for label in effects),
    )


def ir_beside(subject: Subject, control: Trial, label: str) -> list[Evidence]:
    """Where the failing run's last IR differs from the control's at the same point."""
    differ, sides = Differ(subject.toolchain), f"the control {label} (-), and as reported (+)"
    failing, cured = (
        with_passes(trial, subject.run, subject.toolchain).steps[-1] for trial in (subject.trial, control)
    )
    outer = [run for run in failing.passes if run.before and not (run.is_nested or run.is_pipeline)]
    last = next((run for run in reversed(outer) if run.before != run.after), None)
    outer = outer[: outer.index(last) + 1] if last else outer
    same = [run for run in cured.passes if outer and run.name == outer[-1].name and run.before and not run.is_nested]
    if same:
        count = sum(run.name == outer[-1].name for run in outer)
        old, new = (statements_of(run.before or "") for run in (same[min(count, len(same)) - 1], outer[-1]))
        if found := differ.diff(f"The IR given to {code(outer[-1].name)}", old, new):
            return [found.evidence(sides)]
    return [found.evidence(sides)] if (found := differ.first_divergence(cured.stages, failing.stages, set())) else []
