"""A server that is upgraded keeps its jobs, its watched issues, its comments and its pages."""

import json
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
import requests
from typer.testing import CliRunner

from bot.cli.jobs import app
from bot.github import IssueRef
from bot.report import render_page
from bot.service.fleet.order_store import OrderStore
from bot.service.store.database import open_database
from bot.service.store.jobs import Store, open_store
from bot.service.store.recovery import recover
from bot.service.store.watchlist import Watchlist
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Dossier
from tests.released.files import RELEASED, lost_in_loading
from tests.service.harness import QuickTriage, ended, server_thread

PAGE = re.search(r"/reports/[0-9a-f]{32}", (RELEASED / "comment.txt").read_text())[0]


@pytest.fixture
def rows(data_dir):
    """Each table as the release left it, read before today's code migrates the file."""
    with closing(sqlite3.connect(data_dir / "reprobot.sqlite3")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        database.row_factory = sqlite3.Row
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in ("jobs", "orders", "watched")}


@pytest.fixture
def database(rows, data_dir):
    with open_database(data_dir, as_server=True) as opened:
        yield opened


def test_the_release_would_refuse_the_file_once_it_is_opened(database):
    assert database.run("PRAGMA user_version")[0][0] > 3


def test_every_job_is_loaded_whole(rows, database):
    store = Store(database)
    assert len(rows["jobs"]) == 19
    for row in rows["jobs"]:
        job = store.get(row["delivery"])
        for column in ("id", "lane", "state", "attempts", "received_at", "note"):
            assert getattr(job, column) == row[column]
        for column in ("request", "plan", "findings"):
            if row[column]:
                assert lost_in_loading(row[column], getattr(job, column)) == [], (job.delivery, column)


def test_deliveries_and_comments_are_remembered(database):
    store = Store(database)
    assert store.knows("withdrawn")
    assert store.has_commented(store.get("output").request.issue)


def test_a_workers_answer_is_loaded_whole(rows, database):
    (row,) = (row for row in rows["orders"] if row["answer"])
    assert lost_in_loading(row["answer"], OrderStore(database).get(row["id"]).answer) == []


def test_the_watched_issue_is_loaded_whole_and_queued_for_a_new_release(rows, database):
    (row,), store = rows["watched"], Store(database)
    watchlist, issue = Watchlist(database, store), IssueRef.model_validate_json(row["ref"])
    assert lost_in_loading(row["findings"], watchlist.findings(issue)) == []
    assert watchlist.queue_rechecks({"numba-cuda": row["release"]}.get) == 0
    assert watchlist.queue_rechecks({"numba-cuda": "99.0"}.get) == 1
    assert lost_in_loading(row["ref"], store.newest(1)[0].request.issue) == []


def test_the_operator_can_list_and_show_every_job(rows):
    def jobs(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    for row, line in zip(reversed(rows["jobs"]), jobs("list").splitlines()[1:], strict=True):
        assert {str(row["id"]), row["state"], row["issue"]} <= set(line.split())
        shown = " ".join(jobs("show", row["delivery"]).replace("`", "").split())
        assert row["note"] in shown
        findings = json.loads(row["findings"] or "{}")
        if findings.get("causes") and not findings["comparison"]:
            assert findings["causes"][0]["summary"].replace("`", "") in shown


def test_the_queued_job_is_run_as_it_was_planned_and_edits_the_old_comment(data_dir, issues):
    with open_store(data_dir) as store:
        store.cancel([store.get("in-the-fleet")], "it has a test of its own")
    triage = QuickTriage()
    with server_thread(triage) as server:
        assert ended(server, SimpleNamespace(id="queued")).note == "posted: reproduced"
    (report,), (comment,) = triage.reports, issues["queued"].bot_comments
    assert (report.overrides.versions, report.overrides.switches) == ({"numba": "0.61.0"}, {"NUMBA_OPT": "0"})
    assert "A later run picks up what an earlier one left" in comment.body
    assert "| `numba==0.61.0` | `NUMBA_OPT=0` | Reproduced: Result of run 1 |" in comment.body


def test_the_page_is_served_at_the_address_in_the_old_comment(data_dir, issues):
    with server_thread(QuickTriage()) as server:
        page = requests.get(server.url + PAGE, timeout=60)
    assert (page.status_code, page.content) == (200, (RELEASED / f"data{PAGE}.html").read_bytes())


def test_a_page_can_be_written_again_from_the_old_dossier(database):
    findings, blobs = Store(database).get("output").findings, BlobStore(RELEASED / "blobs")
    written = blobs.path(findings.dossier).read_bytes()
    assert lost_in_loading(written, Dossier.model_validate_json(written)) == []
    assert 'download="price.py"' in render_page(findings, blobs)  # Only the dossier has the script as a file.


def test_recovering_the_old_store_loses_nothing_and_migrates_it(data_dir, issues):
    assert recover(data_dir)[1] == []
    with open_store(data_dir) as store:
        assert store.threads.get(store.get("queued").request.issue).findings.verdict == "reproduced"
