"""The whole path for one report, from its text to the findings."""

from collections.abc import Callable
from pathlib import Path

from bot.fetch.checkout import Checkout
from bot.fetch.downloads import Downloader
from bot.fetch.source_trees import NoSource, SourceTrees
from bot.intake import Refusal, Report
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Attachment, Findings, GpuUse, Job, Outcome
from repro_runners.settings import RunnerSettings

from .linked_files import read_with_links
from .runner import LocalRunner, Runner

_MAX_SOURCE_TREES = 3


def triage(
    report: Report,
    settings: RunnerSettings,
    progress: Callable[[str], None] = lambda _: None,
    downloader: Downloader | None = None,
    checkout: Path | None = None,
    runner: Runner | None = None,
    dumps: bool = False,
) -> Findings:
    """Blocks until there is a verdict. Raises RunnerError only if the machinery itself fails."""
    downloader = downloader or Downloader()
    runner = runner or LocalRunner(settings)
    repro = read_with_links(report, settings, downloader, runner, progress)
    if isinstance(repro, Refusal):
        return Findings(verdict=repro.verdict, reason=repro.reason)
    sources = SourceTrees(Checkout(checkout) if checkout else None, report.repository, downloader)
    if repro.commit and sources.checkout and (built := sources.checkout.day_of(repro.commit)):
        repro = repro.model_copy(update={"date": built})
    gpu: GpuUse = "never" if not report.may_use_gpu else "always" if report.overrides.gpu else "if-needed"
    outcome = runner.run(Job(repro=repro, gpu=gpu, dumps=dumps), progress)
    # Which commit a build is from is known only once it is installed.
    for _ in range(_MAX_SOURCE_TREES):
        if (tree := outcome.source) is None:
            break
        try:
            digest = BlobStore(settings.blobs_dir).put(sources.archive(tree))
        except NoSource as problem:
            return _findings(outcome).model_copy(update={"reason": f"{outcome.findings.reason} {problem}"})
        attachments = (*repro.attachments, Attachment(name=tree.attachment_name, sha256=digest))
        repro = repro.model_copy(update={"attachments": attachments})
        outcome = runner.run(Job(repro=repro, gpu=gpu, dumps=dumps), progress)
    return _findings(outcome)


def _findings(outcome: Outcome) -> Findings:
    """A runner may name only a file that it has sent."""
    return outcome.findings.model_copy(update={"dossier": outcome.artifacts[0].sha256 if outcome.artifacts else None})
