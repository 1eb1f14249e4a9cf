"""Tells a report about a compiler's older home from one about the package that took over."""

import re

from packaging.version import Version

from repro_runners.model import Repro
from repro_runners.toolchains import TOOLCHAINS, Toolchain


def predecessor(repro: Repro, text: str, repository: str | None) -> Toolchain | None:
    """The older one, if the report never names the newer and its tracker, its day or its version is the older's."""
    newer, tracker = TOOLCHAINS[repro.toolchain], (repository or "").lower()
    for older in TOOLCHAINS.values():
        successor = older.in_reports.successor
        if not successor or successor.name != newer.name or re.search(successor.signs, text):
            continue
        version = repro.versions.get(older.package)
        is_earlier = (repro.date and repro.date < successor.since) or (version and Version(version) < successor.beside)
        if tracker in older.repository.names or (is_earlier and tracker not in newer.repository.names):
            return older
    return None
