"""Which queue a job goes to, which results count, and how a job ends when none comes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bot.service.fleet import dispatcher
from bot.service.fleet.runner import FleetRunner
from repro_runners.model import Attachment, CommitSource, Job, Repro, Script
from repro_runners.model.job import ASK_FOR_GPU, NO_GPU
from repro_runners.worker import messages
from repro_runners.worker.messages import Failed, Investigated, Listed, Reply
from tests.fleet.in_process import call, outcome
from tests.service.harness import bug, complete, ended, server_thread, wait_for

UNDECIDED = outcome("Compiled only.", remarks=(NO_GPU,), needs="gpu")


def ask(github, server, command="/repro", issue=None, **options):
    issue = issue or github.add_issue(bug())
    delivery = github.commented(issue, command, **options)
    assert delivery.send(server.url).status_code == 202
    return issue, delivery


def comment_after(server, issue, delivery):
    ended(server, delivery)
    (comment,) = issue.bot_comments or issue.replies[-1:]
    return comment.body


def test_runs_are_out_side_by_side_up_to_the_setting(github, broker, monkeypatch):
    monkeypatch.setenv("REPROBOT_CONCURRENT_RUNS", "2")
    with server_thread(None) as server:
        asked = [ask(github, server) for _ in range(3)]
        first, second = broker.take(), broker.take()
        wait_for(lambda: server.store.get(asked[2][1].id).lane == "runs")
        assert server.store.counts()["running"] == 2
        broker.reply(second, outcome("Answer two."))
        broker.reply(broker.take(), outcome("Answer three."))
        broker.reply(first, outcome("Answer one."))
        comments = [comment_after(server, *each) for each in asked]
    assert "Answer three" in comments[2]
    assert sorted("Answer one" in comment for comment in comments[:2]) == [False, True]


def test_a_maintainers_job_goes_on_to_a_gpu_when_it_needs_one(github, broker, server):
    asked = ask(github, server, author="maintainer")
    broker.reply(on_cpu := broker.take("cpu"), UNDECIDED)
    broker.reply(on_gpu := broker.take("gpu"), outcome("Ran on a card."))
    assert (on_cpu.task.job.gpu, on_gpu.task.job.gpu) == ("never", "always")
    assert "Ran on a card" in comment_after(server, *asked)


def test_a_strangers_job_never_does(github, broker, server):
    asked = ask(github, server)
    broker.reply(broker.take("cpu"), UNDECIDED)
    comment = comment_after(server, *asked)
    assert (ASK_FOR_GPU in comment, NO_GPU in comment, broker.orders["gpu"].empty()) == (True, False, True)


def test_repro_gpu_goes_straight_there_and_falls_back_when_the_last_worker_leaves(github, broker, monkeypatch):
    monkeypatch.setenv("REPROBOT_WORKER_WAIT_SECONDS", "0.1")
    with server_thread(None) as server:
        asked = ask(github, server, "/repro gpu", author="maintainer")
        wait_for(broker.orders["gpu"].qsize)
        assert broker.orders["cpu"].empty()
        broker.workers["gpu"] = 0
        broker.reply(broker.take("cpu"), UNDECIDED)
        assert "No GPU worker is running" in comment_after(server, *asked)
        assert call(server, broker.take("gpu"), "POST", "lease").status_code == 410


def test_a_fleet_with_no_gpu_does_not_wait_for_one(github, broker, server):
    broker.workers["gpu"] = 0
    asked = ask(github, server, author="maintainer")
    broker.reply(broker.take(), UNDECIDED)
    assert "No GPU worker is running" in comment_after(server, *asked)


@pytest.mark.parametrize("workers", [{"cpu": 0}, {}], ids=["no worker", "no broker"])
def test_with_nobody_to_run_it_even_an_unasked_job_ends_in_a_comment(github, broker, monkeypatch, workers):
    monkeypatch.setenv("REPROBOT_WORKER_WAIT_SECONDS", "0.1")
    broker.workers, issue = workers, github.add_issue(bug())
    github.fail("POST", "/comments$")
    with server_thread(None) as server:
        assert complete(server, github.opened(issue)).state == "failed"
        assert "No worker was there" in issue.bot_comments[0].body
        broker.orders.clear()
        broker.workers = {"cpu": 1}
        asked = ask(github, server, issue=issue)
        broker.reply(broker.take())
        assert "No worker" not in comment_after(server, *asked)


def test_only_the_first_result_on_the_right_token_counts(github, broker, server):
    broker.refusals = 2
    asked, order = ask(github, server), broker.take()
    broker.reply(order.model_copy(update={"token": "A" * 43}), outcome("Forged."))
    broker.reply(order, outcome("Genuine."))
    broker.reply(order, outcome("Late."))
    assert "Genuine" in comment_after(server, *asked)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"version": 99}, "version is 99"),
        ({"answer": {"did": "investigate", "outcome": {"findings": {"verdict": "guilty"}}}}, "literal_error"),
        ({"answer": Listed(files={}).model_dump()}, "another question"),
        ({"answer": Failed.because("no disk").model_dump()}, "no disk"),
    ],
)
def test_a_bad_result_fails_the_attempt_and_is_never_posted(github, broker, server, change, note):
    (issue, delivery), order = ask(github, server), broker.take()
    broker.deliver(json.dumps({"version": messages.VERSION, "token": order.token, "answer": None} | change).encode())
    again = broker.take()
    assert note in server.store.get(delivery.id).note
    assert (issue.bot_comments, again.token != order.token) == ([], True)


def test_a_job_too_large_to_send_says_so(github, broker, server, monkeypatch):
    monkeypatch.setattr(messages, "MAX_MESSAGE_BYTES", 100)
    assert "cannot be sent to a worker" in comment_after(server, *ask(github, server))


@pytest.mark.parametrize("command", ["/repro cancel", "/repro"])
def test_a_cancelled_or_superseded_job_is_no_longer_out(github, broker, server, command):
    issue = github.add_issue(bug())
    (delivery := github.opened(issue)).send(server.url)
    order = broker.take()
    assert call(server, order, "POST", "lease").status_code == 204
    later = ask(github, server, command, issue)
    assert ended(server, delivery).state == "cancelled"
    assert call(server, order, "PUT", "lease").status_code == 410
    broker.reply(order, outcome("Stale."))
    if command == "/repro":
        broker.reply(broker.take())
    assert "Stale" not in comment_after(server, *later)


def test_a_restarted_server_keeps_the_answers_it_had_and_waits_for_the_rest(github, broker):
    with server_thread(None) as server:
        asked = ask(github, server, author="maintainer")
        broker.reply(broker.take("cpu"), UNDECIDED)
        order = broker.take("gpu")
        assert call(server, order, "POST", "lease").status_code == 204
    with server_thread(None) as server:
        assert call(server, order, "PUT", "lease").status_code == 204
        broker.reply(order, outcome("Ran on a card."))
        assert "Ran on a card" in comment_after(server, *asked)
    assert broker.orders["cpu"].empty() and broker.orders["gpu"].empty()


@pytest.mark.slow
def test_an_order_that_is_taken_and_never_started_is_not_sent_for_ever(github, broker, monkeypatch):
    monkeypatch.setenv("REPROBOT_WORKER_SILENCE_SECONDS", "1")
    monkeypatch.setattr(dispatcher, "MAX_LOSSES", 1)
    with server_thread(None) as server:
        asked = ask(github, server)
        broker.take()
        assert "no worker saw it through" in comment_after(server, *asked)


@pytest.mark.slow
def test_a_lost_order_is_sent_again_and_a_job_is_started_only_three_times(github, broker, monkeypatch):
    monkeypatch.setenv("REPROBOT_WORKER_SILENCE_SECONDS", "1")
    with server_thread(None) as server:
        asked, lost, again = ask(github, server), broker.take(), broker.take()
        broker.deliver(Reply(token=lost.token, answer=Failed.because("too late")).encode())
        assert [call(server, again, "POST", "lease").status_code for _ in range(4)] == [204, 204, 204, 410]
        assert "started 3 times" in comment_after(server, *asked)


def test_a_native_build_never_takes_the_only_worker_and_goes_out_alone():
    part = Attachment(name="source", sha256="0" * 64)
    commit = CommitSource(id="a" * 40, day="2025-01-01", packages=part, native="0" * 64, whole=(part,))
    job = Job(repro=Repro(toolchain="numba", scripts=(Script.of("pass"),)), commit=commit, gpu="never")
    workers, out, may_end = [1], [], threading.Event()

    def ask(queue, task, progress):
        out.append(task.job)
        assert not task.job.may_build or may_end.wait(60)
        return Investigated(outcome=outcome())

    runner = FleetRunner(SimpleNamespace(workers=lambda queue: workers[0], ask=ask))
    assert (runner.run(job, print).needs, out) == ("build", [])
    workers[0], waiting = 2, threading.Event()
    with ThreadPoolExecutor() as pool:
        builds = [pool.submit(runner.run, job, lambda _: waiting.set()) for _ in range(2)]
        assert waiting.wait(60)
        runner.run(job.model_copy(update={"commit": None}), print)
        assert [one.may_build for one in out] == [True, False]
        may_end.set()
    assert [build.result().needs for build in builds] == [None, None]
