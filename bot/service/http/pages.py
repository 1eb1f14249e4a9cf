"""Keeps each investigation's report page, and serves it to whoever has its address."""

import hmac
import time
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from bot.github import Conversation
from bot.report import render_page
from bot.service.settings import ServiceSettings
from bot.service.store.job import StoredJob
from bot.service.store.jobs import DAY
from repro_runners.files.atomic import write_atomically
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings


@dataclass(frozen=True)
class Pages:
    settings: ServiceSettings
    blobs: BlobStore

    def publish(self, job: StoredJob, findings: Findings, conversation: Conversation) -> str | None:
        """The page's URL, if it may have one. A job's later answers rewrite the same page."""
        settings = self.settings
        if settings.public_url is None or findings.environment is None or findings.comparison:
            return None
        if not settings.private_reports and conversation.read_repository()["private"]:
            return None
        secret = settings.webhook_secret.get_secret_value().encode(errors="surrogateescape")
        name = hmac.new(secret, f"report page of {job.delivery}".encode(), "sha256").hexdigest()[:32]
        write_atomically(self._path(name), render_page(findings, self.blobs).encode())
        return f"{str(settings.public_url).rstrip('/')}/reports/{name}"

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/reports/{name:[0-9a-f]{32}}", self._serve)]

    def prune(self) -> int:
        cutoff = time.time() - self.settings.report_days * DAY
        old = [page for page in self._path("*").parent.glob("*") if page.stat().st_mtime < cutoff]
        for page in old:
            page.unlink(missing_ok=True)
        return len(old)

    async def _serve(self, http: web.Request) -> web.StreamResponse:
        if not (path := self._path(http.match_info["name"])).exists():
            raise web.HTTPNotFound(text="There is no such report. Old ones are removed; /repro makes a new one.\n")
        # The rest of the policy is in the page, which knows the hashes of the script that it was written with.
        headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": "frame-ancestors 'none'; sandbox allow-scripts allow-downloads",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "private, no-cache",
        }
        return web.FileResponse(path, headers=headers)

    def _path(self, name: str) -> Path:
        return self.settings.data_dir / "reports" / f"{name}.html"
