"""Does a dump switch print nothing for the reporter's code, even with empty caches?"""

from repro_runners.experiments.result import Absence, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import Setup, Subject
from repro_runners.model import Cause, Complaint, Evidence, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import function_names
from repro_runners.scripts.switching import Switch, turn_off
from repro_runners.symptoms import Silent
from repro_runners.symptoms.silent import dumps_in

from .set_too_late import set_too_late

_MAX_SWITCHES = 8
_ABOUT = frozenset({Complaint.MISSING_OUTPUT})


def silent_switch(setup: Setup) -> ExperimentResult:
    toolchain, symptom = setup.toolchain, Silent(toolchain=setup.toolchain)
    dumps = [(script, switch) for script in setup.steps_alone() for switch in dumps_in(script, toolchain)]
    entries: list[LabelledTrial] = []
    for script, switch in dumps[:_MAX_SWITCHES]:
        others = [other for other in dumps_in(script, toolchain) if other != switch]
        subject = setup.showing(symptom, setup.trial.running(turn_off(script, others, toolchain)))
        readings, label = set(subject.readings(subject.trial, 2)), f"with {code(switch)}"
        added = symptom.added_lines(subject.trial, setup.run)
        if readings == {Reading.SHOWN}:
            said = f"{len(added)} lines, none about the script" if added else "prints nothing"
            facts = _facts(subject, switch, added)
            late = set_too_late(subject, (facts,))
            return ExperimentResult(
                cause=late.cause or _cause(subject, switch, facts),
                symptom=symptom,
                trial=subject.trial,
                # The everyday dumps print for any function. A rarer one may have nothing to say about this code.
                oddity=Oddity(
                    _ABOUT,
                    is_strong=switch.name in toolchain.switches.flags
                    and toolchain.switches.flags[switch.name].in_sweep,
                ),
                entries=(*entries, LabelledTrial(label, subject.trial, said), *late.entries),
            )
        if readings == {Reading.ABSENT}:
            entries.append(
                LabelledTrial(
                    label,
                    subject.trial,
                    f"prints {len(added)} line{'s' * (len(added) > 1)}" if added else "writes files",
                )
            )
    names = code(" ".join(dict.fromkeys(str(switch) for _, switch in dumps)))
    absence = Absence(_ABOUT, f"From empty caches, {names} does give output.", needs_launch=False)
    return ExperimentResult(entries=tuple(entries), absence=absence if dumps and len(entries) == len(dumps) else None)


def _facts(subject: Subject, switch: Switch, added: list[str]) -> Evidence:
    kernels = ", ".join(function_names(subject.script)[:50])
    counts = f"{switch} adds {len(added)} lines of output and no file" + (f"; none names {kernels}" if added else "")
    compiled = ", ".join(dict.fromkeys(stage.name for stage in subject.baseline.steps[-1].stages))
    facts = [counts, f"compiled in that run: {compiled}", *added[:4]]
    return Evidence(title="With the switch, against without", text="\n".join(line[:200] for line in facts))


def _cause(subject: Subject, switch: Switch, facts: Evidence) -> Cause:
    off = subject.symptom.control_of(subject.trial)
    return Cause(
        kind=Kind.FLAG_SILENT,
        summary=f"{code(switch)} prints nothing for this code, even with empty caches.",
        switch=str(switch),
        evidence=(facts,),
        next_step=f"Check whether the path that compiles this code reads {code(switch.name)} at all.",
        commands=commands({f"with {switch}": subject.script, "without": off.script}),
    )
