"""Which of the lines that read a flag is responsible?"""

import contextlib
from dataclasses import dataclass

from repro_runners.experiments.subject import Subject
from repro_runners.model import Reading, Trial, Watch, code
from repro_runners.scripts.switching import Switch
from repro_runners.search.minimise import minimise
from repro_runners.trials.runner import BudgetSpent


@dataclass(frozen=True)
class Reads:
    sites: tuple[str, ...] = ()
    count: int = 0
    """Of all the places that read the flag."""

    @property
    def sentence(self) -> str:
        if not self.sites:
            return ""
        places = " and ".join(map(code, self.sites))
        if self.count == len(self.sites):
            return f" The flag is read at {places}."
        verb = "matters" if len(self.sites) == 1 else "matter"
        proof = "with the flag on there alone, the symptom still shows"
        return f" Of the {self.count} places that read the flag, only {places} {verb}: {proof}."


def responsible_reads(subject: Subject, trial: Trial, switches: list[Switch]) -> Reads:
    """The fewest reads that must see the flag for `trial` to show the symptom; none where that cannot be measured."""
    prefix, flag = subject.toolchain.switches.config_prefix, switches[0].name
    if len(switches) > 1 or not prefix or not flag.startswith(prefix) or subject.shown_in is not None:
        return Reads()

    def on_at(sites: list[str] | None) -> Trial:
        return trial.watching(Watch(flag=flag, flag_sites=None if sites is None else tuple(sites)))

    def shows(sites: list[str] | None) -> bool:
        return subject.read(on_at(sites)) is Reading.SHOWN

    with contextlib.suppress(BudgetSpent):  # the cause is known by now, and must not be lost for a detail
        everywhere, _ = subject.runner.run_all([on_at(None), on_at([])])
        sites = list(everywhere.steps[-1].flag_reads)
        # If it shows with every read turned off, the flag acts through something that the probe cannot follow.
        if sites and shows(None) and not shows([]):
            return Reads(tuple(minimise(sites, shows)), len(sites))
    return Reads()
