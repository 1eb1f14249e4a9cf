"""Puts the server together, runs it, and takes it apart again on a signal."""

import asyncio
import errno
import logging
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from bot.fetch.downloads import Downloader
from bot.github import GitHubApp
from bot.intake import Report
from bot.triage.from_source.on_commits import CommitAccess
from bot.triage.later_jobs import LaterJobs
from bot.triage.pipeline import triage
from bot.triage.runner import LocalRunner, Runner
from repro_runners import sandbox
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Findings, Progress
from repro_runners.settings import RunnerSettings

from .http.pages import Pages
from .http.routes import make_app
from .job_loop import RETRY_DELAYS
from .lanes import Lanes
from .logs import configure_logging
from .maintenance import maintenance
from .metrics import Metrics
from .settings import ServiceSettings, SettingsError, from_environment
from .store.database import open_database
from .store.jobs import Store
from .store.quotas import Quotas
from .store.watchlist import Watchlist

log = logging.getLogger(__name__)

_GRACE_SECONDS = 5.0
_TRIAL_CPU_WEIGHT = 5  # Trials share the cores with the webhook, which has a deadline.


@dataclass(frozen=True)
class Service:
    url: str
    store: Store
    metrics_url: str | None


def serve(host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT. Raises SettingsError or SandboxUnavailable, before listening, if it cannot."""
    settings = from_environment(ServiceSettings)
    from_environment(RunnerSettings)
    if not settings.broker_url:  # With a fleet, no stranger's code runs here.
        sandbox.check()
    configure_logging([settings.webhook_secret.get_secret_value(), settings.read_private_key()])
    asyncio.run(_run_until_signalled(settings, host, port))


async def _run_until_signalled(settings: ServiceSettings, host: str, port: int) -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with running_service(settings, None, host, port) as service:
        log.info("listening on %s", service.url)
        if service.metrics_url:
            log.info("metrics at %s", service.metrics_url)
        await signalled.wait()
        log.info("stopping; unfinished jobs resume at the next start")


@asynccontextmanager
async def running_service(
    settings: ServiceSettings,
    investigate: Callable[[Report, Progress], Findings] | None,
    host: str,
    port: int,
    retry_delays: Sequence[float] = RETRY_DELAYS,
    grace_seconds: float = _GRACE_SECONDS,
) -> AsyncIterator[Service]:
    """Without `investigate`, reports are triaged on this machine or by the fleet, as the settings say."""
    runner_settings = settings_for_trials()
    private_key, metrics = settings.read_private_key(), Metrics()
    github = GitHubApp(settings.app_id, private_key, str(settings.github_api_url), metrics.github_error)
    async with AsyncExitStack() as stack:
        database = stack.enter_context(open_database(settings.data_dir, as_server=True))
        store = Store(database)
        runner: Runner = LocalRunner(runner_settings)
        worker_routes: list[web.RouteDef] = []
        if settings.broker_url:
            from .fleet.assembly import open_fleet  # Only now, as it brings in Celery.

            fleet = stack.enter_context(open_fleet(settings, database, BlobStore(runner_settings.blobs_dir), metrics))
            runner, worker_routes = fleet.runner, fleet.routes

        def find(report: Report, progress: Progress, commits: CommitAccess) -> Findings:
            if investigate:
                return investigate(report, progress)
            downloader, dumps = Downloader(may_postpone=True), bool(settings.public_url)
            return triage(report, runner_settings, progress, downloader, runner=runner, dumps=dumps, commits=commits)

        metrics.watch_queue(store.counts)
        quotas = Quotas(store, settings.user_runs_per_day, settings.repository_runs_per_day)
        pages = Pages(settings, BlobStore(runner_settings.blobs_dir), store.threads)
        watchlist, later_jobs = Watchlist(database, store), LaterJobs(runner_settings, runner)
        lanes = Lanes(
            github,
            store,
            quotas,
            watchlist,
            find,
            later_jobs,
            metrics,
            retry_delays,
            settings.runs_at_once,
            pages,
        )
        metrics_url = None
        if settings.metrics_port is not None:
            names = ("REPROBOT_METRICS_HOST", "REPROBOT_METRICS_PORT")
            listening = _listening(metrics.app(), settings.metrics_host, settings.metrics_port, names, grace_seconds)
            metrics_url = f"{await stack.enter_async_context(listening)}/metrics"
        app = make_app(settings, lanes, metrics)
        app.add_routes([*pages.routes(), *worker_routes])
        url = await stack.enter_async_context(_listening(app, host, port, ("--host", "--port"), grace_seconds))
        lanes.start()
        # The jobs stop first, and deliveries are still stored meanwhile.
        stack.push_async_callback(asyncio.to_thread, lanes.stop, grace_seconds)
        stack.enter_context(maintenance(settings, private_key, store, watchlist, later_jobs, pages, retry_delays))
        yield Service(url, store, metrics_url)


def settings_for_trials() -> RunnerSettings:
    settings = from_environment(RunnerSettings)
    is_chosen = "cpu_weight" in settings.model_fields_set
    return settings if is_chosen else settings.model_copy(update={"cpu_weight": _TRIAL_CPU_WEIGHT})


@asynccontextmanager
async def _listening(
    app: web.Application, host: str, port: int, setting_names: tuple[str, str], grace_seconds: float
) -> AsyncIterator[str]:
    """Gives the URL."""
    host_name, port_name = setting_names
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=grace_seconds)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, OverflowError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
                problem = f"port {port} is in use: stop what listens there, or choose another {port_name}"
            else:
                problem = f"cannot listen on {host}:{port} ({error}): check {host_name} and {port_name}"
            raise SettingsError(problem) from None
        authority = f"[{host}]" if ":" in host else host
        yield f"http://{authority}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
