"""Points every test's settings at a fake GitHub and a store of its own."""

import pytest

from tests.service.harness import QuickTriage, server_thread


@pytest.fixture(autouse=True)
def _pointed_at_the_fake(github, tmp_path, monkeypatch):
    for name, value in github.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    github.roles["maintainer"] = "maintain"


@pytest.fixture
def triage():
    return QuickTriage()


@pytest.fixture
def server(github, triage):
    with server_thread(triage) as running:
        yield running
