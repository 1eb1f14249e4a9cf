"""Does it pass without a debug switch, and fail with it?"""

from ..compare.divergence import Differ
from ..compare.failures import failure_evidence, failure_site, is_own_check, outcome
from ..diagnosis.baseline import AS_REPORTED
from ..model import Cause, Evidence, Kind, Reading, Trial, code
from ..scripts.by_hand import commands
from ..scripts.switching import Switch, joined, switches_in, turn_off, without
from ..search.minimise import minimise
from ..toolchains import Role
from .case import Case
from .flag_reads import responsible_reads


def switch_crashes(case: Case) -> Cause | None:
    failure = case.failure
    if failure is None:
        return None
    wrong_value = is_own_check(failure)
    # A switch that changes code by design may change a value too, and may turn on the script's own assertions.
    roles = (Role.OBSERVES, Role.ANNOTATES) if wrong_value else (Role.OBSERVES, Role.ANNOTATES, Role.DEBUGS)
    own = switches_in(case.script, case.toolchain)
    for count in range(1, len(roles) + 1):  # with `debug=True` and a dump flag, the dump flag is the suspect
        suspects = [switch for switch in own if switch.role in roles[:count]]
        if suspects and case.read(_without(case, suspects)) is Reading.ABSENT:
            break
    else:
        if suspects and case.read(_without(case, suspects)) is Reading.SHOWN:
            case.lab.tabulate(f"without {code(joined(suspects))}", _without(case, suspects))
        return None

    def only(kept: list[Switch]) -> Trial:
        return _without(case, [switch for switch in suspects if switch not in kept])

    smallest = minimise(suspects, lambda kept: case.read(only(kept)) is Reading.SHOWN)
    on, off, name = only(smallest), only([]), code(joined(smallest))
    if not case.cures(off, against=on):
        return None
    case.lab.tabulate(AS_REPORTED if on == case.trial else f"with only {name}", on)
    case.lab.tabulate(f"without {name}", off)
    case.testify("failure", on.script, without(smallest))
    reads = responsible_reads(case, on, smallest, lambda trial: case.read(trial) is Reading.SHOWN)
    site = failure_site(failure) or next(iter(reads.sites), None)
    effect = (
        "changes a result that it should leave alone"
        if wrong_value
        else f"breaks a script that otherwise passes: it {outcome(failure)}"
    )
    return Cause(
        kind=Kind.FLAG_CHANGES_IR if wrong_value else Kind.FLAG_CRASHES,
        summary=f"{name} {effect}.{reads.sentence}",
        switch=joined(smallest),
        site=site,
        evidence=(*(_changed_ir(case, on, off) if wrong_value else ()), failure_evidence(failure, "With the switch")),
        next_step=f"Look at what {name} turns on" + (f", starting at {code(site)}." if site else "."),
        commands=commands({f"with {name}": on.script, "without": off.script}),
    )


def _changed_ir(case: Case, on: Trial, off: Trial) -> list[Evidence]:
    plain, with_it = (run.steps[-1].stages for run in case.lab.run_all([off, on]))
    found = Differ(case.toolchain).first_divergence(plain, with_it, case.unsteady_stages(off))
    return [found.evidence("without (-) and with (+) the switch")] if found else []


def _without(case: Case, switches: list[Switch]) -> Trial:
    return case.trial.running(turn_off(case.script, switches, case.toolchain))
