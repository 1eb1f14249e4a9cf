"""Points every test's settings at a fake GitHub and a store of its own."""

import pytest

from bot.service.fleet import assembly, dispatcher
from tests.fake_github import REPOSITORY
from tests.fleet.in_process import BROKER_URL, Broker
from tests.fleet.rabbitmq import RabbitMQ
from tests.service.conftest import _pointed_at_the_fake  # noqa: F401
from tests.service.harness import server_thread


@pytest.fixture(autouse=True)
def _first_comments_only(github):
    github.config[REPOSITORY] = "history: false"


@pytest.fixture(scope="session")
def _rabbitmq(tmp_path_factory):
    with RabbitMQ(tmp_path_factory.mktemp("rabbitmq")) as running:
        yield running


@pytest.fixture
def rabbitmq(_rabbitmq):
    """Running, with empty queues."""
    _rabbitmq.start()
    _rabbitmq.purge()
    return _rabbitmq


@pytest.fixture
def broker(monkeypatch, tmp_path):
    """A stand-in, which the next server to start uses."""
    stand_in = Broker()
    monkeypatch.setenv("REPROBOT_BROKER_URL", BROKER_URL)
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "server-cache"))
    monkeypatch.setattr(assembly, "Exchange", lambda _: stand_in)
    monkeypatch.setattr(dispatcher, "POLL_SECONDS", 0.02)
    return stand_in


@pytest.fixture
def server(broker):
    with server_thread(None) as running:
        yield running
