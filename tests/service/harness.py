"""Runs the server for a test, on a thread or as the real process, and waits for what it does."""

import asyncio
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from bot.service.server import running_service
from bot.service.settings import ServiceSettings
from repro_runners.model import Cause, Findings, Kind

REPROBOT = Path(sys.executable).with_name("reprobot")


def bug(value=1, prose="It crashes."):
    """A report that is worth running unasked. Another `value` is another repro."""
    return f"{prose}\n\n```python\nimport numba\n\nprint(numba.njit(lambda: {value})())\n```\n"


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


class QuickTriage:
    """Stands in for the investigation. Each run takes the next of `steps`: findings, an error or a function."""

    def __init__(self):
        self.reports = []
        self.steps = []

    def __call__(self, report, progress):
        self.reports.append(report)
        step = self.steps.pop(0) if self.steps else None
        if isinstance(step, BaseException):
            raise step
        if callable(step):
            step = step(progress)
        news = Cause(kind=Kind.PASS_FAILURE, summary=f"Result of run {len(self.reports)}", pass_name="Unroll")
        return step or Findings(verdict="reproduced", causes=(news,))

    def hold(self, *, calls_progress=True):
        """Make the next run last until it is released or, if it calls `progress`, interrupted."""
        held = HeldRun(calls_progress)
        self.steps.append(held)
        return held


class HeldRun:
    def __init__(self, calls_progress):
        self._calls_progress = calls_progress
        self.started, self.released, self.over = (threading.Event() for _ in range(3))

    def __call__(self, progress):
        self.started.set()
        try:
            while not self.released.wait(0.01):
                if self._calls_progress:
                    progress("still at it")
        finally:
            self.over.set()

    def start(self, server, delivery):
        assert delivery.send(server.url).status_code == 202
        assert self.started.wait(60)
        return delivery


@contextmanager
def server_thread(triage, retry_delays=(0.01, 0.01), grace_seconds=60):
    """The server on a free port, set up by the environment."""
    service = running_service(ServiceSettings(), triage, "127.0.0.1", 0, retry_delays, grace_seconds)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        running = asyncio.run_coroutine_threadsafe(service.__aenter__(), loop).result()
        try:
            yield running
        finally:
            asyncio.run_coroutine_threadsafe(service.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def ended(server, delivery):
    """The delivery's job, once it is over."""
    wait_for(lambda: server.store.get(delivery.id).state in ("done", "failed", "cancelled"))
    return server.store.get(delivery.id)


def complete(server, delivery):
    assert delivery.send(server.url).status_code == 202
    return ended(server, delivery)


def admitted(server, delivery):
    """Send it, and wait until it is in line for a run."""
    assert delivery.send(server.url).status_code == 202
    wait_for(lambda: server.store.get(delivery.id).lane == "runs")
    return delivery


class ServerProcess:
    """`reprobot serve` on a free port, set up by the environment."""

    def __init__(self, log_file):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen([REPROBOT, "serve", "--port", "0"], stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        print(self.log)  # Shown if the test fails.

    @property
    def log(self):
        return self._log_file.read_text()

    @property
    def url(self):
        return self.wait_for_log(r'listening on ([^"]+)"')[1]

    def wait_for_log(self, pattern, seconds=60):
        def logged():
            assert self.process.poll() is None, "the server exited"
            return re.search(pattern, self.log)

        return wait_for(logged, seconds)
