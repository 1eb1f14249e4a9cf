import contextlib
import os
import sqlite3
from pathlib import Path

import pytest
import requests
from typer.testing import CliRunner

from bot.cli import app
from bot.service.store.database import FILE_NAME
from tests.service.harness import bug, complete, server_thread


@pytest.mark.parametrize(
    ("part", "said"),
    [("jobs_in_line", "Nothing is lost"), ("turns", "The old file is in"), ("withdrawals", "lost rows: withdrawals.")],
)
def test_a_server_with_a_damaged_store_is_unhealthy_until_it_is_recovered(github, triage, part, said):
    with server_thread(triage) as server:
        done = complete(server, github.opened(github.add_issue(bug())))
        assert requests.get(f"{server.url}/healthz").status_code == 200
    path = Path(os.environ["REPROBOT_DATA_DIR"], FILE_NAME)
    with contextlib.closing(sqlite3.connect(path)) as database:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        page, size = database.execute(query, (part,)).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    with server_thread(triage) as server:
        health = requests.get(f"{server.url}/healthz")
        assert "stop it first" in CliRunner().invoke(app, ["jobs", "recover"]).stderr
    assert health.status_code == 503 and "the store is damaged" in health.text

    assert said in CliRunner().invoke(app, ["jobs", "recover"]).stdout
    with server_thread(triage) as server:
        assert server.store.get(done.delivery) == done and server.store.has_commented(done.request.issue)
        assert complete(server, github.opened(github.add_issue(bug()))).note == "posted: reproduced"
        assert requests.get(f"{server.url}/healthz").status_code == 200
