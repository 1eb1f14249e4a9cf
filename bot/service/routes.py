"""The HTTP face of the server: `POST /webhook` and `GET /healthz`."""

import asyncio
import logging
import re
import sqlite3
from dataclasses import dataclass, field

from aiohttp import web

from bot.github import MalformedPayload, is_signed, read_request

from .job_loop import JobLoop
from .store import Store

log = logging.getLogger(__name__)

MAX_PAYLOAD_BYTES = 25 * 1024 * 1024
_DELIVERY_ID = re.compile(r"[A-Za-z0-9_.:-]{1,100}")


def make_app(secret: bytes, store: Store, jobs: JobLoop) -> web.Application:
    routes = _Routes(secret, store, jobs)
    # Nothing is done to a body before its signature is checked, inflating it included.
    app = web.Application(client_max_size=MAX_PAYLOAD_BYTES, handler_args={"auto_decompress": False})
    app.add_routes([web.post("/webhook", routes.webhook), web.get("/healthz", routes.health)])
    return app


@dataclass(frozen=True)
class _Routes:
    secret: bytes = field(repr=False)
    store: Store
    jobs: JobLoop

    async def health(self, _: web.Request) -> web.Response:
        return _reply(200, "ok") if self.jobs.alive else _reply(503, "the job loop has stopped")

    async def webhook(self, http: web.Request) -> web.Response:
        signature = http.headers.get("X-Hub-Signature-256")
        if not signature:
            return _reply(401, "X-Hub-Signature-256 is missing: give the App a webhook secret")
        body = await http.read()
        # Hashing, parsing and the write to disk all take time that other deliveries should not wait for.
        if not await asyncio.to_thread(is_signed, body, signature, self.secret):
            log.warning("refused a delivery with a wrong signature")
            return _reply(401, "X-Hub-Signature-256 does not match: check the webhook secret")

        event = http.headers.get("X-GitHub-Event", "")
        delivery = http.headers.get("X-GitHub-Delivery", "")
        if not event:
            return _reply(400, "X-GitHub-Event is missing")
        if not _DELIVERY_ID.fullmatch(delivery):
            return _reply(400, "X-GitHub-Delivery is missing or is not a delivery id")
        return await asyncio.to_thread(self._accept, delivery, event, body)

    def _accept(self, delivery: str, event: str, body: bytes) -> web.Response:
        try:
            request = read_request(event, body)
        except MalformedPayload as error:
            log.warning("delivery %s is malformed: %s", delivery, error)
            return _reply(400, f"malformed payload: {error}")
        if request is None:
            return _reply(200, "ignored")
        try:
            is_new = self.store.add(delivery, request)
        except sqlite3.Error as error:
            log.error("delivery %s could not be stored: %s", delivery, error)
            return _reply(503, "the delivery could not be stored: redeliver it later")
        if not is_new:
            return _reply(200, "duplicate")
        log.info("delivery %s, %s: queued", delivery, request.issue)
        self.jobs.wake()
        return _reply(202, "queued")


def _reply(status: int, message: str) -> web.Response:
    return web.Response(status=status, text=f"{message}\n")
