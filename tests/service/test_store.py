"""The store's order of work, its versions and its refusals."""

import sqlite3
from contextlib import closing

import pytest

from bot.github import IssueRef, Request
from bot.service import SettingsError
from bot.service.migrations import MIGRATIONS, migrate
from bot.service.store import FILE_NAME, open_store
from repro_runners.model import Cause, Findings, Kind


def request(number):
    issue = IssueRef(installation=1, repository="example/compiler", number=number)
    return Request(issue=issue, sender="reporter", sender_is_author=True)


def test_jobs_and_findings_outlast_a_reopening(tmp_path):
    cause = Cause(kind=Kind.PASS_FAILURE, summary="'); DROP TABLE jobs; --\0", pass_name="Unroll")
    findings = Findings(verdict="reproduced", causes=(cause,))
    with open_store(tmp_path) as store:
        assert store.add("a", request(1))
        store.keep_findings(store.claim(), findings)
    with open_store(tmp_path) as store:
        assert not store.add("a", request(2))
        assert (store.get("a").request, store.get("a").findings) == (request(1), findings)


def test_an_issues_jobs_keep_their_order(tmp_path):
    with open_store(tmp_path) as store:
        assert store.seconds_until_due() is None
        for delivery, number in [("first", 1), ("second", 1), ("other", 2)]:
            store.add(delivery, request(number))
        first = store.claim()
        store.retry_later(first, 3600, "failed")
        assert store.claim().delivery == "other"
        assert store.claim() is None
        assert store.seconds_until_due() > 0
        store.finish(first, "failed", "gave up")
        assert store.claim().delivery == "second"


def test_migrations_run_once_each_and_whole_or_not_at_all():
    steps = ["CREATE TABLE one (x)", "CREATE TABLE two (x)"]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        migrate(database, steps[:1])
        with pytest.raises(sqlite3.OperationalError, match="syntax"):
            migrate(database, [*steps, "CREATE TABLE three (x); nonsense"])
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("one",), ("two",)]


def test_a_newer_file_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(SettingsError, match="newer reprobot"), open_store(tmp_path):
        pass
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / FILE_NAME).write_text("something else entirely")
    with pytest.raises(SettingsError, match="not a database"), open_store(tmp_path):
        pass


def test_two_servers_cannot_share_a_store(tmp_path):
    with open_store(tmp_path), pytest.raises(SettingsError, match="another server"), open_store(tmp_path):
        pass
