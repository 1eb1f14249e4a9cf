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

    @property
    def sentence(self) -> str:
        places = " and ".join(map(code, self.sites))
        return f" Turning it on only where {places} read{'s' * (len(self.sites) == 1)} it is enough." if places else ""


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
            return Reads(tuple(minimise(sites, shows)))
    return Reads()
