import pytest

from tests.triage.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    monkeypatch.setenv("REPROBOT_INDEX_URL", project.index.url)
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    yield project
    project.index.close()
