import pytest

from bot.service import maintenance
from tests.fake_github import REPOSITORY
from tests.service.harness import server_thread
from tests.triage.native_project import NativeProject
from tests.triage.project import Project


@pytest.fixture
def project(request, tmp_path, monkeypatch):
    """A test module that sets NATIVE gets the one in C++."""
    is_native = getattr(request.module, "NATIVE", False)
    project = (NativeProject if is_native else Project)(tmp_path / "project")
    monkeypatch.setenv("REPROBOT_INDEX_URL", project.index.url)
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    if is_native:
        monkeypatch.setenv("REPROBOT_BUILDS_FILE", str(project.builds_file))
    yield project
    project.index.close()


@pytest.fixture
def server(github, project, tmp_path, monkeypatch):
    for name, value in github.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(maintenance, "PERIOD_SECONDS", 0.2)
    github.git[REPOSITORY] = project.folder
    with server_thread(None) as running:
        yield running
