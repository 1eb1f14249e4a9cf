"""The store's order of work, its versions and its refusals."""

import sqlite3
from contextlib import closing

import pytest

from bot.github import IssueRef, Request, Withdrawal
from bot.github.commands import ReproCommand
from bot.service.settings import SettingsError
from bot.service.store.database import FILE_NAME
from bot.service.store.job import Admission, Lane, Plan
from bot.service.store.jobs import open_store
from bot.service.store.migrations import MIGRATIONS, migrate
from repro_runners.model import Cause, Findings, Kind


def request(number, repository="example/compiler", command=None):
    issue = IssueRef(installation=1, repository=repository, number=number)
    return Request(issue=issue, sender="reporter", sender_is_author=True, command=command)


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path) as opened:
        yield opened


def test_jobs_and_findings_outlast_a_reopening(tmp_path):
    cause = Cause(kind=Kind.PASS_FAILURE, summary="'); DROP TABLE jobs; --\0", pass_name="Unroll")
    findings = Findings(verdict="reproduced", causes=(cause,))
    with open_store(tmp_path) as store:
        assert store.add([("a", request(1))]) == [True]
        store.keep_findings(store.claim(Lane.EVENTS), findings)
    with open_store(tmp_path) as store:
        assert store.add([("a", request(2))]) == [False]
        assert (store.get("a").request, store.get("a").findings) == (request(1), findings)


def test_an_issues_jobs_keep_their_order(store):
    store.add([("first", request(1)), ("second", request(1)), ("other", request(2))])
    store.retry_later(store.claim(Lane.EVENTS), 3600, "failed")
    assert store.claim(Lane.EVENTS).delivery == "other"
    assert store.claim(Lane.EVENTS) is None
    store.cancel([store.get("first")], "no longer wanted")
    assert store.claim(Lane.EVENTS).delivery == "second"


def test_an_event_waits_for_an_earlier_command_and_not_the_reverse(store):
    store.add([("opened", request(1)), ("command", request(1, command=ReproCommand())), ("edited", request(1))])
    command = store.claim(Lane.COMMANDS)
    store.finish(store.claim(Lane.EVENTS), "done", "")
    assert store.claim(Lane.EVENTS) is None
    store.finish(command, "done", "")
    assert store.claim(Lane.EVENTS).delivery == "edited"


def test_repositories_take_turns(store):
    names = ["a/busy"] * 3 + ["c/quiet", "b/quiet", "c/quiet"]
    store.add((str(number), request(number, name)) for number, name in enumerate(names, start=1))
    assert [store.claim(Lane.EVENTS).delivery for _ in names] == ["1", "4", "5", "2", "6", "3"]


def test_a_cancelled_job_stays_cancelled_whatever_its_thread_does(store):
    store.add([("a", request(1))])
    job = store.claim(Lane.EVENTS)
    store.cancel([job], "by the operator")
    store.admit(job, Admission(Plan(asked=False), supersedes=()))
    store.retry_later(job, 0, "failed")
    store.finish(job, "done", "posted")
    assert (store.get("a").state, store.get("a").note) == ("cancelled", "cancelled: by the operator")


def test_a_withdrawal_takes_only_what_it_names_and_only_once(store):
    removal = Withdrawal(reason="removed", installation=1, repositories=("a/gone",))
    store.add([("gone", request(1, "a/gone")), ("kept", request(1, "a/kept")), ("removal", removal)])
    assert store.add([("back", request(2, "a/gone")), ("removal", removal)]) == [True, False]
    assert [store.get(name).state for name in ("gone", "kept", "back")] == ["cancelled", "queued", "queued"]


def test_pruning_takes_only_what_is_old_and_finished(store):
    store.add([("finished", request(1)), ("waiting", request(2))])
    store.finish(store.claim(Lane.EVENTS), "done", "")
    assert store.prune(keep_days=1) == 0
    assert store.prune(keep_days=0) == 1
    assert not store.knows("finished")
    assert store.claim(Lane.EVENTS).delivery == "waiting"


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


def test_a_file_of_the_first_version_keeps_its_jobs_and_gains_the_orders(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as database:
        migrate(database, MIGRATIONS[:1])
        database.execute(
            "INSERT INTO jobs (delivery, installation, repository, issue, sender, asked, lane, received_at, due_at, "
            "request) VALUES ('old', 1, 'r', 'i', 's', 0, 'runs', 0, 0, ?)",
            (request(1).model_dump_json(),),
        )
        with open_store(tmp_path) as store:
            database.execute("INSERT INTO orders (job, task, blobs) VALUES (?, 't', '[]')", (store.get("old").id,))
            assert store.cancel([store.get("old")], "no longer wanted") == 1
        assert database.execute("SELECT * FROM orders").fetchall() == []


def test_an_issue_waits_while_a_thread_still_has_its_cancelled_job(store):
    store.add([("first", request(1)), ("second", request(1)), ("other", request(2))])
    first = store.claim(Lane.EVENTS)
    store.cancel([first], "superseded")
    other = store.claim(Lane.EVENTS, [first])
    assert (other.delivery, store.claim(Lane.EVENTS, [first, other])) == ("other", None)
    assert store.claim(Lane.EVENTS, [other]).delivery == "second"
    store.requeue_running(Lane.EVENTS, count_attempt=True, but=[other])
    assert [store.get(name).state for name in ("second", "other")] == ["queued", "running"]
