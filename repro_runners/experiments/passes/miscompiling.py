"""Which pass, left out, cures a wrong result?"""

import re
from dataclasses import replace

from repro_runners.experiments.contrast import contrast
from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.script_errors.at_run_time import is_about_values
from repro_runners.experiments.subject import Subject
from repro_runners.experiments.tiers import is_ruled_out
from repro_runners.matching.failures import failure_evidence
from repro_runners.model import Cause, Control, Kind, PassRun, Reading, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.symptoms import DisagreesWithReference, Fails, Prints, TakesOtherCourse
from repro_runners.trials.controls import reference_for
from repro_runners.trials.watching import watched, with_passes

from .showing import before_and_after

_MAX_PASSES, _MAX_BESIDE = 40, 4


def miscompiling_pass(subject: Subject) -> ExperimentResult:
    # Other output is not yet right output: a cure needs the script's own check, a reference or the expected values.
    has_reference = isinstance(subject.symptom, Fails | DisagreesWithReference | TakesOtherCourse)
    is_quote = isinstance(subject.symptom, Prints) and bool(subject.claim.expected)
    can_skip = any(layer.skip for layer in subject.toolchain.layers)
    if not (can_skip and (has_reference or is_quote) and is_about_values(subject)):
        return NOTHING
    if subject.read(watched(subject.trial, subject.toolchain)) is not Reading.SHOWN:
        return NOTHING
    passes = with_passes(subject.trial, subject.run, subject.toolchain).steps[-1].passes
    # Last first: leaving out an earlier pass often only starves the faulty one of its input.
    candidates = [run for run in _that_changed_ir(passes).values() if _may_cure(subject, run)][::-1][:_MAX_PASSES]
    tried: list[LabelledTrial] = []
    for start in range(0, len(candidates), subject.runner.parallel):
        batch = candidates[start : start + subject.runner.parallel]
        trials = [subject.skipping(run.name) for run in batch]
        subject.runner.run_all(trials)
        for run, trial in zip(batch, trials, strict=True):
            tried.append(LabelledTrial(f"without the pass {code(run.name)}", trial, is_in_table=False))
            is_right = has_reference or subject.prints_expected(subject.run(trial))
            if is_right and subject.cures(trial) and _was_left_out(subject, run, trial):
                earlier = candidates[candidates.index(run) + 1 :]
                return _several(subject, run, earlier, tried) or _found(subject, run, trial, tried)
    return ExperimentResult(entries=tuple(tried))


def _several(
    subject: Subject, found: PassRun, earlier: list[PassRun], tried: list[LabelledTrial]
) -> ExperimentResult | None:
    """Leaving out such a pass also takes its operation out of a fused kernel, which may be all that cures."""
    pattern = "|".join(layer.splits_kernels for layer in subject.toolchain.layers)
    others = [run for run in earlier if re.search(pattern, run.name) and re.search(pattern, found.name)][:_MAX_BESIDE]
    trials = {run.name: subject.skipping(run.name) for run in (found, *others)}
    subject.read_all(list(trials.values()))
    curing = [name for name, trial in trials.items() if subject.cures(trial)]
    if len(curing) < 2:
        return None
    names = ", ".join(map(code, curing))
    cause = Cause(
        kind=Kind.WRONG_RESULT,
        summary=f"The symptom is gone with any one of these left out: {names}. Each then runs as an eager operator, "
        "outside the generated kernel, so no one of them is singled out.",
        evidence=(failure_evidence(subject.failure),) if subject.failure else (),
        commands=commands({"as reported": subject.script, f"without {found.name}": trials[found.name].script}),
    )
    rows = (LabelledTrial(f"without the pass {code(name)}", trials[name], "gone") for name in curing)
    return ExperimentResult(cause=cause, entries=(*tried, *rows))


def _may_cure(subject: Subject, run: PassRun) -> bool:
    is_required = any(re.search(layer.required, run.name) for layer in subject.toolchain.layers)
    return not (is_required or is_ruled_out(subject, run.name))


def _was_left_out(subject: Subject, run: PassRun, without: Trial) -> bool:
    if not any(layer.may_ignore_skip for layer in subject.toolchain.layers):
        return True
    return run.name not in _that_changed_ir(with_passes(without, subject.run, subject.toolchain).steps[-1].passes)


def _that_changed_ir(passes: tuple[PassRun, ...]) -> dict[str, PassRun]:
    """By name, in order; without the pipelines, whose removal would cure much and name nothing."""
    changed = [run for run in passes if run.before and run.after and run.before != run.after and not run.is_pipeline]
    # Of a pass that is run on one function until nothing changes, the last run only tidies up.
    most = {(run.name, run.function): run for run in sorted(changed, key=_lines_changed)}
    return {run.name: most[run.name, run.function] if run.function else run for run in changed}


def _lines_changed(run: PassRun) -> int:
    return len(set((run.before or "").split("\n")) ^ set((run.after or "").split("\n")))


def _effect(subject: Subject) -> str:
    """A reference need not be right, nor be the side that the reporter takes for right."""
    if subject.failure:
        return "It passes"
    reference = None if isinstance(subject.symptom, Prints) else reference_for(subject.script, subject.toolchain)
    return f"It agrees with {reference.name}" if reference else "It prints what the report expects"


def _found(subject: Subject, run: PassRun, without: Trial, tried: list[LabelledTrial]) -> ExperimentResult:
    name = code(run.name)
    effect = _effect(subject)
    result, evidence = contrast(subject, without, "every pass", f"{name} left out")
    cause = Cause(
        kind=Kind.PASS_FAILURE,
        summary=f"{effect} with the pass {name} left out, and not with any later one left out instead.",
        pass_name=run.name,
        evidence=(*before_and_after(subject, run), *evidence),
        next_step=f"Check what {name} does to this IR.",
        commands=commands({"as reported": subject.script, f"without {name}": without.script}),
    )
    control = Control(skipping=run.name)
    symptom = replace(subject.symptom, control=control) if subject.failure else None
    return ExperimentResult(
        cause=cause, symptom=symptom, entries=(*tried, LabelledTrial(f"without the pass {name}", without, result))
    )
