"""Which follow-up jobs to run, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.fetch.checkout import Checkout
from bot.triage.from_source.commit_sources import CommitSources
from bot.triage.runner import Runner
from repro_runners.environments import Builder
from repro_runners.environments.choice import published
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Comparison, Findings, History, Kind, Progress, Reading, Target
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from .commits import with_commits
from .job_sender import JobSender
from .pull_requests import compare

_NOT_THE_RELEASES = {
    Kind.BAD_ENVIRONMENT: "The releases were not searched: the fault comes with a dependency's version.",
    Kind.SCRIPT_ERROR: "The releases were not searched: the cause is in the script.",
}
_IN_THE_COMPILER = frozenset(Kind) - {
    *_NOT_THE_RELEASES,
    Kind.STALE_CACHE,
    Kind.FLAG_SILENT,
    Kind.FLAG_CHANGES_IR,
    Kind.OUTPUT_ELIMINATED,
}
_UNWITNESSED = "This symptom cannot be looked for in another build or a smaller script."


@dataclass(frozen=True)
class LaterJobs:
    settings: RunnerSettings
    runner: Runner

    def extend(
        self,
        findings: Findings,
        progress: Progress,
        *,
        history: bool,
        reduce: bool,
        checkout: Checkout | None = None,
        bisect: bool = True,
        suspects: bool = True,
    ) -> Iterator[Findings]:
        """The findings again after each answer. What they hold already is not asked twice."""
        sender = self._sender(findings, progress, checkout)
        if sender is None:
            update: dict[str, object] = {"history": History()} if history else {}
            if findings.verdict == "reproduced" and (history or reduce):
                update["remarks"] = (_UNWITNESSED, *findings.remarks)
            yield findings.model_copy(update=update)
            return
        if suspects and wants_suspects(findings):
            yield sender.adopt(sender.ask("locate").findings, "suspects", "touched", "remarks", "evidence")
        if history and findings.history is None:
            yield sender.update(history=_releases(sender))
        if history and bisect and sender.sources and sender.findings.history:
            yield sender.update(history=with_commits(sender, sender.findings.history, sender.sources))
        if reduce:
            reduced = sender.ask("reduce").findings
            yield sender.adopt(reduced, "reduced", "reduced_command", "regression_test", "remarks")

    def on_pull_request(
        self,
        findings: Findings,
        progress: Progress,
        checkout: Checkout,
        issue: int,
        base: str,
        head: str,
        *,
        by_maintainer: bool,
    ) -> Findings:
        sender = self._sender(findings, progress, checkout, by_maintainer)
        if sender is None or sender.sources is None:
            reason = _UNWITNESSED if findings.verdict == "reproduced" else "Its repro has not been seen to fail."
            comparison = Comparison(issue=issue, result="inconclusive", reason=f"{reason} {findings.reason}")
            return findings.model_copy(update={"comparison": comparison})
        return sender.update(comparison=compare(sender, sender.sources, issue, base, head))

    def recheck(self, findings: Findings, progress: Progress) -> Findings | None:
        """New findings if the latest release has changed the answer."""
        sender, latest = self._sender(findings, progress), findings.history.latest if findings.history else None
        if sender is None:
            return None
        before, now = latest.reading if latest else None, sender.look_for_symptom(Target(), confirm=True).reading
        if now in (before, Reading.OTHER):
            return None
        history, old = _releases(sender), findings.history
        if (
            old
            and old.came
            and history.came
            and (old.came.before, old.came.after) == (history.came.before, history.came.after)
        ):
            history = history.model_copy(update={"came": old.came, "first_bad_commit": old.first_bad_commit})
        return sender.update(history=history) if history.latest and history.latest.reading is now else None

    def latest_release(self, toolchain: str) -> str | None:
        releases = published(Builder(self.settings).releases(TOOLCHAINS[toolchain]))
        return str(releases[-1].version) if releases else None

    def has_files_of(self, findings: Findings) -> bool:
        """Attachments are kept in the cache, which forgets them."""
        blobs, witness = BlobStore(self.settings.blobs_dir), findings.witness
        attached = (
            [*witness.repro.attachments, *([witness.commit.packages] if witness.commit else [])] if witness else []
        )
        return all(blobs.read(attachment.sha256) is not None for attachment in attached)

    def _sender(
        self, findings: Findings, progress: Progress, checkout: Checkout | None = None, by_maintainer: bool = False
    ) -> JobSender | None:
        if (witness := findings.witness) is None:
            return None
        toolchain = TOOLCHAINS[witness.repro.toolchain]
        sources = CommitSources(checkout, toolchain, self.settings, by_maintainer) if checkout else None
        return JobSender(findings, witness, self.runner, progress, sources)


def wants_suspects(findings: Findings) -> bool:
    """Not for a hang, where each trial would wait out its limit, or for a symptom that one run cannot rule out."""
    witness = findings.witness
    if witness is None or witness.missed_in or (witness.failure and witness.failure.ending == "timeout"):
        return False
    if findings.touched is not None or not findings.causes:
        return False
    return findings.causes[0].kind in _IN_THE_COMPILER or _is_rejection(findings)


def _releases(sender: JobSender) -> History:
    causes = sender.findings.causes
    if causes and causes[0].kind in _NOT_THE_RELEASES and not _is_rejection(sender.findings):
        return History(remark=_NOT_THE_RELEASES[causes[0].kind])
    return sender.ask("history").findings.history or History(remark="Searching the releases needs a GPU.")


def _is_rejection(findings: Findings) -> bool:
    """The check that rejects it may be wrong, and an earlier release may have accepted it."""
    cause, failure = findings.causes[0], findings.witness.failure if findings.witness else None
    is_compilers = failure is not None and not all(frame.in_script for frame in failure.frames[-1:])
    return cause.kind is Kind.SCRIPT_ERROR and cause.switch is None and is_compilers
