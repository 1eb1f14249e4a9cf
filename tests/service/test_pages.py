import os
import re

import pytest
import requests

from repro_runners.files.blobs import BlobStore
from repro_runners.model import Environment, Findings
from tests.fake_github import REPOSITORY
from tests.service.harness import bug, complete, server_thread, wait_for

ENVIRONMENT = Environment(toolchain="numba", version="0.61.0", python="3.11.2", packages={}, device="cpu")


def link_after_a_run(github, triage, server):
    triage.steps.append(Findings(verdict="reproduced", reason="A <b>reason</b>.", environment=ENVIRONMENT))
    issue = github.add_issue(bug())
    complete(server, github.commented(issue, "/repro"))
    link = re.search(r"\(<https://bot\.example/sub(/reports/[0-9a-f]{32})>\)", issue.bot_comments[0].body)
    return link and link[1]


def test_the_comment_links_to_a_page_that_only_its_address_opens(github, triage, monkeypatch, tmp_path):
    monkeypatch.setenv("REPROBOT_PUBLIC_URL", "https://bot.example/sub/")
    with server_thread(triage) as server:
        path, other = (link_after_a_run(github, triage, server) for _ in range(2))
        page = requests.get(server.url + path, timeout=60)
        assert "A &lt;b&gt;reason&lt;/b&gt;." in page.text
        assert "sandbox" in page.headers["Content-Security-Policy"]
        for guess in ("/reports/", f"/reports/{'0' * 32}", "/reports/..%2Freprobot.sqlite3"):
            assert requests.get(server.url + guess, timeout=60).status_code == 404

    os.utime(tmp_path / f"data{path}.html", (0, 0))
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path))
    blobs = BlobStore(tmp_path / "blobs")
    old, new = (blobs.path(blobs.put(dump)) for dump in (b"old", b"new"))
    os.utime(old, (0, 0))
    with server_thread(triage) as server:
        wait_for(lambda: new.exists() and not old.exists())
        wait_for(lambda: requests.get(server.url + path, timeout=60).status_code == 404)
        assert requests.get(server.url + other, timeout=60).ok


@pytest.mark.parametrize(
    ("url", "is_private", "allowed", "has_page"),
    [
        ("", False, "", False),
        ("https://bot.example/sub", True, "", False),
        ("https://bot.example/sub", True, "1", True),
    ],
)
def test_a_page_needs_a_url_and_for_a_private_repository_leave(
    github, triage, monkeypatch, tmp_path, url, is_private, allowed, has_page
):
    monkeypatch.setenv("REPROBOT_PUBLIC_URL", url)
    monkeypatch.setenv("REPROBOT_PRIVATE_REPORTS", allowed)
    github.private = {REPOSITORY} if is_private else set()
    with server_thread(triage) as server:
        assert bool(link_after_a_run(github, triage, server)) == has_page
    assert any((tmp_path / "data").rglob("*.html")) == has_page
