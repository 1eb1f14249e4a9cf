"""What the bot does about one request: check who asks, investigate, and say what it found."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.github import GitHubApp, may_trigger
from bot.intake import Report
from bot.report import render_comment
from repro_runners.model import Findings

from .store import Store, StoredJob

Progress = Callable[[str], None]
Investigate = Callable[[Report, Progress], Findings]

_GAVE_UP = (
    "**The last `/repro` could not be finished.** The fault is on the bot's side and says nothing about this report; "
    "its operator will find the cause in the log. Comment `/repro` to try again."
)


@dataclass(frozen=True)
class Responder:
    github: GitHubApp
    store: Store
    investigate: Investigate

    def respond(self, job: StoredJob, progress: Progress) -> str:
        """Do the job, and say how it ended. It blocks, and is safe to repeat after any failure."""
        findings = job.findings
        if findings is None:
            with self.github.conversation(job.request.issue) as conversation:
                if not may_trigger(job.request, conversation):
                    return f"ignored: {job.request.sender} may not trigger a run"
                report = conversation.read_report()
            findings = self.investigate(report, progress)
            progress("investigated")  # A last chance to interrupt, before anything is kept or posted.
            self.store.keep_findings(job, findings)

        if findings.verdict == "no-repro" and not job.request.asked:
            return "silent: nothing to run"
        with self.github.conversation(job.request.issue) as conversation:
            conversation.publish(render_comment(findings))
        return f"posted: {findings.verdict}"

    def admit_failure(self, job: StoredJob) -> None:
        """Tell whoever asked that no answer is coming."""
        if job.request.asked:
            with self.github.conversation(job.request.issue) as conversation:
                if may_trigger(job.request, conversation):
                    conversation.publish_notice(_GAVE_UP)
