"""Does a switch that should only add line information change the code around it?"""

from dataclasses import replace

from repro_runners.experiments.result import NOTHING, Absence, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import Setup
from repro_runners.model import Cause, Complaint, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import joined, switches_in, without
from repro_runners.symptoms import LineInfoChangesCode
from repro_runners.symptoms.ir_differs import changed_lines
from repro_runners.toolchains import Role

_ABOUT = frozenset({Complaint.CHANGES_CODE})


def line_info_changes_code(setup: Setup) -> ExperimentResult:
    for script in setup.steps_alone():
        if switches := [switch for switch in switches_in(script, setup.toolchain) if switch.role is Role.ANNOTATES]:
            break
    else:
        return NOTHING
    symptom, name = LineInfoChangesCode(toolchain=setup.toolchain, control=without(switches)), code(joined(switches))
    subject = setup.showing(symptom, setup.trial.running(script))
    on, off = symptom.trials(subject.trial)
    if subject.read(on) is Reading.ABSENT:
        return ExperimentResult(
            absence=Absence(_ABOUT, f"{name} adds line information, and changes nothing else.", needs_launch=False),
            entries=(LabelledTrial(f"without {name}", off, "same code, less the line information"),),
        )
    if not subject.is_steady() or not (divergence := symptom.divergence(on, setup.run)):
        return NOTHING
    cause = Cause(
        kind=Kind.FLAG_CHANGES_IR,
        summary=f"{name} should only add line information, and it changes the compiled code too.",
        switch=joined(switches),
        evidence=(divergence.evidence("without (-) and with (+) the switch, line information left out"),),
        next_step=f"Check what else the compiler turns on for {name}.",
        commands=commands({f"with {name}": setup.showing_ir(on.script), "without": setup.showing_ir(off.script)}),
    )
    return ExperimentResult(
        cause=cause,
        symptom=replace(symptom, stage=divergence.stage, hunk=divergence.hunk),
        trial=on,
        oddity=Oddity(_ABOUT, tuple(changed_lines(divergence.hunk, "+"))),
        entries=(LabelledTrial(f"without {name}", off, f"{code(divergence.stage)} differs"),),
    )
