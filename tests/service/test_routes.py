"""What the webhook answers, and what it stores first."""

import gzip
import sqlite3
import threading

import pytest
import requests

from bot.service.routes import MAX_PAYLOAD_BYTES
from tests.fake_github import Delivery
from tests.service.harness import complete, ended, wait_for


def health(server):
    return requests.get(f"{server.url}/healthz", timeout=60).status_code


def test_deliveries_are_stored_and_answered_while_an_investigation_runs(github, triage, server):
    release = threading.Event()
    triage.steps = [lambda _: release.wait(60) and None]
    first, second = (github.opened(github.add_issue("text")) for _ in range(2))
    assert first.send(server.url).status_code == 202
    wait_for(lambda: triage.reports)
    assert second.send(server.url).status_code == 202
    assert health(server) == 200
    assert [server.store.get(delivery.id).state for delivery in (first, second)] == ["running", "queued"]
    release.set()
    assert ended(server, second).state == "done"


@pytest.mark.parametrize("signature", [None, "", "sha256=" + "0" * 64, "sha256=é"])
def test_a_bad_signature_stores_nothing(github, server, signature):
    delivery = github.opened(github.add_issue("text"))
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
    response = github.opened(github.add_issue("text")).send(server.url, {header: value})
    assert response.status_code == 400
    assert header in response.text


def test_a_missing_field_is_named(github, server):
    delivery = github.opened(github.add_issue("text"))
    del delivery.payload["installation"]
    response = delivery.send(server.url)
    assert (response.status_code, response.text) == (400, "malformed payload: installation: Field required\n")


def test_other_events_are_acknowledged_and_not_stored(server):
    ping = Delivery("ping", {"hook_id": 1})
    assert ping.send(server.url).status_code == 200
    assert server.store.get(ping.id) is None


@pytest.mark.parametrize(("size", "status"), [(MAX_PAYLOAD_BYTES, 202), (MAX_PAYLOAD_BYTES + 1, 413)])
def test_payloads_may_reach_githubs_limit(github, server, size, status):
    body = github.opened(github.add_issue("text")).body
    assert Delivery("issues", body.ljust(size)).send(server.url).status_code == status


def test_a_redelivery_does_nothing(github, triage, server):
    delivery = github.opened(github.add_issue("text"))
    job = complete(server, delivery)
    response = delivery.send(server.url)
    assert (response.status_code, response.text) == (200, "duplicate\n")
    assert server.store.get(delivery.id) == job
    assert len(triage.reports) == 1


def test_a_delivery_that_cannot_be_stored_is_not_acknowledged(github, server, tmp_path):
    database = sqlite3.connect(tmp_path / "data" / "reprobot.sqlite3")
    database.execute("CREATE TRIGGER full BEFORE INSERT ON jobs BEGIN SELECT RAISE(FAIL, 'disk full'); END")
    database.close()
    assert github.opened(github.add_issue("text")).send(server.url).status_code == 503


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_health_fails_when_the_job_loop_is_dead(github, triage, server):
    assert health(server) == 200
    triage.steps = [SystemExit()]
    github.opened(github.add_issue("text")).send(server.url)
    assert wait_for(lambda: health(server) == 503)
