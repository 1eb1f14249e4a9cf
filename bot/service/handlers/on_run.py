"""Investigates a job that was admitted, and says what it found if that is welcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.github import Conversation, GitHubAccess
from bot.intake import Report
from bot.intake.arguments import IrWanted
from bot.report.render import render_ir, render_question
from bot.service.store.job import Handover, Plan, StoredJob
from bot.service.store.jobs import Store
from bot.triage.admission import fingerprint
from bot.triage.from_source.on_commits import CommitAccess
from bot.triage.later_jobs import LaterJobs
from bot.triage.later_jobs.chain import wants_suspects
from bot.triage.posting_policy import is_worth_asking, is_worth_posting
from bot.triage.runner import Abandoned
from bot.triage.showing_ir import show_ir
from bot.triage.thread import Thread, script_digest
from repro_runners.model import Findings, Progress

from . import notices
from .labels import label
from .repositories import Repositories
from .summaries import Summaries, reply_with

Investigate = Callable[[Report, Progress, CommitAccess], Findings]


@dataclass(frozen=True)
class OnRun:
    github: GitHubAccess
    store: Store
    summaries: Summaries
    later_jobs: LaterJobs
    repositories: Repositories
    investigate: Investigate

    def handle(self, job: StoredJob, progress: Progress) -> Handover | str:
        plan, issue = job.plan, job.request.issue
        assert plan is not None
        report = report_for(self.github, job, plan)
        try:
            if plan.ir:
                return self._show_ir(job, plan.ir, report, progress)
            findings = job.findings or self._known(job, plan) or self._investigate(job, plan, report, progress)
        except Abandoned as abandoned:
            progress("abandoned")
            self._own_up(job, plan, abandoned)
            raise
        self.store.keep_findings(job, findings)
        if plan.about:
            return Handover(f"investigated: {findings.verdict}")

        with self.github.conversation(issue) as conversation:
            conversation.check_not_moved()
            if not plan.asked and not conversation.is_open:
                return "silent: the issue is closed or locked"
            progress("publishing")  # The last chance to drop the result.
            note = self._publish(job, plan, report, findings, conversation)
        label(self.github, job, plan, findings)
        has_more = (
            plan.extras or findings.awaits_build or (plan.history and findings.witness) or wants_suspects(findings)
        )
        return Handover(note) if has_more else note

    def admit_failure(self, job: StoredJob) -> None:
        if job.asked:
            with self.github.conversation(job.request.issue) as conversation:
                conversation.reply(job.reply_key, notices.GAVE_UP)

    def _publish(
        self, job: StoredJob, plan: Plan, report: Report, findings: Findings, conversation: Conversation
    ) -> str:
        issue = job.request.issue

        def is_welcome(thread: Thread) -> bool:
            # If we have commented and there is no summary, someone deleted it, and only a command brings it back.
            if plan.asked or self.store.has_commented(issue):
                return plan.asked
            # Whoever has answered our question is owed the result.
            is_answer = thread.asked_in not in (None, job.id)
            return is_answer or is_worth_posting(findings, report) or self.summaries.is_duplicate(issue, thread)

        published = self.summaries.add(job, plan, findings, conversation, is_welcome, script_digest(report))
        if plan.asked and not (plan.extras or findings.awaits_build):  # those are answered once they are done
            reply_with(job, plan, findings, published, conversation)
        if published and published.summary_url:
            return f"posted: {findings.verdict}"
        may_ask = (
            plan.may_ask and published and published.thread.asked_in is None and not self.store.has_commented(issue)
        )
        if may_ask and is_worth_asking(findings, report, conversation.labels):
            conversation.reply("question", render_question(findings))
            self.summaries.note_question(job, conversation)
            return f"asked: {findings.verdict}"
        return f"silent: nothing to add ({findings.verdict})"

    def _known(self, job: StoredJob, plan: Plan) -> Findings | None:
        """Each push to a pull request need not diagnose its issue again. A GPU is not for whoever pushes."""
        known = self.store.threads.get(job.request.issue.numbered(plan.about)).findings if plan.about else None
        is_usable = known and known.witness and known.environment and known.environment.device != "gpu"
        return known if known and is_usable and not plan.asked and self.later_jobs.has_files_of(known) else None

    def _investigate(self, job: StoredJob, plan: Plan, report: Report, progress: Progress) -> Findings:
        # The issue may have been edited since the job was admitted; this is the text that gets the run.
        self.store.keep_fingerprint(job, fingerprint(report))
        findings = self.investigate(
            report, progress, self.repositories.access(job.request.issue, plan, may_build=False)
        )
        progress("investigated")
        return findings

    def _show_ir(self, job: StoredJob, wanted: IrWanted, report: Report, progress: Progress) -> str:
        thread = self.store.threads.get(job.request.issue)
        known = thread.findings if thread.script in (None, script_digest(report)) else None
        shown = show_ir(wanted, report, known, self.later_jobs, progress)
        progress("publishing")
        with self.github.conversation(job.request.issue) as conversation:
            conversation.reply(job.reply_key, render_ir(shown))
        return "answered: ir"

    def _own_up(self, job: StoredJob, plan: Plan, abandoned: Abandoned) -> None:
        """Unasked too: silence would read as an investigation that had nothing to add."""
        issue = job.request.issue
        with self.github.conversation(issue) as conversation:
            conversation.check_not_moved()
            if job.asked:
                conversation.reply(job.reply_key, notices.abandoned(str(abandoned)))
            elif conversation.is_open and not (
                plan.about or self.store.has_commented(issue) or conversation.has_our_comment()
            ):
                conversation.publish(notices.abandoned(str(abandoned)))
                self.store.note_comment(issue)


def report_for(github: GitHubAccess, job: StoredJob, plan: Plan) -> Report:
    issue = job.request.issue
    with github.conversation(issue.numbered(plan.about or issue.number)) as conversation:
        report = conversation.read_report()
    may_use_gpu = plan.by_maintainer and plan.asked
    return replace(report, overrides=plan.overrides, toolchain=plan.toolchain, may_use_gpu=may_use_gpu)
