"""The HTTP face of the server: `POST /webhook` and `GET /healthz`."""

import asyncio
import logging
import re
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from aiohttp import web

from bot.github import Installed, MalformedPayload, Reopened, Request, Withdrawal, is_signed, read_delivery
from bot.service.lanes import Lanes
from bot.service.metrics import Metrics
from bot.service.settings import ServiceSettings

log = logging.getLogger(__name__)
Returned = TypeVar("Returned")

MAX_PAYLOAD_BYTES = 25 * 1024 * 1024
_SMALL_PAYLOAD_BYTES = 256 * 1024
_OUTCOMES = {Request: "queued", Withdrawal: "withdrawn", Reopened: "reopened", Installed: "installed"}
_DELIVERY_ID = re.compile(r"[A-Za-z0-9_.:-]{1,100}")


def make_app(settings: ServiceSettings, lanes: Lanes, metrics: Metrics) -> web.Application:
    routes = _Routes(settings, lanes, metrics)
    # Nothing is done to a body before its signature is checked, inflating it included.
    app = web.Application(client_max_size=MAX_PAYLOAD_BYTES, handler_args={"auto_decompress": False})
    app.add_routes([web.post("/webhook", routes.webhook), web.get("/healthz", routes.health)])
    return app


@dataclass(frozen=True)
class _HttpReply:
    status: int
    outcome: str
    explanation: str = ""


@dataclass(frozen=True)
class _Routes:
    settings: ServiceSettings
    lanes: Lanes
    metrics: Metrics

    async def health(self, _: web.Request) -> web.Response:
        if self.lanes.store.is_damaged:
            return _reply(503, "the store is damaged: stop the server and run `reprobot jobs recover`")
        return _reply(200, "ok") if self.lanes.alive else _reply(503, "a job loop has stopped")

    async def webhook(self, http: web.Request) -> web.Response:
        started = time.monotonic()
        answer = await self._receive(http)
        self.metrics.delivery(answer.outcome, time.monotonic() - started)
        return _reply(answer.status, answer.explanation or answer.outcome)

    async def _receive(self, http: web.Request) -> _HttpReply:
        signature = http.headers.get("X-Hub-Signature-256")
        if not signature:
            return _HttpReply(401, "unsigned", "X-Hub-Signature-256 is missing: give the App a webhook secret")
        body = await http.read()
        secret = self.settings.webhook_secret.get_secret_value().encode(errors="surrogateescape")
        if not await _call(lambda: is_signed(body, signature, secret), quick=len(body) < _SMALL_PAYLOAD_BYTES):
            log.warning("refused a delivery with a wrong signature")
            return _HttpReply(401, "unsigned", "X-Hub-Signature-256 does not match: check the webhook secret")

        event = http.headers.get("X-GitHub-Event", "")
        delivery = http.headers.get("X-GitHub-Delivery", "")
        if not event:
            return _HttpReply(400, "malformed", "X-GitHub-Event is missing")
        if not _DELIVERY_ID.fullmatch(delivery):
            return _HttpReply(400, "malformed", "X-GitHub-Delivery is missing or is not a delivery id")
        return await self._accept(delivery, event, body)

    async def _accept(self, delivery: str, event: str, body: bytes) -> _HttpReply:
        about = {"delivery": delivery}
        # A comment's Markdown can take long to parse, whatever its size.
        quick = event == "issues" and len(body) < _SMALL_PAYLOAD_BYTES
        try:
            content = await _call(lambda: read_delivery(event, body), quick=quick)
        except MalformedPayload as error:
            log.warning("malformed: %s", error, extra=about)
            return _HttpReply(400, "malformed", f"malformed payload: {error}")
        if content is None:
            return _HttpReply(200, "ignored")
        if content.issue:
            about["issue"] = str(content.issue)
        if isinstance(content, Request) and not self.settings.serves(content.issue.account):
            log.info("ignored: the account is not in REPROBOT_ALLOWED_ACCOUNTS", extra=about)
            return _HttpReply(200, "ignored", "ignored: this account is not served")
        try:
            is_new = await self.lanes.inbox.put(delivery, content)
        except sqlite3.Error as error:
            log.error("could not be stored: %s", error, extra=about)
            return _HttpReply(503, "unstored", "the delivery could not be stored: redeliver it later")
        if not is_new:
            return _HttpReply(200, "duplicate")
        outcome = _OUTCOMES[type(content)]
        log.info(outcome, extra=about)
        return _HttpReply(202, outcome)


async def _call(work: Callable[[], Returned], *, quick: bool) -> Returned:
    """Slow work goes to a thread, so that other deliveries do not wait; for quick work the trip would cost more."""
    return work() if quick else await asyncio.to_thread(work)


def _reply(status: int, message: str) -> web.Response:
    return web.Response(status=status, text=f"{message}\n")
