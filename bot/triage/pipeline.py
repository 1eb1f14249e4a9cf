"""The whole path for one report, from its text to the findings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bot.fetch.checkout import Checkout
from bot.fetch.downloads import Downloader
from bot.fetch.source_trees import NoSource, SourceTrees
from bot.intake import Refusal, Report
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Attachment, CommitSource, Findings, GpuUse, Job, Outcome, Progress, Repro
from repro_runners.settings import RunnerSettings

from .from_source.on_commits import CommitAccess, OnCommits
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
    commits: CommitAccess | None = None,
    in_tree: Callable[[Repro], tuple[Repro, Runner]] | None = None,
) -> Findings:
    """Blocks until there is a verdict. Raises RunnerError only if the machinery itself fails.

    `in_tree` gives the repro and the runner for a working tree, which is then the only build that is run.
    """
    downloader = downloader or Downloader()
    runner = runner or LocalRunner(settings)
    repro = read_with_links(report, settings, downloader, runner, progress)
    if isinstance(repro, Refusal):
        return Findings(verdict=repro.verdict, reason=repro.reason, question=repro.question)
    clone = Checkout(checkout) if checkout else None
    if repro.commit and clone and (built := clone.day_of(repro.commit)):
        repro = repro.model_copy(update={"date": built})
    gpu: GpuUse = "never" if not report.may_use_gpu else "always" if report.overrides.gpu else "if-needed"
    sources = SourceTrees(clone, report.repository, downloader)
    repro, runner = in_tree(repro) if in_tree else (repro, runner)
    diagnose = _Diagnoser(runner, sources, BlobStore(settings.blobs_dir), gpu, dumps, progress)
    commits = CommitAccess(lambda: clone) if clone else commits
    if in_tree or not (commits or report.overrides.commit):
        return diagnose(repro, None).findings
    on_commits = OnCommits(repro, commits or CommitAccess(_no_repository), settings, diagnose)
    return on_commits.demanded(report.overrides.commit) if report.overrides.commit else on_commits.as_reported()


def _no_repository() -> Checkout:
    raise NoSource("Give the project's repository with `--checkout`.")


@dataclass(frozen=True)
class _Diagnoser:
    runner: Runner
    sources: SourceTrees
    blobs: BlobStore
    gpu: GpuUse
    dumps: bool
    progress: Progress

    def __call__(self, repro: Repro, commit: CommitSource | None) -> Outcome:
        outcome = self._run(repro, commit)
        # Which commit a release is from is known only once it is installed.
        for _ in range(_MAX_SOURCE_TREES):
            if (tree := outcome.source) is None:
                break
            try:
                digest = self.blobs.put(self.sources.archive(tree))
            except NoSource as problem:
                return _with_findings(outcome, reason=f"{outcome.findings.reason} {problem}")
            attachments = (*repro.attachments, Attachment(name=tree.attachment_name, sha256=digest))
            repro = repro.model_copy(update={"attachments": attachments})
            outcome = self._run(repro, commit)
        return outcome

    def _run(self, repro: Repro, commit: CommitSource | None) -> Outcome:
        outcome = self.runner.run(Job(repro=repro, gpu=self.gpu, dumps=self.dumps, commit=commit), self.progress)
        # A runner may name only a file that it has sent, and no commit but the one that it was given.
        witness = outcome.findings.witness
        kept = commit.model_copy(update={"whole": ()}) if commit else None
        return _with_findings(
            outcome,
            dossier=outcome.artifacts[0].sha256 if outcome.artifacts else None,
            witness=witness.model_copy(update={"commit": kept}) if witness else None,
        )


def _with_findings(outcome: Outcome, **fields: object) -> Outcome:
    return outcome.model_copy(update={"findings": outcome.findings.model_copy(update=fields)})
