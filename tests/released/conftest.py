"""Gives every test a copy of the released data folder, and a fake GitHub with the issues of its unfinished jobs."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tests.fake_github import REPOSITORY
from tests.fake_github.identity import BOT_LOGIN
from tests.released.files import RELEASED
from tests.service.conftest import _pointed_at_the_fake  # noqa: F401
from tests.service.harness import bug


@pytest.fixture
def data_dir(github, tmp_path, monkeypatch):
    """With its times set to now, or the server would one day prune what the tests look for."""
    folder = shutil.copytree(RELEASED / "data", tmp_path / "data", copy_function=shutil.copyfile)
    with closing(sqlite3.connect(folder / "reprobot.sqlite3")) as database, database:
        database.execute("UPDATE jobs SET received_at = ?1, due_at = ?1", (time.time(),))
        database.execute("UPDATE watched SET watched_at = ?", (time.time(),))
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("REPROBOT_INDEX_URL", github.url)  # It lists no release, so the watched issue is not run again.
    return folder


@pytest.fixture
def issues(github):
    """By the delivery of their job."""
    github.config[REPOSITORY] = "history: false"
    issues = {job: github.add_issue(bug(), date="2026-12-27") for job in ("queued", "in-the-fleet")}
    github.add_comment(issues["queued"], (RELEASED / "comment.txt").read_text(), author=BOT_LOGIN)
    return issues
