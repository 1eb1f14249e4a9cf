"""Does a used cache bring the symptom on, and an empty or disabled one cure it?"""

from dataclasses import replace

from repro_runners.experiments.contrast import contrast, output_diff
from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import Setup, Subject
from repro_runners.matching.failures import failure_evidence, how_it_ended
from repro_runners.model import Cause, Complaint, Control, Evidence, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import Switch, joined, observers_in, switches_in, without
from repro_runners.symptoms import HidesFailure, OutputDiffers, ServesOldCode
from repro_runners.toolchains import Role
from repro_runners.trials.obstacles import hard_obstacle, incomplete_script

from .leftovers import as_typed, left_by_earlier_steps, leftover_cause

_FROM_EMPTY = Control(from_empty=True)
_EMPTIED = "each run from empty caches"


def cache_brings_failure(subject: Subject) -> ExperimentResult:
    entries: list[LabelledTrial] = []
    empty = subject.trial.from_empty()
    if left_by_earlier_steps(subject):
        if subject.cures(empty):
            result, evidence = contrast(subject, empty, "what the earlier run left", "a fresh start")
            is_steady = subject.shown_in is None
            cause = leftover_cause(subject, evidence, lambda one: is_steady and subject.read(one) is Reading.ABSENT)
            symptom = replace(subject.symptom, control=_FROM_EMPTY)
            return ExperimentResult(cause=cause, symptom=symptom, entries=(LabelledTrial(_EMPTIED, empty, result),))
        entries += [LabelledTrial(_EMPTIED, empty, "no change")] if subject.read(empty) is Reading.SHOWN else []
    if caching := _caching(subject):
        off, name = subject.without(caching), code(joined(caching))
        if subject.cures(off):
            # A failure in a run that has written nothing is a refusal to cache, not a stale entry.
            if not _written(subject):
                return ExperimentResult(entries=tuple(entries), remarks=(f"Workaround: it passes without {name}.",))
            result, evidence = contrast(subject, off, "caching on", "caching off")
            return ExperimentResult(
                cause=_wrong_entry(subject, caching, evidence),
                symptom=replace(subject.symptom, control=without(caching)),
                entries=(*entries, LabelledTrial(f"without {name}", off, result)),
            )
        entries += [LabelledTrial(f"without {name}", off, "no change")] if subject.read(off) is Reading.SHOWN else []
    return ExperimentResult(entries=tuple(entries))


def cache_changes_output(setup: Setup) -> ExperimentResult:
    """A script of one step is run a second time, since the report may have left that unsaid."""
    is_as_reported = len(setup.script.python_steps) > 1
    if not is_as_reported and _written(setup):
        setup = replace(setup, trial=setup.trial.running(setup.script.twice()))
    if not left_by_earlier_steps(setup):
        return NOTHING
    trial, symptom = setup.trial, OutputDiffers(toolchain=setup.toolchain, control=_FROM_EMPTY)
    subject, empty = setup.showing(symptom), trial.from_empty()
    if not subject.is_steady():
        is_same = subject.read(trial) is Reading.ABSENT
        return (
            ExperimentResult(entries=(LabelledTrial(_EMPTIED, empty, "no change"),))
            if is_same
            else _hidden_failure(setup)
        )
    ours, controls = symptom.difference(trial, setup.run)
    evidence = (output_diff(ours, controls, "a used cache", "empty caches"),)
    cause = leftover_cause(subject, evidence, lambda one: subject.read(one) is Reading.ABSENT)
    about = {Complaint.SECOND_RUN, Complaint.REBUILT}
    about |= {Complaint.WRONG_RESULT, Complaint.CHANGES_CODE} if ours else set()
    # Any verbose log is a little shorter on a warm cache, which is no reason to think that the reporter had one.
    lines = setup.run(empty).steps[-1].output.count("\n")
    is_slight = not is_as_reported and observers_in(setup.script, setup.toolchain) and 2 * len(controls) < lines
    about |= {Complaint.MISSING_OUTPUT} if controls and not is_slight else set()
    is_strong = is_as_reported and cause.kind is Kind.STALE_CACHE and not observers_in(setup.script, setup.toolchain)
    return ExperimentResult(
        cause=cause,
        symptom=symptom,
        trial=trial,
        oddity=Oddity(about, tuple(ours), is_strong, lacking=tuple(controls)),
        entries=(LabelledTrial(_EMPTIED, empty, "other output"),),
    )


def cache_serves_old_code(setup: Setup) -> ExperimentResult:
    """Where kernels are not launched, a stale one changes no output. Nor does a library that is only built."""
    may_be_unseen = setup.baseline.steps[-1].skipped_launch or setup.toolchain.caches.bypass
    if not (may_be_unseen and left_by_earlier_steps(setup)):
        return NOTHING
    symptom = ServesOldCode(toolchain=setup.toolchain, control=_FROM_EMPTY)
    subject = setup.showing(symptom)
    # Two runs will do, since it was seen directly that nothing is compiled, and a model takes long to compile.
    is_shown = subject.read(setup.trial) is Reading.SHOWN and set(subject.readings(setup.trial, 2)) == {Reading.SHOWN}
    if not (is_shown and (divergence := symptom.divergence(setup.trial, setup.run))):
        return NOTHING
    evidence = (divergence.evidence("from the cache (-), and from empty caches (+)"),)
    effect = "It compiles nothing; with that deleted in between, it compiles to other code."
    cause = leftover_cause(subject, evidence, lambda one: bool(setup.run(one).steps[-1].stages), effect)
    about = {Complaint.SECOND_RUN, Complaint.REBUILT, Complaint.WRONG_RESULT, Complaint.MISSING_OUTPUT}
    entry = LabelledTrial(_EMPTIED, setup.trial.from_empty(), f"{code(divergence.stage)} differs")
    return ExperimentResult(cause=cause, symptom=symptom, oddity=Oddity(about, is_strong=True), entries=(entry,))


def caching_changes_output(setup: Setup) -> ExperimentResult:
    """Within one run. Dumps are turned off, since a hit silences them by design."""
    plain = setup.without(observers_in(setup.script, setup.toolchain))
    if not (caching := _caching(setup)) or not _written(setup):
        return NOTHING
    symptom = OutputDiffers(toolchain=setup.toolchain, control=without(caching))
    subject = setup.showing(symptom, plain.running(plain.script.alone(plain.script.python_steps[-1])))
    label, off = f"without {code(joined(caching))}", symptom.control_of(subject.trial)
    if not subject.is_steady():
        return ExperimentResult(
            entries=((LabelledTrial(label, off, "no change"),) if subject.read(subject.trial) is Reading.ABSENT else ())
        )
    ours, controls = symptom.difference(subject.trial, setup.run)
    return ExperimentResult(
        cause=_wrong_entry(subject, caching, (output_diff(ours, controls, "caching on", "caching off"),)),
        symptom=symptom,
        trial=subject.trial,
        # A script may print where its cache is, so other output alone is no fault.
        oddity=Oddity({Complaint.WRONG_RESULT}, tuple(ours)),
        entries=(LabelledTrial(label, off, "other output"),),
    )


def _hidden_failure(setup: Setup) -> ExperimentResult:
    """Code that was cached without a check is still used once the check is turned on."""
    empty = setup.trial.from_empty()
    raised = setup.run(empty).steps[-1]
    if not raised.error or hard_obstacle(raised) or incomplete_script(raised):
        return NOTHING
    subject = setup.showing(HidesFailure(toolchain=setup.toolchain, control=_FROM_EMPTY, failure=raised))
    if not subject.is_steady():
        return NOTHING
    effect = f"With that deleted in between, it {how_it_ended(raised)}."
    evidence = (failure_evidence(raised, "With empty caches"),)
    cause = leftover_cause(subject, evidence, lambda one: subject.read(one) is Reading.ABSENT, effect)
    if cause.kind is not Kind.STALE_CACHE:  # the last step needs what an earlier one makes for it
        return NOTHING
    oddity = Oddity({Complaint.MISSING_OUTPUT, Complaint.SECOND_RUN, Complaint.REBUILT})
    return ExperimentResult(
        cause=cause, symptom=subject.symptom, oddity=oddity, entries=(LabelledTrial(_EMPTIED, empty),)
    )


def _caching(setup: Setup) -> list[Switch]:
    return [s for s in switches_in(setup.script, setup.toolchain) if s.role is Role.CACHES and s.form == "option"]


def _written(setup: Setup) -> list[str]:
    return sorted({path for step in setup.baseline.steps for path in step.written})


def _wrong_entry(setup: Setup, caching: list[Switch], evidence: tuple[Evidence, ...]) -> Cause:
    name, written = code(joined(caching)), "\n".join(map(as_typed, _written(setup)[:10]))
    return Cause(
        kind=Kind.STALE_CACHE,
        summary=f"It comes with caching, even when the run starts with an empty cache. Without {name} it is gone.",
        evidence=(*evidence, Evidence(title="Written by the run", text=written)),
        next_step=f"Clearing the cache does not help; dropping {name} does. Look at its key, and at how entries load.",
        commands=commands({"caching on": setup.script, "caching off": setup.without(caching).script}),
    )
