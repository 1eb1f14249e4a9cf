"""Does one of the reporter's variables break any program? Then the script and its frames say nothing."""

from dataclasses import replace

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import failure_evidence, gist, how_it_ended, is_own_check
from repro_runners.model import Cause, Kind, Reading, Script, StepResult, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import switches_in, turn_on, without
from repro_runners.toolchains import Role

_MOST_SWITCHES = 4


def switch_breaks_all(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or is_own_check(failure):
        return NOTHING
    own = switches_in(subject.script, subject.toolchain)
    good = subject.trial.running(Script.of(subject.toolchain.runtime.warm_up))
    for switch in [one for one in own if one.role is Role.TUNES and one.form == "variable"][:_MOST_SWITCHES]:
        off, broken = subject.without([switch]), good.running(turn_on(good.script, [switch]))
        if subject.read(off) is not Reading.ABSENT or _said(subject.run(broken).steps[-1]) != _said(failure):
            continue
        if not (subject.run(good).steps[-1].passed and subject.cures(off)):
            continue
        name = code(switch)
        cause = Cause(
            kind=Kind.FLAG_CRASHES,
            summary=f"With {name} even a program that is known to be good {how_it_ended(failure)}. Without it the "
            "script passes.",
            switch=str(switch),
            evidence=(failure_evidence(failure, "With the switch"),),
            commands=commands({f"with {name}": subject.script, "without": off.script}),
        )
        entries = LabelledTrial(f"without {name}", off), LabelledTrial(f"a known-good program with {name}", broken)
        symptom = replace(subject.symptom, control=without([switch]))
        return ExperimentResult(cause=cause, symptom=symptom, entries=entries)
    return NOTHING


def _said(result: StepResult) -> tuple[str, str]:
    return result.ending, gist(str(result.error).partition("\n")[0]) if result.error else result.detail
