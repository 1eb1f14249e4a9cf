import pytest
from hypothesis import settings as hypothesis_settings

from repro_runners.settings import RunnerSettings
from tests.fake_github import FakeGitHub

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def settings():
    """The user's own cache, so that environments are built once and not once a run."""
    return RunnerSettings()


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake
