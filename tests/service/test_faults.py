"""Nothing is lost and nothing is posted twice, however the server dies and GitHub fails.

The seed fixes the sequence of faults and the kind of each death. Which call meets which fault is up to the threads.
"""

import itertools
import random
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from bot.service.store.jobs import open_store
from tests.fake_github import FakeGitHub
from tests.service.harness import wait_for
from tests.triage.project import Repository

SEED = 6
KILLS = 50
ISSUES = 200
REPORT = """This crashes with a segmentation fault.

```python
from numba import njit

@njit
def add(x):
    return x + 1

print(add(1))
```
"""


class KillingGitHub(FakeGitHub):
    """Can kill the server between a call taking effect and the answer, which a timer would seldom hit."""

    def __init__(self):
        super().__init__()
        self.knows_the_server = threading.Event()
        self.victim = None
        self.is_fatal = lambda call: False

    def answer(self, call):
        # The server asks for redeliveries as soon as it listens, and only then can it tell us its port.
        self.knows_the_server.wait(60)
        answer = super().answer(call)
        if self.is_fatal(call):
            self.victim.kill()
            return None
        return answer


@pytest.fixture
def github():
    with KillingGitHub() as fake:
        yield fake


@contextmanager
def server_process(github, log_file, is_fatal=lambda call: False):
    command = [sys.executable, "-m", "tests.service.killable_server"]
    root = Path(__file__).parents[2]
    github.knows_the_server.clear()
    with (
        log_file.open("a") as log,
        subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            url = process.stdout.readline().strip()
            assert url, log_file.read_text()[-3000:]
            github.victim, github.is_fatal = process, is_fatal
            github.deliver_to(url)
            github.knows_the_server.set()
            yield process
        finally:
            process.kill()
            github.deliver_to(None)


def posts_a_comment(call):
    return call.method == "POST" and call.path.endswith(("/comments", "/check-runs"))


def nth_call(n):
    counter = itertools.count(1)
    return lambda call: next(counter) == n


def live_and_die(github, log_file, deliveries, chance):
    """Half of the deliveries are sent before the server is up."""
    death = chance.choice(["on posting", "on any call", "between calls"])
    calls = chance.randint(1, 25)
    is_fatal = {"on posting": posts_a_comment, "on any call": nth_call(calls)}.get(death, lambda call: False)
    half = len(deliveries) // 2
    for delivery in deliveries[:half]:
        assert github.deliver(delivery) == 0
    calls_before = len(github.calls)
    with server_process(github, log_file, is_fatal) as process:
        for delivery in deliveries[half:]:
            github.deliver(delivery)
        if death == "between calls":
            wait_for(lambda: len(github.calls) >= calls_before + calls)
            process.kill()
        assert process.wait(60) == -signal.SIGKILL


def report_issue(github, number, repositories):
    """Gives its deliveries. Every third issue is also asked about, and every seventh is announced twice."""
    author, repository = f"user-{number % 40}", repositories[number % len(repositories)]
    issue = github.add_issue(REPORT, title=f"Crash {number}", author=author, repository=repository)
    deliveries = [github.opened(issue)] * (2 if number % 7 == 0 else 1)
    if number % 3 == 0:
        deliveries.append(github.commented(issue, "/repro", author=author))
    return deliveries


def propose_fix(github, project, issue, fixed):
    """For an issue that has its comment. The repository holds no compiler, so the check needs no trial."""
    fixed[issue] = github.add_pull_request(
        f"Fixes #{issue.number}", author=f"fixer-{len(fixed)}", repository=issue.repository
    )
    fixed[issue].commits = project.git("rev-parse", "HEAD"), project.commit("Fix it")
    return [github.proposed(fixed[issue])] * 2


def is_idle(store):
    counts = store.counts()
    return counts["queued"] == counts["running"] == 0


@pytest.mark.slow
def test_each_summary_reply_and_check_run_is_made_exactly_once(github, tmp_path, monkeypatch):
    log_file, chance = tmp_path / "server.log", random.Random(SEED)
    repositories = [f"owner-{number}/compiler" for number in range(4)]
    project, fixed = Repository(tmp_path / "project"), {}
    project.commit("Start")
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    for repository in repositories:
        github.add_installation(repository)
        github.config[repository], github.git[repository] = "history: false", project.folder
    # So that each life has a pull request, whatever the earlier ones got done.
    with server_process(github, log_file), open_store(tmp_path / "data", as_server=False) as store:
        for number in range(ISSUES, ISSUES + KILLS):
            assert {github.deliver(each) for each in report_issue(github, number, repositories)} <= {200, 202}
        wait_for(lambda: is_idle(store), 120)
    known, calm_calls = list(github.issues.values()), len(github.calls)
    faults = github.fail_at_random(0.2, seed=SEED)

    sent = set()
    for life in range(KILLS):
        deliveries = [each for n in range(life, ISSUES, KILLS) for each in report_issue(github, n, repositories)]
        deliveries += propose_fix(github, project, known[life], fixed)
        sent.update(delivery.id for delivery in deliveries)
        live_and_die(github, log_file, deliveries, chance)
    with server_process(github, log_file), open_store(tmp_path / "data", as_server=False) as store:
        wait_for(lambda: all(map(store.knows, sent)), 120)
        wait_for(lambda: is_idle(store), 300)
        assert store.counts()["failed"] == 0

    issues = [issue for issue in github.issues.values() if not issue.is_pull_request]
    assert len(issues) == ISSUES + KILLS
    assert {issue.title: len(issue.bot_comments) for issue in issues if len(issue.bot_comments) != 1} == {}
    assert [issue.title for issue in issues if f"`{issue.title}`" not in issue.bot_comments[0].body] == []
    commands = {issue.title: sum(one.body == "/repro" for one in issue.comments) for issue in issues}
    assert {issue.title: len(issue.replies) for issue in issues} == commands
    assert sorted(run.commit for run in github.check_runs) == sorted(one.commits[1] for one in fixed.values())
    assert len(fixed) == KILLS
    assert github.count("DELETE", "/comments/") == 0, "a comment was posted twice, and then tidied away"

    # The run proves little unless it met the cases that it is about.
    lost_answers = sum(posts_a_comment(fault) and fault.after_effect for fault in faults.struck)
    redelivered = sum(attempt.redelivery and attempt.status_code == 202 for attempt in github.hook.attempts)
    print(f"{len(faults.struck)} of {len(github.calls)} calls failed; {lost_answers=}, {redelivered=}")
    assert len(faults.struck) / (len(github.calls) - calm_calls) == pytest.approx(0.2, abs=0.03)
    assert lost_answers > 0
    assert redelivered >= ISSUES // 4
