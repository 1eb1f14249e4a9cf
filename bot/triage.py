"""The whole path for one report, from its text to the findings."""

from collections.abc import Callable
from pathlib import Path

from repro_runners.investigate import investigate
from repro_runners.model import Findings, Job
from repro_runners.settings import RunnerSettings

from .downloads import Downloader
from .intake import Refusal, Report
from .linked_files import read_with_links


def triage(
    report: Report,
    settings: RunnerSettings,
    progress: Callable[[str], None] = lambda _: None,
    downloader: Downloader | None = None,
    checkout: Path | None = None,
) -> Findings:
    """Blocks until there is a verdict. Raises RunnerError only if the machinery itself fails."""
    repro = read_with_links(report, settings, downloader or Downloader())
    if isinstance(repro, Refusal):
        return Findings(verdict=repro.verdict, reason=repro.reason)
    return investigate(Job(repro=repro), settings, progress).findings
