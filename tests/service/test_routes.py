"""What the webhook answers, and what it stores first."""

import gzip
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from bot.service.http.routes import MAX_PAYLOAD_BYTES
from tests.fake_github import Delivery
from tests.service.harness import bug, complete, ended, server_thread, wait_for


def health(server):
    return requests.get(f"{server.url}/healthz", timeout=60).status_code


def test_deliveries_are_stored_and_answered_while_an_investigation_runs(github, triage, server):
    release = threading.Event()
    triage.steps = [lambda _: release.wait(60) and None]
    first, second = (github.opened(github.add_issue(bug())) for _ in range(2))
    assert first.send(server.url).status_code == 202
    wait_for(lambda: triage.reports)
    assert second.send(server.url).status_code == 202
    assert health(server) == 200
    wait_for(lambda: server.store.get(second.id).lane == "runs")
    assert [server.store.get(delivery.id).state for delivery in (first, second)] == ["running", "queued"]
    release.set()
    assert ended(server, second).state == "done"


@pytest.mark.parametrize("signature", [None, "", "sha256=" + "0" * 64, "sha256=é"])
def test_a_bad_signature_stores_nothing(github, server, signature):
    delivery = github.opened(github.add_issue(bug()))
    assert delivery.send(server.url, {"X-Hub-Signature-256": signature}).status_code == 401
    assert server.store.get(delivery.id) is None


def test_the_signature_is_checked_before_parsing(server):
    assert Delivery("issues", b"{", secret="wrong").send(server.url).status_code == 401
    assert Delivery("issues", b"{").send(server.url).status_code == 400


def test_a_body_is_not_inflated(server):
    plain = Delivery("ping", b"{}")
    packed = Delivery("ping", gzip.compress(plain.body))
    assert packed.send(server.url, plain.headers | {"Content-Encoding": "gzip"}).status_code == 401


@pytest.mark.parametrize(
    ("header", "value"), [("X-GitHub-Event", None), ("X-GitHub-Delivery", None), ("X-GitHub-Delivery", "a'; --")]
)
def test_a_bad_header_is_named(github, server, header, value):
    response = github.opened(github.add_issue(bug())).send(server.url, {header: value})
    assert response.status_code == 400
    assert header in response.text


def test_a_missing_field_is_named(github, server):
    delivery = github.opened(github.add_issue(bug()))
    del delivery.payload["installation"]
    response = delivery.send(server.url)
    assert (response.status_code, response.text) == (400, "malformed payload: installation: Field required\n")


def test_other_events_are_acknowledged_and_not_stored(server):
    ping = Delivery("ping", {"hook_id": 1})
    assert ping.send(server.url).status_code == 200
    assert server.store.get(ping.id) is None


@pytest.mark.parametrize(("size", "status"), [(MAX_PAYLOAD_BYTES, 202), (MAX_PAYLOAD_BYTES + 1, 413)])
def test_payloads_may_reach_githubs_limit(github, server, size, status):
    body = github.opened(github.add_issue(bug())).body
    assert Delivery("issues", body.ljust(size)).send(server.url).status_code == status


def test_a_redelivery_does_nothing(github, triage, server):
    delivery = github.opened(github.add_issue(bug()))
    job = complete(server, delivery)
    response = delivery.send(server.url)
    assert (response.status_code, response.text) == (200, "duplicate\n")
    assert server.store.get(delivery.id) == job
    assert len(triage.reports) == 1


def test_a_delivery_that_cannot_be_stored_is_not_acknowledged(github, server, tmp_path):
    database = sqlite3.connect(tmp_path / "data" / "reprobot.sqlite3")
    database.execute("CREATE TRIGGER full BEFORE INSERT ON jobs BEGIN SELECT RAISE(FAIL, 'disk full'); END")
    database.close()
    assert github.opened(github.add_issue(bug())).send(server.url).status_code == 503


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_health_fails_when_the_job_loop_is_dead(github, triage, server):
    assert health(server) == 200
    triage.steps = [SystemExit()]
    github.opened(github.add_issue(bug())).send(server.url)
    assert wait_for(lambda: health(server) == 503)


def test_a_burst_is_stored_whole_and_each_delivery_once(github, server):
    deliveries = [github.opened(github.add_issue("text")) for _ in range(30)]
    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(lambda each: each.send(server.url).status_code, sorted(deliveries * 2, key=id)))
    assert (statuses.count(202), statuses.count(200)) == (30, 30)
    assert all(server.store.knows(delivery.id) for delivery in deliveries)


def test_only_allowed_accounts_are_served(github, triage, monkeypatch):
    monkeypatch.setenv("REPROBOT_ALLOWED_ACCOUNTS", "friend, Example")
    outsider = github.commented(github.add_issue(bug(), repository="example-2/compiler"), "/repro")
    with server_thread(triage) as server:
        assert outsider.send(server.url).status_code == 200
        assert not server.store.knows(outsider.id)
        assert complete(server, github.opened(github.add_issue(bug()))).note == "posted: reproduced"


def test_metrics_have_a_port_of_their_own(github, triage, monkeypatch):
    monkeypatch.setenv("REPROBOT_METRICS_PORT", "0")
    github.fail("POST", "/comments$")
    with server_thread(triage) as server:
        complete(server, github.opened(github.add_issue(bug())))
        assert requests.get(f"{server.url}/metrics", timeout=60).status_code == 404
        assert server.metrics_url.startswith("http://127.0.0.1:")
        text = requests.get(server.metrics_url, timeout=60).text
    assert 'reprobot_delivery_seconds_count{outcome="queued"} 1.0' in text
    assert 'reprobot_job_seconds_count{outcome="retrying"} 1.0' in text
    assert 'reprobot_github_errors_total{status="502"} 1.0' in text
    assert 'reprobot_jobs{state="done"} 1.0' in text
