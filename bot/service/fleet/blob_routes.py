"""What a worker may ask of the server over HTTP, on the token of a job that is out."""

import asyncio
import hashlib
from dataclasses import dataclass

from aiohttp import web

from repro_runners.files.blobs import BlobStore
from repro_runners.worker.messages import LEASE_PATH, MAX_BLOB_BYTES, MAX_STEP_LENGTH

from .dispatcher import Dispatcher
from .order_store import OrderStore, StoredOrder

_BLOB_PATH = "/blobs/{digest:[0-9a-f]{64}}"


@dataclass(frozen=True)
class BlobRoutes:
    orders: OrderStore
    dispatcher: Dispatcher
    blobs: BlobStore

    def table(self) -> list[web.RouteDef]:
        return [
            web.post(LEASE_PATH, self.take_lease),
            web.put(LEASE_PATH, self.renew_lease),
            web.get(_BLOB_PATH, self.download),
            web.put(_BLOB_PATH, self.upload),
        ]

    async def take_lease(self, http: web.Request) -> web.Response:
        entry = await self._entry(http)
        if not await asyncio.to_thread(self.orders.start, entry):
            raise web.HTTPGone(text="the job has been started too often\n")
        self.dispatcher.hear(entry, "A worker has started")
        return web.Response(status=204)

    async def renew_lease(self, http: web.Request) -> web.Response:
        entry = await self._entry(http)
        _size(http, limit=4 * MAX_STEP_LENGTH)
        self.dispatcher.hear(entry, (await http.read()).decode(errors="replace"))
        return web.Response(status=204)

    async def download(self, http: web.Request) -> web.StreamResponse:
        entry, digest = await self._entry(http), http.match_info["digest"]
        if digest not in entry.blobs:
            raise web.HTTPForbidden(text="that is not a file of this job\n")
        return web.FileResponse(self.blobs.path(digest), headers={"Content-Type": "application/octet-stream"})

    async def upload(self, http: web.Request) -> web.Response:
        entry, digest = await self._entry(http), http.match_info["digest"]
        size = _size(http, limit=MAX_BLOB_BYTES)
        if not await asyncio.to_thread(self.orders.reserve_upload, entry, size):
            raise web.HTTPRequestEntityTooLarge(0, size, text="this job may send no more\n")
        await asyncio.to_thread(self._keep, entry, digest, await http.content.read())
        return web.Response(status=204)

    def _keep(self, entry: StoredOrder, digest: str, content: bytes) -> None:
        if hashlib.sha256(content).hexdigest() != digest:
            raise web.HTTPBadRequest(text="the content has another hash\n")
        self.orders.note_upload(entry, self.blobs.put(content))

    async def _entry(self, http: web.Request) -> StoredOrder:
        scheme, _, token = http.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer":
            raise web.HTTPUnauthorized(text="a job's token is needed\n", headers={"WWW-Authenticate": "Bearer"})
        if (entry := await asyncio.to_thread(self.orders.out_with, token)) is None:
            raise web.HTTPGone(text="no job is out on that token\n")
        return entry


def _size(http: web.Request, limit: int) -> int:
    if http.content_length is None:
        raise web.HTTPLengthRequired(text="Content-Length is missing\n")
    if http.content_length > limit:
        raise web.HTTPRequestEntityTooLarge(limit, http.content_length)
    return http.content_length
