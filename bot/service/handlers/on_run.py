"""What the bot does with an admitted job: investigate, and say what it found if that is welcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.github import Conversation, GitHubAccess
from bot.intake import Report
from bot.report import render_comment
from bot.service.store.job import Handover, Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.watchlist import Watchlist
from bot.triage.admission import fingerprint
from bot.triage.from_source.on_commits import CommitAccess
from bot.triage.later_jobs.chain import wants_suspects
from bot.triage.posting_policy import is_worth_posting
from bot.triage.runner import Abandoned
from repro_runners.model import Findings, Progress

from . import notices
from .labels import label
from .repositories import Repositories

PublishPage = Callable[[StoredJob, Findings, Conversation], str | None]
Investigate = Callable[[Report, Progress, CommitAccess], Findings]


@dataclass(frozen=True)
class OnRun:
    github: GitHubAccess
    store: Store
    watchlist: Watchlist
    repositories: Repositories
    investigate: Investigate
    publish_page: PublishPage

    def handle(self, job: StoredJob, progress: Progress) -> Handover | str:
        plan, issue = job.plan, job.request.issue
        assert plan is not None
        self.watchlist.forget(issue)
        report = report_for(self.github, job, plan)
        findings = job.findings or self._investigate(job, plan, report, progress)
        if plan.about:
            return Handover(f"investigated: {findings.verdict}")

        with self.github.conversation(issue) as conversation:
            conversation.check_not_moved()
            if not plan.asked and not conversation.is_open:
                return "silent: the issue is closed or locked"
            # If we have commented and there is no comment, someone deleted it, and only a command brings it back.
            welcome = plan.asked or (not self.store.has_commented(issue) and is_worth_posting(findings, report))
            progress("publishing")  # The last chance to drop the result.
            page_url = self.publish_page(job, findings, conversation)
            posted = conversation.publish(render_comment(findings, page_url), may_create=welcome)
        if posted:
            self.store.note_comment(issue)
        label(self.github, job, plan, findings)
        note = f"posted: {findings.verdict}" if posted else f"silent: nothing to add ({findings.verdict})"
        has_more = (
            plan.extras or findings.awaits_build or (plan.history and findings.witness) or wants_suspects(findings)
        )
        return Handover(note) if has_more else note

    def admit_failure(self, job: StoredJob) -> None:
        if job.asked:
            with self.github.conversation(job.request.issue) as conversation:
                conversation.publish_notice(notices.GAVE_UP)

    def _investigate(self, job: StoredJob, plan: Plan, report: Report, progress: Progress) -> Findings:
        # The issue may have been edited since the job was admitted; this is the text that gets the run.
        self.store.keep_fingerprint(job, fingerprint(report))
        try:
            findings = self.investigate(
                report, progress, self.repositories.access(job.request.issue, plan, may_build=False)
            )
        except Abandoned as abandoned:
            progress("abandoned")
            self._own_up(job, abandoned)
            raise
        progress("investigated")
        self.store.keep_findings(job, findings)
        return findings

    def _own_up(self, job: StoredJob, abandoned: Abandoned) -> None:
        """Unasked too: silence would read as an investigation that had nothing to add."""
        issue = job.request.issue
        with self.github.conversation(issue) as conversation:
            conversation.check_not_moved()
            if job.asked or (conversation.is_open and not self.store.has_commented(issue)):
                conversation.publish_notice(notices.abandoned(str(abandoned)))
                self.store.note_comment(issue)


def report_for(github: GitHubAccess, job: StoredJob, plan: Plan) -> Report:
    issue = job.request.issue
    with github.conversation(issue.numbered(plan.about or issue.number)) as conversation:
        report = conversation.read_report()
    return replace(report, overrides=plan.overrides, toolchain=plan.toolchain, may_use_gpu=plan.by_maintainer)
