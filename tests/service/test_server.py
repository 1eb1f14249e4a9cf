"""`serve` refuses a bad setup in one line, and as a process it stops cleanly and loses nothing."""

import json
import logging
import signal
import socket

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from bot.service.server import serve
from bot.service.settings import SettingsError
from repro_runners import sandbox
from repro_runners.errors import SandboxUnavailable
from tests.service.harness import ServerProcess, bug, complete, server_thread, wait_for


@pytest.fixture(autouse=True)
def _logging_restored(monkeypatch):
    """`serve` adds a handler on a stream that pytest closes after the test."""
    root = logging.getLogger()
    monkeypatch.setattr(root, "handlers", list(root.handlers))
    monkeypatch.setattr(root, "level", root.level)
    yield
    logging.captureWarnings(False)


@pytest.fixture
def busy_port():
    """Also keeps a `serve` that wrongly accepts its settings from running for ever."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def refusal(port):
    with pytest.raises(SettingsError) as raised:
        serve("127.0.0.1", port)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_every_missing_setting_is_named(monkeypatch, busy_port):
    names = ["REPROBOT_APP_ID", "REPROBOT_PRIVATE_KEY_FILE", "REPROBOT_WEBHOOK_SECRET"]
    for name in names:
        monkeypatch.delenv(name)
    message = refusal(busy_port)
    assert all(f"{name} is not set: set it to" in message for name in names)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REPROBOT_WEBHOOK_SECRET", ""),
        ("REPROBOT_WEBHOOK_SECRET", " \n"),
        ("REPROBOT_APP_ID", "my app"),
        ("REPROBOT_PRIVATE_KEY_FILE", "{tmp}/absent.pem"),
        ("REPROBOT_PRIVATE_KEY_FILE", "{tmp}"),
        ("REPROBOT_GITHUB_API_URL", "no url"),
        ("REPROBOT_DATA_DIR", "{tmp}/app.pem"),
        ("REPROBOT_ALLOWED_ACCOUNTS", "example/compiler"),
        ("REPROBOT_ALLOWED_ACCOUNTS", ","),
        ("REPROBOT_KEEP_DAYS", "1"),
        ("REPROBOT_USER_RUNS_PER_DAY", "0"),
        ("REPROBOT_MEMORY_MB", "plenty"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, tmp_path, busy_port, name, value):
    monkeypatch.setenv(name, value.format(tmp=tmp_path))
    assert name in refusal(busy_port)


def test_a_file_that_is_no_private_key_is_refused(github, tmp_path, busy_port):
    for content in (b"", b"\xff", github.public_key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)):
        (tmp_path / "app.pem").write_bytes(content)
        assert "RSA private key" in refusal(busy_port)


def test_a_key_given_in_place_of_its_path_is_not_echoed(github, monkeypatch, busy_port):
    monkeypatch.setenv("REPROBOT_PRIVATE_KEY_FILE", github.private_key)
    assert github.private_key.splitlines()[1] not in refusal(busy_port)


def test_a_bad_port_is_refused(busy_port):
    assert f"port {busy_port} is in use" in refusal(busy_port)
    assert "--port" in refusal(70_000)


def test_the_sandbox_is_checked_before_listening(monkeypatch, busy_port):
    def unavailable():
        raise SandboxUnavailable("install bubblewrap")

    monkeypatch.setattr(sandbox, "check", unavailable)
    with pytest.raises(SandboxUnavailable):
        serve("127.0.0.1", busy_port)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_answered_delivery_outlives_the_process(github, tmp_path, stop, status):
    issue = github.add_issue("Nothing to run here.")
    outage = github.fail("POST", "/comments$", times=1000)
    with ServerProcess(tmp_path / "first.log") as server:
        assert github.commented(issue, "/repro").send(server.url).status_code == 202
        server.process.send_signal(stop)
        assert server.process.wait(60) == status
        assert "Traceback" not in server.log
    outage.times = 0
    with ServerProcess(tmp_path / "second.log") as server:
        server.wait_for_log("posted: no-repro")
    assert any(json.loads(line).get("issue") == "example/compiler#1" for line in server.log.splitlines())
    assert len(issue.bot_comments) == 1


def test_a_busy_metrics_port_names_its_setting(monkeypatch, busy_port):
    monkeypatch.setenv("REPROBOT_METRICS_PORT", str(busy_port))
    assert "another REPROBOT_METRICS_PORT" in refusal(busy_port)


def test_what_was_missed_while_down_is_requested_at_the_start(github, triage):
    issue = github.add_issue(bug())
    github.miss(github.opened(issue))
    outage = github.fail("GET", "/hook/deliveries", status=401, times=10**6)
    with server_thread(triage, retry_delays=(0.05,) * 1000) as server:
        github.deliver_to(server.url)
        outage.times = 0
        assert len(wait_for(lambda: issue.bot_comments)) == 1


def test_an_enterprise_server_is_reached_by_its_base_url(github, triage, monkeypatch):
    monkeypatch.setenv("REPROBOT_GITHUB_API_URL", github.enterprise_url)
    github.config["example/compiler"] = "verdict_labels: {reproduced: confirmed}"
    issue = github.add_issue(bug())
    with server_thread(triage) as server:
        for _ in range(2):
            complete(server, github.commented(issue, "/repro"))
    assert (issue.comments[0].reactions, issue.labels, issue.bot_comments[0].edits) == (["eyes"], ["confirmed"], 1)
    assert {call.api for call in github.calls} == {github.enterprise_url}
