"""Does a switch that should only print change what is compiled?"""

import functools

from ..compare.divergence import Differ, Divergence
from ..model import Cause, Complaint, Kind, Observation, Script, Trial, code
from ..scripts.by_hand import commands
from ..scripts.switching import Switch, joined, sweep, switches_in, turn_off, turn_on, without
from ..search.minimise import minimise
from ..toolchains import Role
from .case import CONFIRMATIONS, Case
from .flag_reads import responsible_reads
from .line_info import line_info_changes_code

_MAX_STEPS = 4


def switch_changes_ir(case: Case) -> Cause | None:
    if case.failure:
        return None
    scripts = case.steps_alone()
    for script in scripts[:_MAX_STEPS]:
        own = [switch for switch in switches_in(script, case.toolchain) if switch.role is Role.OBSERVES]
        if cause := (_Comparison(case, script, own, own).cause() if own else None) or line_info_changes_code(
            case, script
        ):
            return cause
    return _sweep(case, scripts[-1])


def _sweep(case: Case, script: Script) -> Cause | None:
    """Tries the flags that the reporter did not. What that finds is the cause only of a report about changed code."""
    own = [switch for switch in switches_in(script, case.toolchain) if switch.role is Role.OBSERVES]
    others = [
        switch
        for switch in sweep(case.toolchain)
        if switch not in own and (switch.is_item or switch.name not in {used.name for used in own})
    ]
    cause = _Comparison(case, script, own, others).cause() if others else None
    if cause and (own or not case.complains_of(Complaint.CHANGES_CODE)):
        case.remarks.append(f"Apart from the report: {cause.summary}")
        case.witness = None
        return None
    return cause


class _Comparison:
    """One script's IR with no observing switch, against its IR with some of `suspects`."""

    def __init__(self, case: Case, script: Script, own: list[Switch], suspects: list[Switch]) -> None:
        self._case, self._script, self._own, self._suspects = case, script, own, suspects
        self._differ = Differ(case.toolchain)
        self._off = self._with([])
        self._plain, _ = case.lab.run_all([self._off, self._with(suspects)])

    @functools.cached_property
    def _unsteady(self) -> set[str]:
        """It costs a fresh process, so it waits until there is a difference to explain."""
        return self._case.unsteady_stages(self._off)

    def cause(self) -> Cause | None:
        lab, suspects = self._case.lab, self._suspects
        if not self._plain.steps[-1].stages:
            return None
        if not self._diverges(self._with(suspects)):
            result = lab.run(self._with(suspects)).steps[-1]
            if result.passed and not self._differ.first_divergence(self._plain.steps[-1].stages, result.stages, set()):
                label = code(joined(suspects)) if suspects == self._own else f"{len(suspects)} more dump flags"
                lab.tabulate(f"with {label}", self._with(suspects), "same IR as with no flag")
            return None
        smallest = minimise(suspects, lambda kept: self._diverges(self._with(kept)))
        on, name = self._with(smallest), code(joined(smallest))
        with_it, plain = lab.repeat([on, self._off], CONFIRMATIONS)
        divergence = self._divergence(with_it[0])
        if not divergence or not all(map(self._divergence, with_it)) or any(map(self._divergence, plain)):
            return None
        lab.tabulate(f"without {name}", self._off, "same IR each time")
        lab.tabulate(f"with {name}", on, f"{code(divergence.stage)} differs")
        self._case.testify("ir", on.script, without(smallest), divergence)
        reads = responsible_reads(self._case, on, smallest, self._diverges)
        site = next(iter(reads.sites), None)
        return Cause(
            kind=Kind.FLAG_CHANGES_IR,
            summary=f"{name} changes the IR that it should only print.{reads.sentence}",
            switch=joined(smallest),
            site=site,
            evidence=(divergence.evidence("without (-) and with (+) the switch"),),
            next_step=f"Look for a side effect of the printing{' there' * bool(site)}.",
            commands=commands(
                {f"with {name}": self._case.showing_ir(on.script), "without": self._case.showing_ir(self._off.script)}
            ),
        )

    def _with(self, kept: list[Switch]) -> Trial:
        script = turn_off(self._script, [switch for switch in self._own if switch not in kept], self._case.toolchain)
        return self._case.trial.running(turn_on(script, [switch for switch in kept if switch not in self._own]))

    def _diverges(self, trial: Trial) -> bool:
        return self._divergence(self._case.lab.run(trial)) is not None

    def _divergence(self, observation: Observation) -> Divergence | None:
        result = observation.steps[-1]
        stages = self._plain.steps[-1].stages
        found = self._differ.first_divergence(stages, result.stages, set()) if result.passed else None
        return (
            self._differ.first_divergence(stages, result.stages, self._unsteady) if found and self._unsteady else found
        )
