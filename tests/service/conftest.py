"""Points every test's settings at a fake GitHub and a store of its own."""

import pytest

from tests.fake_github import FakeGitHub
from tests.service.harness import QuickTriage, server_thread


@pytest.fixture(autouse=True)
def github(tmp_path, monkeypatch):
    with FakeGitHub() as fake:
        for name, value in fake.environment(tmp_path).items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def triage():
    return QuickTriage()


@pytest.fixture
def server(github, triage):
    with server_thread(triage) as running:
        yield running
