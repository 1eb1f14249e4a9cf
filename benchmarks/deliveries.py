"""How `reprobot serve` takes a burst of deliveries during a real investigation. Exits with 1 if a target is missed."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import aiohttp
from measuring import TINY

from bot.service.store.jobs import open_store

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.fake_github import Delivery, FakeGitHub  # noqa: E402

Value = TypeVar("Value")

DELIVERIES = 2 if TINY else 10_000
AT_A_TIME = 50
TARGET_P99_MS = 250
TARGET_MEMORY_MB = 200
REPORT = (ROOT / "examples" / ("tvm-pass-crash.md" if TINY else "dump-flag-changes-ir.md")).read_text()


def make_burst(github: FakeGitHub) -> list[Delivery]:
    """New issues, and for every fifth a command instead: each must be parsed and written to disk."""
    burst = []
    for number in range(DELIVERIES):
        author = f"user-{number % 500}"
        issue = github.add_issue(REPORT, author=author, repository=f"example/compiler-{number % 20}")
        delivery = github.opened(issue) if number % 5 else github.commented(issue, "/repro", author=author)
        burst.append(Delivery(delivery.event, delivery.body))  # Encoded now, and not while the clock runs.
    return burst


async def send_all(url: str, burst: list[Delivery]) -> list[tuple[int, float]]:
    """Each delivery's status (0 for no answer) and milliseconds. Each has a connection of its own."""
    waiting = iter([(delivery.body, delivery.headers) for delivery in burst])
    answers = []

    async def send_in_turn(session: aiohttp.ClientSession) -> None:
        for body, headers in waiting:
            started = time.perf_counter()
            try:
                async with session.post(f"{url}/webhook", data=body, headers=headers) as response:
                    await response.read()
                    status = response.status
            except (aiohttp.ClientError, TimeoutError):
                status = 0
            answers.append((status, (time.perf_counter() - started) * 1000))

    connector, patience = aiohttp.TCPConnector(force_close=True), aiohttp.ClientTimeout(total=10)
    async with aiohttp.ClientSession(connector=connector, timeout=patience) as session, asyncio.timeout(600):
        await asyncio.gather(*(send_in_turn(session) for _ in range(AT_A_TIME)))
    return answers


class Server:
    def __init__(self, process: subprocess.Popen[bytes], log_file: Path) -> None:
        self._process = process
        self._log_file = log_file

    def wait_for(self, what: str, look: Callable[[], Value | None], seconds: float) -> Value:
        deadline = time.monotonic() + seconds
        while not (found := look()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"gave up waiting for {what}; the server's log ends:\n{self._log_file.read_text()[-2000:]}")
            time.sleep(0.05)
        return found

    def url(self) -> str:
        return self.wait_for("it to listen", lambda: self._logged(r"listening on (http://[\d.:]+)"), 60)[1]

    def wait_for_trials(self) -> None:
        """The first run on a machine builds the environment before them."""
        self.wait_for("the first trial", lambda: self._logged("Running the script"), 1800)

    def share_investigating(self, start: float, end: float) -> float:
        """By its log, how much of that time went on investigations: the burst's own issues follow the first."""
        spans, began = [], None
        for entry in map(json.loads, self._log_file.read_text().splitlines()):
            if entry.get("lane") == "runs":
                at = datetime.fromisoformat(entry["time"]).timestamp()
                if entry["message"].startswith("attempt"):
                    began = at
                elif began and "investigated" in entry["message"]:
                    spans.append((began, at))
                    began = None
        spans.append((began or end, end))
        return sum(max(0.0, min(until, end) - max(since, start)) for since, until in spans) / (end - start)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def _logged(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self._log_file.read_text())


@contextmanager
def serving(github: FakeGitHub, folder: Path) -> Iterator[Server]:
    command = [str(Path(sys.executable).with_name("reprobot")), "serve", "--host", "127.0.0.1", "--port", "0"]
    environment = {**os.environ, **github.environment(folder)}
    log_file = folder / "server.log"
    with log_file.open("w") as log, subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process:
        try:
            yield Server(process, log_file)
        finally:
            process.terminate()


def main() -> int:
    with FakeGitHub() as github, tempfile.TemporaryDirectory() as scratch:
        folder, burst = Path(scratch), make_burst(github)
        investigated = github.add_issue(REPORT)
        if TINY:
            github.config |= {issue.repository: "history: false" for issue in github.issues.values()}
        with serving(github, folder) as server:
            url = server.url()
            github.commented(investigated, "/repro").send(url).raise_for_status()
            server.wait_for_trials()
            started = time.time()
            answers = asyncio.run(send_all(url, burst))
            seconds = time.time() - started
            server.wait_for("the investigation's comment", lambda: investigated.bot_comments, 900)
            megabytes = server.peak_megabytes()
        share = server.share_investigating(started, started + seconds)
        with open_store(folder / "data", as_server=False) as store:
            lost = sum(not store.knows(delivery.id) for delivery in burst)

    refused = sum(status != 202 for status, _ in answers)
    times = [milliseconds for _, milliseconds in answers]
    p99 = statistics.quantiles(times, n=100)[98]
    print(f"{len(answers):,} deliveries, {AT_A_TIME} at a time, in {seconds:.1f} s ({len(answers) / seconds:.0f}/s)")
    print(f"investigating  for {share:.0%} of that time")
    print(f"lost           {lost}, and {refused} not answered with 202 (target: none)")
    print(f"answer time    p50 {statistics.median(times):.0f} ms, p99 {p99:.0f} ms, ", end="")
    print(f"longest {max(times):.0f} ms (target: p99 under {TARGET_P99_MS} ms)")
    print(f"peak memory    {megabytes:.0f} MB (target: under {TARGET_MEMORY_MB} MB)")
    is_over = p99 >= TARGET_P99_MS or megabytes >= TARGET_MEMORY_MB
    return int(bool(lost or refused) or (is_over and not TINY))


if __name__ == "__main__":
    sys.exit(main())
