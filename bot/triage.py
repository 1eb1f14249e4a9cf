"""The whole path for one report, from its text to the findings."""

from collections.abc import Callable

from repro_runners.investigate import investigate
from repro_runners.model import Findings, Job
from repro_runners.settings import RunnerSettings

from .intake import Refusal, Report, read_report


def triage(report: Report, settings: RunnerSettings, progress: Callable[[str], None] = lambda _: None) -> Findings:
    """Blocks until there is a verdict. Raises RunnerError only if the machinery itself fails."""
    repro = read_report(report)
    if isinstance(repro, Refusal):
        return Findings(verdict=repro.verdict, reason=repro.reason)
    return investigate(Job(repro=repro), settings, progress).findings
