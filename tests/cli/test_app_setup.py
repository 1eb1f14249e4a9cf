import html
import json
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from bot.cli.operator.app_setup import AppSetup
from bot.service.settings import ServiceSettings
from tests.fake_github import APP_ID, WEBHOOK_SECRET

REPROBOT = Path(sys.executable).with_name("reprobot")


@pytest.fixture
def start(github, tmp_path):
    """Starts `reprobot setup` against the fake as an Enterprise Server."""
    started = []

    def start():
        options = ["--webhook-url", "https://bot.example", "--org", "example", "--github-url", github.url]
        command = [REPROBOT, "setup", *options, "--dir", tmp_path / "saved here"]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def open_page(process):
    url, state = re.search(r"(http://127\.0\.0\.1:\d+)/\?state=(\S+)", process.stderr.readline()).groups()
    page = requests.get(url, {"state": state}).text
    action, manifest = map(html.unescape, re.search(r'action="(.*?)".*value="(.*?)"', page).groups())
    return action, json.loads(manifest), state


def test_the_flow_ends_in_private_settings_that_the_server_takes(github, start, tmp_path, monkeypatch):
    process = start()
    action, manifest, state = open_page(process)
    assert action == f"{github.url}/organizations/example/settings/apps/new?state={state}"
    assert (manifest["hook_attributes"], manifest["public"]) == ({"url": "https://bot.example/webhook"}, False)
    assert {name for name, level in manifest["default_permissions"].items() if level == "write"} == {
        "issues",
        "pull_requests",
        "checks",
    }

    assert requests.get(manifest["redirect_url"], {"code": "granted", "state": "guessed"}).status_code == 403
    assert requests.get(manifest["redirect_url"], {"code": "granted", "state": state}).ok
    said = process.stderr.read()
    assert process.wait() == 0
    assert "/installations/new" in said
    assert WEBHOOK_SECRET not in said

    folder = tmp_path / "saved here"
    assert [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()] == [0o600, 0o600]
    sourced = subprocess.check_output(["sh", "-ac", ". ./reprobot.env; env"], cwd=folder, env={}, text=True)
    for line in sourced.splitlines():
        monkeypatch.setenv(*line.split("=", 1))
    settings = ServiceSettings()
    assert (settings.app_id, str(settings.github_api_url)) == (str(APP_ID), github.enterprise_url)
    assert settings.webhook_secret.get_secret_value() == WEBHOOK_SECRET
    assert settings.read_private_key() == github.private_key

    again = start()
    assert "exists already" in again.stderr.read()
    assert again.wait() == 2


def test_a_code_that_github_refuses_saves_nothing(start, tmp_path):
    process = start()
    _, manifest, state = open_page(process)
    requests.get(manifest["redirect_url"], {"code": "expired", "state": state})
    assert "GitHub answered 404" in process.stderr.read()
    assert (process.wait(), list((tmp_path / "saved here").iterdir())) == (2, [])


@pytest.mark.parametrize(
    ("site", "api"),
    [
        ("https://github.com/", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.org", "https://git.example.org/api/v3"),
    ],
)
def test_each_kind_of_github_has_its_api_address(tmp_path, site, api):
    assert AppSetup("https://bot.example.org/webhook", tmp_path, github_url=site).api_url == api
