"""Real requests through Caddy, over TLS on loopback, to a server that records what reaches it."""

import http.client
import json
import socket
import ssl
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.service.http.routes import MAX_PAYLOAD_BYTES
from tests.deploy.programs import DEPLOY, need

pytestmark = pytest.mark.slow
WORKER, STRANGER = "127.0.0.2", "127.0.0.3"
PASSED = 202


class Echo(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(ConnectionError):
            self.send_response(PASSED)
            self.end_headers()
            self.wfile.write(f"{self.path} {self.headers['X-Hub-Signature-256']} {len(body)}".encode())

    do_GET = do_POST = do_PUT = answer


def on_loopback(variables, port):
    """The Caddyfile as JSON, changed only so that it touches nothing outside the test."""
    adapt = [need("caddy"), "adapt", "--config", DEPLOY / "Caddyfile"]
    config = json.loads(subprocess.check_output(adapt, env=variables))
    (server,) = config["apps"]["http"]["servers"].values()
    server |= {"listen": [f"127.0.0.1:{port}"], "automatic_https": {"disable_redirects": True}}
    config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    return json.dumps(config)


@contextmanager
def proxy(home, **variables):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(method, path, body=None, source=STRANGER):
        trust = ssl.create_default_context(cafile=home / ".local/share/caddy/pki/authorities/local/root.crt")
        connection = http.client.HTTPSConnection("localhost", port, context=trust, source_address=(source, 0))
        with closing(connection):
            connection.connect()
            with suppress(ConnectionError, ssl.SSLEOFError):  # a refusal can come before the body is sent
                connection.request(method, path, body, {"X-Hub-Signature-256": "signed"})
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as upstream:
        variables |= {"HOME": str(home), "SITE_HOST": "localhost", "UPSTREAM": f"127.0.0.1:{upstream.server_port}"}
        (home / "caddy.json").write_text(on_loopback(variables, port))
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        with subprocess.Popen([need("caddy"), "run", "--config", home / "caddy.json"], env=variables) as caddy:
            try:
                wait_until_answered(ask)
                yield ask
            finally:
                caddy.kill()
                upstream.shutdown()


def wait_until_answered(ask):
    for _ in range(300):
        with suppress(OSError, http.client.HTTPException):
            return ask("GET", "/healthz")
        time.sleep(0.1)
    return pytest.fail("Caddy did not start")


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("caddy"), WORKER_ADDRESSES=f"127.0.1.0/24 {WORKER}") as ask:
        yield ask


def test_the_largest_delivery_arrives_whole_and_a_larger_one_does_not(ask):
    assert ask("POST", "/webhook", bytes(MAX_PAYLOAD_BYTES)) == (PASSED, f"/webhook signed {MAX_PAYLOAD_BYTES}")
    assert ask("POST", "/webhook", bytes(MAX_PAYLOAD_BYTES + 1))[0] in (413, 502)  # by Caddy's version


@pytest.mark.parametrize("path", ["/healthz", "/reports/abc", "/reports/abc/a..b.txt"])
def test_pages_are_public(ask, path):
    assert ask("GET", path) == (PASSED, f"{path} signed 0")


@pytest.mark.parametrize(
    "request_line",
    [
        "GET /",
        "GET /metrics",
        "GET /webhook",
        "POST /reports/abc",
        "GET /reports/../metrics",
        "GET /metrics/../healthz",
        "GET /blobs/../reports/abc",
        "GET /blobs/%2e%2e/reports/abc",
        "GET /blobs%2f..%2freports/abc",
    ],
)
def test_nothing_else_is_passed_on(ask, request_line):
    assert ask(*request_line.split()) == (404, "")


@pytest.mark.parametrize("method", ["GET", "PUT"])
def test_blobs_are_for_the_listed_workers_alone(ask, method):
    assert ask(method, "/blobs/abc", b"dump", source=WORKER) == (PASSED, "/blobs/abc signed 4")
    assert ask(method, "/blobs/abc", b"dump") == (404, "")


def test_blobs_are_closed_until_workers_are_listed(tmp_path):
    with proxy(tmp_path) as ask:
        assert ask("GET", "/blobs/abc", source=WORKER) == (404, "")
