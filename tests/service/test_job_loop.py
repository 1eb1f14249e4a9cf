"""Jobs survive failures and restarts, end with one comment, and do not go on for ever."""

import logging
import threading
import time

import pytest

from bot.github import read_delivery
from bot.service.store.job import Lane
from bot.service.store.jobs import open_store
from repro_runners.errors import IndexUnreachable
from tests.service.harness import bug, complete, ended, server_thread, wait_for


def test_a_fault_of_the_runner_is_retried_and_never_posted(github, triage, server):
    triage.steps = [IndexUnreachable("no index")]
    issue = github.add_issue(bug())
    job = complete(server, github.opened(issue))
    assert (job.state, job.attempts) == ("done", 2)
    (comment,) = issue.bot_comments
    assert "Result of run 2" in comment.body


@pytest.mark.parametrize("after_effect", [False, True])
def test_a_failed_post_is_retried_without_investigating_again(github, triage, server, after_effect):
    github.fail("POST", "/comments", after_effect=after_effect)
    issue = github.add_issue(bug())
    job = complete(server, github.opened(issue))
    assert (job.state, job.attempts, len(triage.reports), len(issue.bot_comments)) == ("done", 2, 1, 1)


def test_a_job_that_keeps_failing_stops_and_tells_only_who_asked(github, triage, server):
    triage.steps = [RuntimeError("a detail for the operator")] * 6
    issue = github.add_issue(bug())
    job = complete(server, github.opened(issue))
    assert (job.state, job.attempts, issue.bot_comments) == ("failed", 3, [])

    assert complete(server, github.commented(issue, "/repro")).state == "failed"
    (comment,) = issue.replies
    assert "could not be finished" in comment.body
    assert "a detail" not in comment.body


def test_a_stranger_is_not_told_of_a_failure(github, server):
    github.fail("GET", "/permission", times=3)
    issue = github.add_issue(bug())
    assert complete(server, github.commented(issue, "/repro", author="stranger")).state == "failed"
    assert issue.bot_comments == []


def test_a_job_that_is_backing_off_holds_up_no_other_issue(github, triage):
    triage.steps = [IndexUnreachable("no index")]
    first, second = (github.opened(github.add_issue(bug())) for _ in range(2))
    with server_thread(triage, retry_delays=(3600,)) as server:
        first.send(server.url)
        assert complete(server, second).state == "done"
        waiting = server.store.get(first.id)
        assert (waiting.state, waiting.attempts) == ("queued", 1)


@pytest.mark.parametrize(("crashes", "state", "comments"), [(0, "done", 1), (2, "done", 1), (3, "failed", 0)])
def test_a_start_takes_up_what_a_crash_left(github, triage, tmp_path, crashes, state, comments):
    issue = github.add_issue(bug())
    delivery = github.opened(issue)
    with open_store(tmp_path / "data") as store:
        store.add([(delivery.id, read_delivery(delivery.event, delivery.body))])
        for _ in range(crashes):
            store.requeue_running(Lane.EVENTS, count_attempt=True)
            store.claim(Lane.EVENTS)
    with server_thread(triage) as server:
        assert (ended(server, delivery).state, len(issue.bot_comments)) == (state, comments)


def test_a_shutdown_interrupts_the_investigation_and_costs_no_attempt(github, triage):
    unwound = threading.Event()

    def endless(progress):
        try:
            while True:
                progress("still at it")
                time.sleep(0.01)
        finally:
            unwound.set()

    triage.steps = [endless]
    issue = github.add_issue(bug())
    delivery = github.opened(issue)
    with server_thread(triage) as server:
        delivery.send(server.url)
        wait_for(lambda: triage.reports)
    assert unwound.is_set()
    assert issue.bot_comments == []
    with server_thread(triage) as server:
        assert (ended(server, delivery).attempts, len(issue.bot_comments)) == (1, 1)


def test_a_result_that_comes_after_the_shutdown_is_dropped(github, triage):
    release, threads = threading.Event(), []

    def stuck(_):
        threads.append(threading.current_thread())
        release.wait(60)

    triage.steps = [stuck]
    issue = github.add_issue(bug())
    with server_thread(triage, grace_seconds=0.01) as server:
        github.opened(issue).send(server.url)
        (thread,) = wait_for(lambda: threads)
    release.set()
    wait_for(lambda: not thread.is_alive())
    assert issue.bot_comments == []


def test_issue_text_cannot_forge_a_line_of_the_log(github, triage, server, caplog):
    caplog.set_level(logging.INFO)
    forged = "%s\nERROR forged\x1b[2J"
    triage.steps = [ValueError(forged), lambda progress: progress(forged)]
    complete(server, github.opened(github.add_issue(bug(prose=forged))))
    assert caplog.text.count(repr(forged)) == 2
    assert "\nERROR forged" not in caplog.text


@pytest.mark.parametrize(
    ("limit", "wait"),
    [
        ({"seconds": 900}, 900),
        ({"secondary": True, "seconds": 300, "status": 429}, 300),
        ({"secondary": True, "seconds": None}, 60),
    ],
)
def test_a_rate_limit_is_waited_out_and_costs_no_attempt(github, server, tmp_path, limit, wait):
    github.rate_limit("POST", "/comments$", **limit)
    limited = github.opened(github.add_issue(bug()))
    before = time.time()
    limited.send(server.url)
    wait_for(lambda: "RateLimited" in server.store.get(limited.id).note)
    assert server.store.get(limited.id).attempts == 0
    assert before + wait - 1 <= server.store.next_due(Lane.RUNS, after=0) <= time.time() + wait + 1

    behind = github.add_issue(bug())
    held_back = github.opened(behind)
    held_back.send(server.url)
    wait_for(lambda: "not lifted" in server.store.get(held_back.id).note)
    assert github.count("GET", f"/issues/{behind.number}") == 0

    github.add_installation("other/compiler")
    assert complete(server, github.opened(github.add_issue(bug(), repository="other/compiler"))).state == "done"


def test_the_comment_is_posted_once_the_limit_lifts(github, triage, server):
    github.rate_limit("POST", "/comments$", secondary=True, seconds=1)
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    assert (len(issue.bot_comments), len(triage.reports)) == (1, 1)


def test_a_token_is_reused_until_github_refuses_it(github, triage, server):
    complete(server, github.opened(github.add_issue(bug())))
    assert github.count("POST", "/access_tokens") == 1
    triage.steps = [lambda _: github.expire_tokens()]
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    assert (len(issue.bot_comments), github.count("POST", "/access_tokens")) == (1, 2)


def test_a_single_404_does_not_drop_a_job(github, server):
    github.fail("GET", r"/issues/\d+$", status=404)
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    assert len(issue.bot_comments) == 1
