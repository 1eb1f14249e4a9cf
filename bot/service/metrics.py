"""Counts what the server does, and serves the counts to Prometheus."""

import asyncio
from collections.abc import Callable, Iterable, Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_DELIVERY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)  # GitHub waits for 10 s.
_JOB_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600)

QueueCounts = Callable[[], Iterable[tuple[str, tuple[int, int]]]]
"""Gives each queue of the broker, with its workers and its waiting orders."""


class Metrics:
    """Threads may share it. Each outcome and status becomes a time series, so they must come from a small set."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._deliveries = Histogram(
            "reprobot_delivery_seconds", "Time to answer a delivery.", ["outcome"],
            buckets=_DELIVERY_BUCKETS, registry=registry,
        )  # fmt: skip
        self._jobs = Histogram(
            "reprobot_job_seconds", "Time of an attempt at a job.", ["outcome"], buckets=_JOB_BUCKETS, registry=registry
        )
        self._github_errors = Counter(
            "reprobot_github_errors", "Calls that GitHub refused or did not answer.", ["status"], registry=registry
        )
        self._queue = _QueueCollector()
        registry.register(self._queue)
        ProcessCollector(registry=registry)

    def delivery(self, outcome: str, seconds: float) -> None:
        self._deliveries.labels(outcome).observe(seconds)

    def job(self, outcome: str, seconds: float) -> None:
        self._jobs.labels(outcome).observe(seconds)

    def github_error(self, status: str) -> None:
        self._github_errors.labels(status).inc()

    def watch_queue(self, counts: Callable[[], dict[str, int]]) -> None:
        """`counts` gives the number of jobs in each state. It is called at each scrape, and may block."""
        self._queue.counts = counts

    def watch_fleet(self, queues: QueueCounts) -> None:
        self._queue.fleet = queues

    def app(self) -> web.Application:
        app = web.Application()
        app.add_routes([web.get("/metrics", self._scrape)])
        return app

    async def _scrape(self, _: web.Request) -> web.Response:
        text = await asyncio.to_thread(generate_latest, self._registry)
        return web.Response(body=text, headers={"Content-Type": _TEXT_FORMAT})


class _QueueCollector(Collector):
    def __init__(self) -> None:
        self.counts: Callable[[], dict[str, int]] = dict
        self.fleet: QueueCounts = list

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("reprobot_jobs", "Jobs in the store.", labels=["state"])
        for state, count in self.counts().items():
            jobs.add_metric([state], count)
        yield jobs
        workers = GaugeMetricFamily("reprobot_workers", "Workers on a queue of the broker.", labels=["queue"])
        waiting = GaugeMetricFamily("reprobot_orders_waiting", "Orders that no worker has yet.", labels=["queue"])
        for queue, counts in self.fleet():
            workers.add_metric([queue], counts[0])
            waiting.add_metric([queue], counts[1])
        yield from (workers, waiting)
