"""A batch through RabbitMQ: two workers on two cores against one on one. Exits with 1 if the target is missed."""

import contextlib
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import REPORTS, ROOT, TINY, triage

sys.path.insert(0, str(ROOT))

from tests.fake_github import REPOSITORY, FakeGitHub
from tests.fleet.processes import Fleet, Process
from tests.fleet.rabbitmq import RabbitMQ

BATCH = [REPORTS[name][0] for name in ("flag changes IR", "stale cache", "TVM pass failure", "healthy")] * 3
BATCH = BATCH[2:3] if TINY else BATCH
TARGET = 1.7


def pin(process: Process, core: int) -> None:
    root = psutil.Process(process.process.pid)
    for member in (root, *root.children(recursive=True)):
        for thread in member.threads():
            os.sched_setaffinity(thread.id, {core})


def verdict_in(comment: str) -> str:
    return comment.split("**")[1]


def batch_seconds(rabbitmq: RabbitMQ, folder: Path, cores: list[int], verdicts: list[str]) -> float:
    """The server and the broker may use any core."""
    folder.mkdir()
    with contextlib.redirect_stdout(io.StringIO()), FakeGitHub() as github, Fleet(rabbitmq, folder) as fleet:
        github.config[REPOSITORY] = "history: false"
        server = fleet.server(**github.environment(folder))
        for core in cores:
            pin(fleet.worker(REPROBOT_PARALLEL_TRIALS="1"), core)
        issues, started = [github.add_issue(report.read_text()) for report in BATCH], time.perf_counter()
        for issue in issues:
            assert github.commented(issue, "/repro").send(fleet.url).status_code == 202
        while not all(issue.bot_comments for issue in issues):
            assert server.process.poll() is None
            time.sleep(0.1)
        took = time.perf_counter() - started
    assert [verdict_in(issue.bot_comments[0].body) for issue in issues] == verdicts
    return took


def main() -> bool:
    local = {report: verdict_in(triage(report)["comment"]) for report in set(BATCH)}  # builds the environments too
    verdicts = [local[report] for report in BATCH]
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder, RabbitMQ(Path(folder)) as rabbitmq:
        rabbitmq.start()
        one, two = (batch_seconds(rabbitmq, Path(folder, str(count)), cores[:count], verdicts) for count in (1, 2))
    print(f"{len(BATCH)} reports: one worker {one:.1f} s, two {two:.1f} s")
    print(f"Speed-up: {one / two:.2f} (target: at least {TARGET}){'' if one / two >= TARGET else '  MISSED'}")
    return TINY or one / two >= TARGET


if __name__ == "__main__":
    sys.exit(not main())
