"""Keeps each report page, and serves it and each repository's overview to whoever has the address."""

import asyncio
import datetime
import hmac
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from bot.github import Conversation
from bot.report import IssueLink, render_page
from bot.report.overview import OverviewRow, render_overview
from bot.service.settings import ServiceSettings
from bot.service.store.job import StoredJob
from bot.service.store.jobs import DAY
from bot.service.store.threads import Threads
from repro_runners.files.atomic import write_atomically
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings

_MAX_ISSUES = 2000
# The rest of the policy is in the page, which knows the hashes of the script that it was written with.
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "frame-ancestors 'none'; sandbox allow-scripts allow-downloads",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Pages:
    settings: ServiceSettings
    blobs: BlobStore
    threads: Threads
    _overviews: dict[str, tuple[object, str]] = field(default_factory=dict)

    def allows(self, conversation: Conversation) -> bool:
        settings = self.settings
        return bool(settings.public_url) and (settings.private_reports or not conversation.read_repository()["private"])

    def publish(
        self, job: StoredJob, findings: Findings, conversation: Conversation, earlier: Sequence[Findings] = ()
    ) -> str | None:
        """The page's URL, if there is enough for one. A job's later answers rewrite the same page."""
        if findings.environment is None or findings.comparison:
            return None
        issue = IssueLink(job.request.issue.number, conversation.title, conversation.url)
        name = self._name(f"report page of {job.delivery}")
        write_atomically(self._path(name), render_page(findings, self.blobs, issue=issue, earlier=earlier).encode())
        return self._url(name)

    def overview_url(self, repository: str) -> str:
        return self._url(f"{repository}/{self._overview_name(repository)}")

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/reports/{name:[0-9a-f]{32}}", self._serve),
            web.get("/reports/{owner}/{repository}/{name:[0-9a-f]{32}}", self._serve_overview),
        ]

    def prune(self) -> int:
        cutoff = time.time() - self.settings.report_days * DAY
        old = [page for page in self._path("*").parent.glob("*") if page.stat().st_mtime < cutoff]
        for page in old:
            page.unlink(missing_ok=True)
        return len(old)

    async def _serve(self, http: web.Request) -> web.StreamResponse:
        if not (path := self._path(http.match_info["name"])).exists():
            raise web.HTTPNotFound(text="There is no such report. Old ones are removed; /repro makes a new one.\n")
        return web.FileResponse(path, headers=_HEADERS)

    async def _serve_overview(self, http: web.Request) -> web.Response:
        repository = f"{http.match_info['owner']}/{http.match_info['repository']}"
        if not (repository.isascii() and hmac.compare_digest(http.match_info["name"], self._overview_name(repository))):
            raise web.HTTPNotFound(text="There is no such overview.\n")
        return web.Response(body=(await asyncio.to_thread(self._overview, repository)).encode(), headers=_HEADERS)

    def _overview(self, repository: str) -> str:
        """Made again only after a change, since anyone who can read an issue has the address."""
        state = self.threads.state_of(repository)
        if self._overviews.get(repository, (None,))[0] != state:
            rows = [
                OverviewRow(
                    IssueLink(known.number, known.thread.title, known.thread.url),
                    known.is_open,
                    known.thread.findings,
                    known.thread.page_url,
                    datetime.datetime.fromtimestamp(known.checked_at, datetime.UTC).date(),
                )
                for known in self.threads.newest_in(repository, _MAX_ISSUES)
                if known.thread.is_listed and known.thread.findings
            ]
            self._overviews[repository] = state, render_overview(repository, rows)
        return self._overviews[repository][1]

    def _overview_name(self, repository: str) -> str:
        return self._name(f"overview of {repository}")

    def _name(self, what: str) -> str:
        secret = self.settings.webhook_secret.get_secret_value().encode(errors="surrogateescape")
        return hmac.new(secret, what.encode(), "sha256").hexdigest()[:32]

    def _url(self, path: str) -> str:
        return f"{str(self.settings.public_url).rstrip('/')}/reports/{path}"

    def _path(self, name: str) -> Path:
        return self.settings.data_dir / "reports" / f"{name}.html"
