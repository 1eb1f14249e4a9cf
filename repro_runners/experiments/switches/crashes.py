"""Does it pass without a debug switch, and fail with it?"""

from dataclasses import replace

from repro_runners.experiments.result import AS_REPORTED, NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Subject
from repro_runners.matching.bearing import failure_site
from repro_runners.matching.divergence import Differ
from repro_runners.matching.failures import failure_evidence, how_it_ended, is_own_check
from repro_runners.model import Cause, Evidence, Kind, Reading, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.switching import Switch, joined, switches_in, without
from repro_runners.search.minimise import minimise
from repro_runners.toolchains import Role
from repro_runners.trials.controls import unsteady_stages

from .flag_reads import responsible_reads


def switch_crashes(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None:
        return NOTHING
    wrong_value = is_own_check(failure)
    # A switch that changes code by design may change a value too, and may turn on the script's own assertions.
    roles = (Role.OBSERVES, Role.ANNOTATES) if wrong_value else (Role.OBSERVES, Role.ANNOTATES, Role.DEBUGS)
    own = switches_in(subject.script, subject.toolchain)
    for count in range(1, len(roles) + 1):  # with `debug=True` and a dump flag, the dump flag is the suspect
        suspects = [switch for switch in own if switch.role in roles[:count]]
        if suspects and subject.read(subject.without(suspects)) is Reading.ABSENT:
            break
    else:
        if suspects and subject.read(subject.without(suspects)) is Reading.SHOWN:
            return ExperimentResult(
                entries=(LabelledTrial(f"without {code(joined(suspects))}", subject.without(suspects)),)
            )
        return NOTHING

    def only(kept: list[Switch]) -> Trial:
        return subject.without([switch for switch in suspects if switch not in kept])

    smallest = minimise(suspects, lambda kept: subject.read(only(kept)) is Reading.SHOWN)
    on, off, name = only(smallest), only([]), code(joined(smallest))
    if not subject.cures(off, against=on):
        return NOTHING
    reads = responsible_reads(subject, on, smallest)
    site = failure_site(failure, subject.toolchain) or next(iter(reads.sites), None)
    effect = (
        "changes a result that it should leave alone"
        if wrong_value
        else f"breaks a script that otherwise passes: it {how_it_ended(failure)}"
    )
    cause = Cause(
        kind=Kind.FLAG_CHANGES_IR if wrong_value else Kind.FLAG_CRASHES,
        summary=f"{name} {effect}.{reads.sentence}",
        switch=joined(smallest),
        site=site,
        evidence=(
            *(_changed_ir(subject, on, off) if wrong_value else ()),
            failure_evidence(failure, "With the switch"),
        ),
        next_step=f"Look at what {name} turns on" + (f", starting at {code(site)}." if site else "."),
        commands=commands({f"with {name}": on.script, "without": off.script}),
    )
    entries = (
        LabelledTrial(AS_REPORTED if on == subject.trial else f"with only {name}", on),
        LabelledTrial(f"without {name}", off),
    )
    return ExperimentResult(
        cause=cause, symptom=replace(subject.symptom, control=without(smallest)), trial=on, entries=entries
    )


def _changed_ir(subject: Subject, on: Trial, off: Trial) -> list[Evidence]:
    plain, with_it = (run.steps[-1].stages for run in subject.runner.run_all([off, on]))
    found = Differ(subject.toolchain).first_divergence(
        plain, with_it, unsteady_stages(off, subject.run, subject.toolchain)
    )
    return [found.evidence("without (-) and with (+) the switch")] if found else []
