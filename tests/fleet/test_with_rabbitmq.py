"""`reprobot serve`, workers and Debian's RabbitMQ, as processes that die. They speak TLS unless a test says not."""

import os
import re
import signal
from pathlib import Path

import amqp
import pytest
import requests
from amqp.exceptions import AccessRefused

from tests.fleet.certificates import make_certificates
from tests.fleet.processes import Fleet
from tests.fleet.rabbitmq import PASSWORDS
from tests.reports import NUMBA, report
from tests.service.harness import bug, wait_for
from tests.stopping import LONGER_THAN_ANY_TEST, SLEEPS, are_gone, jailed_sleepers

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
SECONDS = 1200  # The first run downloads a compiler.
IMPATIENT = {"REPROBOT_WORKER_SILENCE_SECONDS": "4"}


@pytest.fixture
def fleet(rabbitmq, tmp_path):
    with Fleet(rabbitmq, tmp_path) as started:
        yield started


def ask(github, fleet, text, command="/repro", **options):
    issue = github.add_issue(text)
    assert github.commented(issue, command, **options).send(fleet.url).status_code == 202
    return issue


def the_comment(issue, seconds=120):
    (comment,) = wait_for(lambda: issue.bot_comments or issue.replies, seconds)
    return comment.body


def starts(*workers):
    return sum(worker.log.count('"started: ') for worker in workers)


def test_every_issue_gets_one_comment_though_a_worker_is_killed_and_the_broker_restarts(github, rabbitmq, fleet):
    server, doomed, survivor = fleet.server(), fleet.worker(), fleet.worker()
    example = github.add_issue((EXAMPLES / "dump-flag-changes-ir.md").read_text())
    assert github.opened(example).send(fleet.url).status_code == 202
    script = "from numba import njit\nprint(njit(lambda: {} * 7)())"
    issues = {n * 7: ask(github, fleet, report(f"{NUMBA} prints `{n * 7}`", script.format(n))) for n in (11, 12, 13)}

    doomed.wait_for_log("Running the script", SECONDS)
    doomed.kill()
    assert starts(doomed) > doomed.log.count('"answered"')
    wait_for(lambda: rabbitmq.waiting("cpu"))
    rabbitmq.stop()
    assert not all(issue.bot_comments for issue in [example, *issues.values()])
    rabbitmq.start()

    wait_for(lambda: server.log.count('"posted: reproduced"') == 4, SECONDS)
    assert re.search(r"NUMBA_DUMP_LLVM=1.*^```diff\n.*DISubroutineType", the_comment(example), re.S | re.M)
    for printed, issue in issues.items():
        assert the_comment(issue).startswith("<!--") and "**Reproduced** on numba 0.61.0" in the_comment(issue)
        assert str(printed) in the_comment(issue)
    assert github.count("POST", "/comments$") == 4 + len(issues)  # and a reply to each command
    assert survivor.log.count('"answered"') >= 4 - doomed.log.count('"answered"')
    assert server.log.count("connected to the broker") == 2
    assert not any(password in process.log for password in PASSWORDS.values() for process in (server, survivor))


@pytest.mark.parametrize("account", ["cpu", "gpu"])
def test_a_workers_account_can_only_read_its_queue_and_write_results(rabbitmq, account):
    message, other = amqp.Message("{}"), {"cpu": "gpu", "gpu": "cpu"}[account]
    with rabbitmq.channel(account) as channel:
        assert channel.basic_get(account) is None
        channel.basic_publish(message, "results")
    for refused in [
        lambda channel: channel.basic_publish(message, "orders", account),
        lambda channel: channel.basic_publish(message, "orders", other),
        lambda channel: channel.basic_publish(message, "", account),
        lambda channel: channel.basic_get(other),
        lambda channel: channel.basic_get("results"),
        lambda channel: channel.queue_declare("mine"),
        lambda channel: channel.queue_bind(account, "results"),
        lambda channel: channel.queue_delete(account),
    ]:
        with rabbitmq.channel(account) as channel, pytest.raises(AccessRefused):
            refused(channel)
    assert [rabbitmq.waiting(queue) for queue in ("cpu", "gpu", "results")] == [0, 0, 1]


def test_the_servers_account_may_configure_the_queues_but_not_take_jobs_or_write_results(rabbitmq):
    with rabbitmq.channel("server") as channel:
        assert channel.queue_declare("cpu", durable=True, auto_delete=False).queue == "cpu"
    with rabbitmq.channel("server") as channel, pytest.raises(AccessRefused):
        channel.basic_get("cpu")
    with rabbitmq.channel("server") as channel, pytest.raises(AccessRefused):
        channel.basic_publish(amqp.Message("{}"), "results")


def test_a_broker_is_trusted_only_with_the_right_authority_and_name(rabbitmq, fleet, tmp_path):
    by_another_name = rabbitmq.settings("cpu")["REPROBOT_BROKER_URL"].replace("127.0.0.1", "localhost")
    for variables, said in [
        ({"REPROBOT_BROKER_CA_FILE": make_certificates(tmp_path / "other").ca}, "CERTIFICATE_VERIFY_FAILED"),
        ({"REPROBOT_BROKER_CA_FILE": ""}, "CERTIFICATE_VERIFY_FAILED"),
        ({"REPROBOT_BROKER_URL": by_another_name}, "Hostname mismatch"),
    ]:
        worker = fleet.worker(stand_in=True, wait=False, **variables)
        worker.wait_for_log(said)
        worker.kill()
        assert "taking jobs" not in worker.log
    fleet.server(REPROBOT_BROKER_CA_FILE="").wait_for_log("CERTIFICATE_VERIFY_FAILED")


@pytest.mark.parametrize("change", [("cpu-password", "wrong"), ("cpu:cpu", "gpu:gpu"), ("/reprobot\0", "/other")])
def test_a_worker_that_the_broker_refuses_says_so_in_one_line(rabbitmq, fleet, change):
    url = f"{rabbitmq.settings('cpu')['REPROBOT_BROKER_URL']}\0".replace(*change).rstrip("\0")
    worker = fleet.worker(wait=False, REPROBOT_BROKER_URL=url)
    assert worker.process.wait(120) == 2
    assert "must name the account reprobot-cpu" in worker.log.splitlines()[-1]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_the_broker_hands_on_a_killed_workers_job(github, rabbitmq, fleet, how):
    plain = rabbitmq.settings("cpu", tls=False)
    server, first = fleet.server(**rabbitmq.settings("server", tls=False)), fleet.worker(stand_in=True, **plain)
    issue = ask(github, fleet, bug("'HOLD'"))
    first.wait_for_log("holding")
    second = fleet.worker(stand_in=True, **plain)
    os.killpg(first.process.pid, how)
    second.wait_for_log("holding")
    fleet.release()
    assert "Seen by a cpu worker" in the_comment(issue)
    assert "sending it again" not in server.log


def test_a_job_that_kills_every_worker_stops_and_the_next_one_runs(github, fleet):
    fleet.server(**IMPATIENT)
    workers = [fleet.worker(stand_in=True) for _ in range(2)]
    assert "started 3 times" in the_comment(ask(github, fleet, bug("'KILL'")))
    assert starts(*workers) == 3
    assert "Seen by a cpu worker" in the_comment(ask(github, fleet, bug()))


def test_a_result_that_comes_while_the_server_is_dead_is_posted_with_no_second_run(github, rabbitmq, fleet):
    server, worker = fleet.server(PYTHONHASHSEED="1"), fleet.worker(stand_in=True)
    issue = ask(github, fleet, bug("'HOLD'", prose="It crashes, or hangs, or gives the wrong result."))
    worker.wait_for_log("holding")
    server.kill()
    fleet.release()
    wait_for(lambda: rabbitmq.waiting("results"))
    rabbitmq.stop()
    fleet.server(PYTHONHASHSEED="2")
    rabbitmq.start()
    assert "Seen by a cpu worker" in the_comment(issue)
    assert starts(worker) == 1


def test_a_job_in_the_queue_and_one_under_way_outlive_a_killed_broker(github, rabbitmq, fleet):
    server, worker = fleet.server(), fleet.worker(stand_in=True)
    under_way = ask(github, fleet, bug("'HOLD'"))
    worker.wait_for_log("holding")
    queued = ask(github, fleet, bug())
    wait_for(lambda: rabbitmq.waiting("cpu"))
    rabbitmq.stop(signal.SIGKILL)
    meanwhile = ask(github, fleet, bug(2))
    fleet.release()
    worker.wait_for_log("could not send the result")
    rabbitmq.start()
    assert all("Seen by a cpu worker" in the_comment(issue, 240) for issue in (under_way, queued, meanwhile))
    assert "retrying" not in server.log


def test_a_queue_with_no_worker_ends_in_a_comment_and_a_late_worker_runs_nothing(github, fleet):
    fleet.server(REPROBOT_WORKER_WAIT_SECONDS="3")
    assert "No worker was there to run it" in the_comment(ask(github, fleet, bug()))
    late = fleet.worker(stand_in=True)
    late.wait_for_log("no longer out")
    assert starts(late) == 0


def test_each_queue_reaches_its_own_worker_and_rubbish_among_the_results_stops_nothing(github, rabbitmq, fleet):
    with rabbitmq.channel("gpu") as channel:
        for body, properties in [
            (b"", {}),
            (b"\xff", {"content_encoding": "utf-8"}),
            (b"x" * (9 << 20), {}),
            (b"{}", {"content_type": "application/x-python-serialize", "application_headers": {"compression": "zip"}}),
        ]:
            channel.basic_publish(amqp.Message(body, **properties), "results")
    server = fleet.server(REPROBOT_METRICS_PORT="0")
    fleet.worker(stand_in=True), fleet.worker("gpu", stand_in=True)
    assert "Seen by a gpu worker" in the_comment(ask(github, fleet, bug("'VALUES'"), author="maintainer"))
    assert "Seen by a cpu worker" in the_comment(ask(github, fleet, bug("'VALUES'")))
    assert (server.log.count("a malformed result"), rabbitmq.waiting("results")) == (4, 0)
    metrics = server.wait_for_log(r'metrics at ([^"]+)"')[1]
    wait_for(lambda: 'reprobot_workers{queue="gpu"} 1.0' in requests.get(metrics).text)


@pytest.mark.parametrize("how", ["cancel", "SIGTERM"])
def test_a_workers_jail_is_ended(github, fleet, how):
    fleet.server()
    worker = fleet.worker(**LONGER_THAN_ANY_TEST)
    issue = ask(github, fleet, SLEEPS)
    jail = wait_for(lambda: jailed_sleepers(worker.process.pid), SECONDS)
    if how == "cancel":
        github.commented(issue, "/repro cancel").send(fleet.url)
        ask(github, fleet, bug())
        wait_for(lambda: starts(worker) == 2, 60)
    else:
        worker.process.terminate()
        assert worker.process.wait(60) == 0
    wait_for(lambda: are_gone(jail), 60)
