"""Which of the lines that read a flag is responsible?"""

from collections.abc import Callable
from dataclasses import dataclass

from ..model import Trial, Watch, code
from ..scripts.switching import Switch
from ..search.minimise import minimise
from .case import Case


@dataclass(frozen=True)
class Reads:
    sites: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        places = " and ".join(map(code, self.sites))
        return f" Turning it on only where {places} read{'s' * (len(self.sites) == 1)} it is enough." if places else ""


def responsible_reads(case: Case, trial: Trial, switches: list[Switch], shows: Callable[[Trial], bool]) -> Reads:
    """The fewest reads that must see the flag for `shows` to hold; none where that cannot be measured."""
    prefix, flag = case.toolchain.config_prefix, switches[0].name
    if len(switches) > 1 or not prefix or not flag.startswith(prefix) or case.shown_in is not None:
        return Reads()

    def on_at(sites: list[str] | None) -> Trial:
        return trial.watching(Watch(flag=flag, flag_sites=None if sites is None else tuple(sites)))

    everywhere, _ = case.lab.run_all([on_at(None), on_at([])])
    sites = list(everywhere.steps[-1].flag_reads)
    # If it shows with every read turned off, the flag acts through something that the probe cannot follow.
    if not sites or not shows(on_at(None)) or shows(on_at([])):
        return Reads()
    return Reads(tuple(minimise(sites, lambda kept: shows(on_at(kept)))))
