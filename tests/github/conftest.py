"""Gives each test a fake GitHub of its own."""

import pytest

from tests.fake_github import FakeGitHub


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake
