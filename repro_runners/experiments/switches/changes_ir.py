"""Does a switch that should only print change what is compiled?"""

from dataclasses import replace

from repro_runners.experiments.result import NOTHING, Absence, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import CONFIRMATIONS, Setup
from repro_runners.matching.divergence import Differ
from repro_runners.model import Cause, Complaint, Kind, Reading, Script, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import Switch, joined, observers_in, sweep, turn_off, turn_on, without
from repro_runners.search.minimise import minimise
from repro_runners.symptoms import IrDiffers
from repro_runners.symptoms.ir_differs import changed_lines
from repro_runners.trials.controls import placebo

from .flag_reads import responsible_reads

_MAX_STEPS = 4
_ABOUT = frozenset({Complaint.CHANGES_CODE})


def own_switch_changes_ir(setup: Setup) -> ExperimentResult:
    result = NOTHING
    for script in setup.steps_alone()[:_MAX_STEPS]:
        if own := observers_in(script, setup.toolchain):
            result = _compare(setup, script, own, are_reporters=True)
            if not result.absence:
                break
    return result


def other_switch_changes_ir(setup: Setup) -> ExperimentResult:
    """Tries the flags that the reporter did not."""
    script, own = setup.steps_alone()[-1], observers_in(setup.script, setup.toolchain)
    others = [
        switch
        for switch in sweep(setup.toolchain)
        if switch not in own and (switch.is_item or switch.name not in {used.name for used in own})
    ]
    result = _compare(setup, script, others, are_reporters=False) if others else NOTHING
    # A report that has dump flags of its own is not about these.
    return replace(result, oddity=Oddity(frozenset(), is_provoked=True)) if own and result.oddity else result


def _compare(setup: Setup, script: Script, suspects: list[Switch], are_reporters: bool) -> ExperimentResult:
    """The script's IR with no observing switch, against its IR with some of `suspects`."""
    toolchain, own = setup.toolchain, observers_in(script, setup.toolchain)

    def only(kept: list[Switch]) -> Trial:
        stripped = turn_off(script, [switch for switch in own if switch not in kept], toolchain)
        return setup.trial.running(turn_on(stripped, [switch for switch in kept if switch not in own]))

    any_difference = setup.showing(IrDiffers(toolchain=toolchain, control=without(suspects)), only(suspects))
    sides = [only(suspects), only([])]
    with_them, plain = (run.steps[-1].stages for run in setup.runner.run_all(sides))
    if len(suspects) == 1 and Differ(toolchain).first_divergence(plain, with_them, set()):
        setup.runner.repeat(sides, CONFIRMATIONS, beside=[placebo(only([]), toolchain)])
    reading = any_difference.read(only(suspects))
    if reading is Reading.ABSENT:
        label = code(joined(suspects)) if are_reporters else f"{len(suspects)} more dump flags"
        absence = Absence(_ABOUT, f"The IR is the same with and without {label}.", needs_launch=False)
        entry = LabelledTrial(f"with {label}", only(suspects), "same IR as with no flag")
        return ExperimentResult(entries=(entry,), absence=absence if are_reporters else None)
    if reading is Reading.OTHER:
        return NOTHING
    smallest = minimise(suspects, lambda kept: any_difference.read(only(kept)) is Reading.SHOWN)
    on, off, name = only(smallest), only([]), code(joined(smallest))
    symptom = IrDiffers(toolchain=toolchain, control=without(smallest))
    if not (divergence := symptom.divergence(on, setup.run)):
        return NOTHING
    subject = setup.showing(replace(symptom, stage=divergence.stage, hunk=divergence.hunk), on)
    if not subject.is_steady():
        return NOTHING
    reads = responsible_reads(subject, on, smallest)
    site = next(iter(reads.sites), None)
    cause = Cause(
        kind=Kind.FLAG_CHANGES_IR,
        summary=f"{name} changes the IR that it should only print.{reads.sentence}",
        switch=joined(smallest),
        site=site,
        evidence=(divergence.evidence("without (-) and with (+) the switch"),),
        next_step=f"Look for a side effect of the printing{' there' if site else ''}.",
        commands=commands({f"with {name}": setup.showing_ir(on.script), "without": setup.showing_ir(off.script)}),
    )
    return ExperimentResult(
        cause=cause,
        symptom=subject.symptom,
        trial=on,
        oddity=Oddity(_ABOUT, tuple(changed_lines(divergence.hunk, "+")), are_reporters, is_provoked=not are_reporters),
        entries=(
            LabelledTrial(f"without {name}", off, "same IR each time"),
            LabelledTrial(f"with {name}", on, f"{code(divergence.stage)} differs"),
        ),
    )
