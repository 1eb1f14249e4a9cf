"""Adds a job's findings to what is known about its issue, and brings the summary comment and the page up to date."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from bot.github import Conversation, IssueRef
from bot.report import render_comment
from bot.report.beside import Beside
from bot.report.render import render_reply
from bot.service.store.job import Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.watchlist import Watchlist
from bot.triage.thread import Thread, flags_of
from repro_runners.model import Findings

_LOCKS = 64


class PublishesPages(Protocol):
    def allows(self, conversation: Conversation) -> bool: ...

    def publish(
        self, job: StoredJob, findings: Findings, conversation: Conversation, earlier: Sequence[Findings] = ()
    ) -> str | None: ...

    def overview_url(self, repository: str) -> str: ...


@dataclass(frozen=True)
class Published:
    thread: Thread
    summary_url: str | None
    """None if there is no summary."""
    page_url: str | None


@dataclass(frozen=True)
class Summaries:
    store: Store
    watchlist: Watchlist
    pages: PublishesPages | None
    _locks: list[threading.Lock] = field(default_factory=lambda: [threading.Lock() for _ in range(_LOCKS)])

    def add(
        self,
        job: StoredJob,
        plan: Plan,
        findings: Findings,
        conversation: Conversation,
        is_welcome: Callable[[Thread], bool],
        script: str | None = None,
    ) -> Published | None:
        """A first run gives its `script`. None for a later answer about a script that has been replaced since.

        Safe to repeat: the same findings added again change nothing.
        """
        issue = job.request.issue
        with self._locks[hash(str(issue)) % _LOCKS]:  # two lanes may work on one issue
            before = self.store.threads.get(issue)
            if job.id < before.since:
                return None
            before = before.about(script, job.id) if script else before
            if plan.is_recheck:
                thread = before.model_copy(update={"findings": findings})
            else:
                thread = before.adding(findings, plan.overrides, job.id)
            lead = thread.findings or findings
            is_leading = lead.environment == findings.environment and lead.causes == findings.causes
            shown = lead if is_leading else findings
            pages = self.pages if self.pages and self.pages.allows(conversation) else None
            page_url = pages.publish(job, shown, conversation, thread.earlier) if pages else None
            is_listed = pages is not None and not conversation.is_pull_request
            about = {"title": conversation.title, "url": conversation.url, "is_listed": is_listed}
            thread = thread.linking(job.id, page_url).model_copy(
                update=about | ({"page_url": page_url} if is_leading else {})
            )
            self._keep(issue, thread, conversation)
            self.watchlist.forget(issue)
            if plan.history or plan.is_recheck:
                self.watchlist.watch(issue, lead)
            summary_url = conversation.publish(self._render(issue, thread, lead), may_create=is_welcome(thread))
        if summary_url:
            self.store.note_comment(issue)
        return Published(thread, summary_url, page_url)

    def note_question(self, job: StoredJob, conversation: Conversation) -> None:
        issue = job.request.issue
        with self._locks[hash(str(issue)) % _LOCKS]:
            self._keep(issue, self.store.threads.get(issue).model_copy(update={"asked_in": job.id}), conversation)

    def is_duplicate(self, issue: IssueRef, thread: Thread) -> bool:
        return bool(thread.findings and self.store.threads.first_with(thread.findings.signature, issue))

    def _keep(self, issue: IssueRef, thread: Thread, conversation: Conversation) -> None:
        self.store.threads.keep(
            issue, thread, is_open=not conversation.is_closed, is_pull_request=conversation.is_pull_request
        )

    def _render(self, issue: IssueRef, thread: Thread, lead: Findings) -> str:
        beside = Beside(
            tries=thread.tries,
            duplicate=self.store.threads.first_with(lead.signature, issue),
            overview_url=self.pages.overview_url(issue.repository) if self.pages and thread.is_listed else None,
            has_earlier=bool(thread.earlier),
        )
        return render_comment(lead, thread.page_url, beside)


def reply_with(
    job: StoredJob, plan: Plan, findings: Findings, published: Published | None, conversation: Conversation
) -> None:
    summary_url, page_url = (published.summary_url, published.page_url) if published else (None, None)
    conversation.reply(job.reply_key, render_reply(findings, flags_of(findings, plan.overrides), summary_url, page_url))
