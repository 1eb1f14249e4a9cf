"""What the bot edits in after its first comment: suspects, history, a smaller repro, a pull request's verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.fetch.checkout import Checkout
from bot.fetch.source_trees import NoSource
from bot.github import GitHubAccess, Gone
from bot.report import render_comment
from bot.report.summary import VERDICTS
from bot.service.store.job import Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.watchlist import Watchlist
from bot.triage.admission import is_worth_running
from bot.triage.later_jobs import LaterJobs
from bot.triage.posting_policy import is_worth_posting
from bot.triage.thread import Thread
from repro_runners.model import Findings, Progress

from . import notices
from .labels import label
from .on_run import Investigate, report_for
from .repositories import Repositories
from .summaries import Summaries, reply_with


@dataclass(frozen=True)
class OnLater:
    github: GitHubAccess
    store: Store
    watchlist: Watchlist
    summaries: Summaries
    later_jobs: LaterJobs
    repositories: Repositories
    investigate: Investigate

    def handle(self, job: StoredJob, progress: Progress) -> str:
        plan, findings = job.plan, job.findings
        assert plan is not None
        if plan.is_recheck:
            return self._recheck(job, progress)
        assert findings is not None
        if findings.awaits_build:
            findings = self._with_native_build(job, plan, progress)
        if plan.about:
            return self._compare(job, plan, plan.about, findings, progress)
        wants_commits = "bisect" in plan.extras and findings.witness is not None
        history, reduce = plan.history or "bisect" in plan.extras, "reduce" in plan.extras
        # A runner that lacks the build of the diagnosed commit needs its source.
        checkout = self._mirror(job, ()) if findings.witness and findings.witness.commit else None
        # The releases first, so that a repository that cannot be fetched costs only the commits.
        if wants_commits and checkout is None:
            releases = self.later_jobs.extend(findings, progress, history=True, reduce=False)
            findings = self._publish_each(job, plan, releases, progress) or findings
        checkout = checkout or (self._mirror(job, ()) if wants_commits else None)
        answers = self.later_jobs.extend(
            findings, progress, history=history, reduce=reduce, checkout=checkout, bisect=wants_commits
        )
        findings = self._publish_each(job, plan, answers, progress) or findings
        if plan.extras and not (wants_commits and checkout is None):
            self._publish(job, plan, findings, progress, with_reply=True)
        return "followed up"

    def admit_failure(self, job: StoredJob) -> None:
        plan, findings = job.plan, job.findings
        if plan and plan.asked and (plan.extras or plan.about or (findings and findings.awaits_build)):
            self._reply(job, notices.GAVE_UP)

    def _with_native_build(self, job: StoredJob, plan: Plan, progress: Progress) -> Findings:
        access = self.repositories.access(job.request.issue, plan, may_build=True)
        findings = self.investigate(report_for(self.github, job, plan), progress, access)
        if not plan.about:
            self._publish(job, plan, findings, progress, with_reply=plan.asked and not plan.extras)
            if not self.store.has_later_run(job):
                label(self.github, job, plan, findings)
        self.store.keep_findings(job, findings)
        return findings

    def _publish_each(
        self, job: StoredJob, plan: Plan, answers: Iterator[Findings], progress: Progress
    ) -> Findings | None:
        """Gives the last."""
        findings = None
        for findings in answers:
            self._publish(job, plan, findings, progress)
            self.store.keep_findings(job, findings)
        return findings

    def _compare(self, job: StoredJob, plan: Plan, issue: int, findings: Findings, progress: Progress) -> str:
        with self.github.conversation(job.request.issue) as conversation:
            base, head = conversation.base_and_head()
        if (checkout := self._mirror(job, (base, head))) is None:
            return "refused: the repository is too large"
        compared = self.later_jobs.on_pull_request(
            findings, progress, checkout, issue, base, head, by_maintainer=plan.by_maintainer
        )
        assert compared.comparison is not None
        result, markdown = compared.comparison.result, render_comment(compared)
        progress("publishing")
        with self.github.conversation(job.request.issue) as conversation:
            if plan.asked:
                conversation.reply(job.reply_key, markdown)
            elif not conversation.report_check(
                head, f"reprobot: issue {issue}", result == "fixed", VERDICTS[result], markdown
            ):
                is_news = result != "inconclusive" and not self.store.has_commented(job.request.issue)
                if conversation.publish(markdown, may_create=is_news):
                    self.store.note_comment(job.request.issue)
        return "followed up"

    def _recheck(self, job: StoredJob, progress: Progress) -> str:
        issue = job.request.issue
        assert job.plan is not None
        try:
            with self.github.conversation(issue) as conversation:
                report = conversation.read_report()
                is_wanted = conversation.is_open and conversation.read_config_or_defaults().history
                is_wanted = is_wanted and (conversation.has_our_comment() or not self.store.has_commented(issue))
        except Gone:
            self.watchlist.forget(issue)
            raise
        if not is_wanted or (before := self.watchlist.findings(issue)) is None:
            self.watchlist.forget(issue)
            return "silent: the issue is no longer watched"
        if not self.later_jobs.has_files_of(before):  # this fetches them again
            self.investigate(report, progress, self.repositories.access(issue, job.plan, may_build=True))
        # An attempt that stored the new answer and could not post it has left that in the job.
        now = job.findings or self.later_jobs.recheck(before, progress)
        if now is None or self.watchlist.findings(issue) not in (before, now):
            self.store.threads.note_check(issue)
            return "rechecked: the answer stands"
        self.store.keep_findings(job, now)
        self._publish(job, job.plan, now, progress)
        return "rechecked: the answer has changed"

    def _publish(
        self, job: StoredJob, plan: Plan, findings: Findings, progress: Progress, with_reply: bool = False
    ) -> None:
        issue = job.request.issue
        with self.github.conversation(issue) as conversation:
            conversation.check_not_moved()
            if not plan.asked and not conversation.is_open:
                return
            # A fix may be news where the cause was not. A comment that was deleted stays so.
            report = None if self.store.has_commented(issue) else conversation.read_report()

            def is_news(thread: Thread) -> bool:
                return report is not None and is_worth_running(report) and is_worth_posting(findings, report)

            progress("publishing")
            published = self.summaries.add(job, plan, findings, conversation, is_news)
            if with_reply:
                reply_with(job, plan, findings, published, conversation)

    def _mirror(self, job: StoredJob, revisions: tuple[str, ...]) -> Checkout | None:
        """None, once whoever asked is told, for a repository that is too large."""
        try:
            return self.repositories.mirror(job.request.issue, revisions)
        except NoSource:
            if job.asked:
                self._reply(job, notices.REPOSITORY_TOO_LARGE)
            return None

    def _reply(self, job: StoredJob, notice: str) -> None:
        with self.github.conversation(job.request.issue) as conversation:
            conversation.reply(job.reply_key, notice)
