import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from tests.report.pages import SANDBOX, rendered

QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """It fails the test on any error, any breach of the page's policy, and any request but for the page itself."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.faults = faults
        yield page
        assert faults == []


class Sandboxing(SimpleHTTPRequestHandler):
    def end_headers(self):
        if self.path == "/page.html":
            self.send_header("Content-Security-Policy", SANDBOX)
        super().end_headers()


@pytest.fixture
def site(tmp_path):
    """Sends page.html as the server sends a report. issue.html stands for another site."""
    (tmp_path / "issue.html").write_text('<link rel="icon" href="data:,"><title>The issue</title>')
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Sandboxing, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def show(page, site, tmp_path):
    def show(findings, dossier=None, at="", **options):
        (tmp_path / "page.html").write_text(rendered(tmp_path, findings, dossier, **options))
        page.goto(f"{site}/page.html{at}")

    return show
