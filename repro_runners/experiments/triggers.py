"""Which of the knobs that a maintainer tries first makes it go away? That is a trigger, not a cause."""

from ..model import Reading, Script, code
from ..scripts.switching import switches_in, turn_knob, turn_off
from ..toolchains import Role
from .case import Case

_MAX_TRIGGERS = 2


def note_triggers(case: Case) -> None:
    if not case.failure and not (case.seen and case.is_about_values):
        return
    changes: dict[str, Script] = {}
    for switch in switches_in(case.script, case.toolchain):
        if switch.role in (Role.TUNES, Role.DEBUGS) and (case.failure or switch.role is Role.TUNES):
            changes[f"without {code(switch)}"] = turn_off(case.script, [switch], case.toolchain)
    for knob in case.toolchain.workarounds:
        changes[f"with {code(knob)}"] = turn_knob(case.script, knob, case.toolchain)
    labels = {script.model_dump_json(): label for label, script in reversed(changes.items()) if script != case.script}
    trials = {label: case.trial.running(changes[label]) for label in changes if label in labels.values()}
    for label, trial in trials.items():
        case.lab.name(label, trial)
    readings = dict(zip(trials, case.read_all(list(trials.values())), strict=True))
    helping = [label for label, reading in readings.items() if reading is Reading.ABSENT][:_MAX_TRIGGERS]
    for label in helping:
        if case.cures(trials[label]):
            effect = "passes" if case.failure else "prints something else"
            case.lab.tabulate(label, trials[label], effect)
            case.triggers.append(label.partition(" ")[2].strip("`"))
            case.remarks.append(f"Trigger, not a cause: {label} it {effect}.")
    if unmoved := [label for label, reading in readings.items() if reading is Reading.SHOWN]:
        case.lab.add_row(", ".join(unmoved[:4]).replace(", with `", ", `"), "no change with any", len(unmoved[:4]))
