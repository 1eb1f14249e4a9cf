"""Puts the server's side of the fleet together."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from aiohttp import web

from bot.service.job_loop import running_job_id
from bot.service.metrics import Metrics
from bot.service.settings import ServiceSettings
from bot.service.store.database import Database
from repro_runners.files.blobs import BlobStore

from .blob_routes import BlobRoutes
from .dispatcher import Dispatcher
from .exchange import Exchange
from .order_store import OrderStore
from .runner import FleetRunner


@dataclass(frozen=True)
class Fleet:
    runner: FleetRunner
    routes: list[web.RouteDef]


@contextmanager
def open_fleet(settings: ServiceSettings, database: Database, blobs: BlobStore, metrics: Metrics) -> Iterator[Fleet]:
    """The broker need not be up: deliveries are stored meanwhile."""
    orders, exchange = OrderStore(database), Exchange(settings)
    dispatcher = Dispatcher(
        orders, exchange, running_job_id.get, settings.worker_wait_seconds, settings.worker_silence_seconds
    )
    metrics.watch_fleet(lambda: exchange.queues.items())
    exchange.start(dispatcher.receive)
    try:
        yield Fleet(FleetRunner(dispatcher), BlobRoutes(orders, dispatcher, blobs).table())
    finally:
        exchange.stop()
