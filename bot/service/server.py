"""Puts the server together, runs it, and takes it apart again on a signal."""

import asyncio
import errno
import logging
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from bot.github import GitHubApp
from bot.triage import triage
from repro_runners import sandbox
from repro_runners.settings import RunnerSettings

from .job_loop import RETRY_DELAYS, JobLoop
from .responder import Investigate, Responder
from .routes import make_app
from .settings import ServiceSettings, SettingsError, from_environment
from .store import Store, open_store

log = logging.getLogger(__name__)

_GRACE_SECONDS = 5.0


@dataclass(frozen=True)
class Service:
    url: str
    store: Store


def serve(host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT. Raises SettingsError or SandboxUnavailable, before listening, if it cannot."""
    settings = from_environment(ServiceSettings)
    runner_settings = from_environment(RunnerSettings)
    sandbox.check()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(
        _run_until_signalled(settings, lambda report, progress: triage(report, runner_settings, progress), host, port)
    )


async def _run_until_signalled(settings: ServiceSettings, investigate: Investigate, host: str, port: int) -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with running_service(settings, investigate, host, port) as service:
        log.info("listening on %s", service.url)
        await signalled.wait()
        log.info("stopping; unfinished jobs resume at the next start")


@asynccontextmanager
async def running_service(
    settings: ServiceSettings,
    investigate: Investigate,
    host: str,
    port: int,
    retry_delays: Sequence[float] = RETRY_DELAYS,
    grace_seconds: float = _GRACE_SECONDS,
) -> AsyncIterator[Service]:
    github = GitHubApp(settings.app_id, settings.read_private_key(), str(settings.github_api_url))
    async with AsyncExitStack() as stack:
        store = stack.enter_context(open_store(settings.data_dir))
        jobs = JobLoop(store, Responder(github, store, investigate), retry_delays)
        app = make_app(settings.webhook_secret.get_secret_value().encode(errors="surrogateescape"), store, jobs)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=grace_seconds)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await _listen(runner, host, port)
        jobs.start()
        # The jobs stop first, and deliveries are still stored meanwhile: GitHub would not send them again.
        stack.push_async_callback(asyncio.to_thread, jobs.stop, grace_seconds)
        authority = f"[{host}]" if ":" in host else host
        yield Service(f"http://{authority}:{runner.addresses[0][1]}", store)


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except (OSError, OverflowError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise SettingsError(f"port {port} is in use: stop what listens there, or choose another --port") from None
        raise SettingsError(f"cannot listen on {host}:{port} ({error}): check --host and --port") from None
